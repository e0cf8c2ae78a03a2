// How long a standby takes to serve, from kill -9 of the spool's owner.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fs from "fs-extra";
import { scratchFolder } from "../support/cleanup.js";
import { spawnEvtspool } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { spoolOf } from "./backlog.js";
import { atRest } from "./operating.js";
import { startSiebel } from "./siebel.js";
import { startEvtspool } from "./systems.js";

const ROUTER = fileURLToPath(new URL("router.js", import.meta.url));

/** `count` tasks wait for an agent. The standby opens the owner's intake port. */
export async function takeoverWith(count) {
  const spool = spoolOf(count, "waiting");
  const siebel = await startSiebel({ backlog: count > 0 ? "01" : undefined });
  const { url, pid } = await startEvtspool(siebel, { spool, router: { never: true } });
  const configFile = join(scratchFolder(), "evtspool.yaml");
  fs.writeJsonSync(configFile, {
    intake: { port: Number(new URL(url).port) },
    admin: { port: 0 },
    siebel: { url: siebel.url },
    router: { type: "module", module: ROUTER, options: { never: true } },
  });
  const standby = spawnEvtspool(["start", spool, "--config", configFile, "--standby"]);
  await until(
    () => standby.stdout.includes("Standing by"),
    () => `the standby, not ${standby.stderr}`,
  );
  await atRest(spool, count);

  const task = sampleTask("1-NEW");
  const started = new Promise(
    (resolve) => (siebel.onUpdate = (id) => id === task.MediaURL && resolve(performance.now())),
  );
  const isAcknowledged = () =>
    fetch(`${url}/tasks`, { method: "POST", body: JSON.stringify(task) }).then(
      ({ ok }) => ok,
      () => false,
    );
  const began = performance.now();
  process.kill(pid, "SIGKILL");
  await until(isAcknowledged, "the takeover");
  return { "a new task acknowledged, ms": performance.now() - began, "its 01, ms": (await started) - began };
}
