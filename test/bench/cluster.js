// The measures of a cluster, all of it on this machine.
import { setTimeout } from "node:timers/promises";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { spoolOf } from "./backlog.js";
import { addHistory } from "./history.js";
import { openLoad } from "./load.js";
import { startSiebel } from "./siebel.js";
import { startCluster } from "./systems.js";

/** Time for the followers' indexes to be written. */
const SETTLING = 15_000;

/** From kill -9 of the leader until a task that was posted to another node just then is at 01. */
export async function clusterTakeover(waiting, finished) {
  const spool = addHistory(spoolOf(waiting, "waiting"), finished);
  const siebel = await startSiebel({ backlog: "01" });
  const joinedAt = performance.now();
  const { nodes, database } = await startCluster(siebel, { spool, router: { never: true } });
  const leadsAt = performance.now();
  const copied = "select from evtspool.nodes where (report->>'copyAgeMs')::int < 1000";
  await until(
    async () => (await setTimeout(500), await database.query(copied)).length === nodes.length,
    "copies",
    600_000,
  );
  const times = {
    "the first node's upload, s": (leadsAt - joinedAt) / 1000,
    "two new copies, s": (performance.now() - leadsAt) / 1000,
  };
  await setTimeout(SETTLING);

  const task = sampleTask("1-NEW");
  const started = new Promise(
    (resolve) => (siebel.onUpdate = (id) => id === task.MediaURL && resolve(performance.now())),
  );
  const began = performance.now();
  process.kill(nodes[0].pid, "SIGKILL");
  const reply = await fetch(`${nodes[1].url}/tasks`, { method: "POST", body: JSON.stringify(task) });
  if (!reply.ok) throw new Error(await reply.text());
  return { ...times, "a new task acknowledged, ms": performance.now() - began, "its 01, ms": (await started) - began };
}

/** The load goes to a follower, so that every task passes the inbox. */
export async function tablesUnderLoad(rate, minutes) {
  const { nodes, database } = await startCluster(await startSiebel());
  const load = await openLoad(nodes[1].url);
  const sizes = {};
  for (let minute = 1; minute <= minutes; minute++) {
    await load.paced(60 * rate, rate);
    const [{ bytes }] = await database.query(
      "select sum(pg_total_relation_size(relid)) as bytes from pg_stat_user_tables where relname <> 'history'",
    );
    sizes[`after ${minute} min`] = bytes / 2 ** 20;
  }
  return sizes;
}
