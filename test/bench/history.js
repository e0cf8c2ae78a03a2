// What a long history adds to a start. It reads /proc, so it needs Linux.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fs from "fs-extra";
import { historyFolder } from "../../src/spool/history-reader.ts";
import { scratchFolder } from "../support/cleanup.js";
import { evtspool } from "../support/daemon.js";
import { writeDay } from "../support/history.js";
import { sampleTask } from "../support/tasks.js";
import { cpuSeconds, peakMegabytes } from "./backlog.js";
import { startSiebel } from "./siebel.js";
import { startEvtspool } from "./systems.js";

const DAY = 86_400_000;
const DAYS = 30;
/** Time for the indexes to be written. */
const SETTLING = 3000;

async function start(name, spool) {
  const siebel = await startSiebel();
  const task = sampleTask(`1-NEW${Date.now()}`);
  const started = new Promise(
    (resolve) => (siebel.onUpdate = (id) => id === task.MediaURL && resolve(performance.now())),
  );
  const began = performance.now();
  const { url, pid } = await startEvtspool(siebel, { spool });
  await fetch(`${url}/tasks`, { method: "POST", body: JSON.stringify(task) }).then((reply) => reply.text());
  const times = { [`${name}: ack, ms`]: performance.now() - began, [`${name}: 01, ms`]: (await started) - began };
  const cpu = cpuSeconds(pid);
  await setTimeout(SETTLING);
  const peak = peakMegabytes(pid);
  process.kill(pid, "SIGKILL");
  return { ...times, [`${name}: CPU by then, s`]: cpu, [`${name}: peak memory, MB`]: peak };
}

export function addHistory(spool, count) {
  fs.ensureDirSync(historyFolder(spool));
  for (let day = 0; day < DAYS; day++) {
    const keys = Array.from({ length: count / DAYS }, (_, n) => `1-H${day}-${n}`);
    const { name, text } = writeDay(Date.now() - day * DAY, keys);
    fs.writeFileSync(join(historyFolder(spool), name), text);
  }
  execFileSync("sync", ["-f", spool]);
  return spool;
}

export async function startWithHistory(count) {
  const spool = addHistory(scratchFolder(), count);
  return {
    ...(await start("no history", scratchFolder())),
    ...(await start("no index yet", spool)),
    ...(await start("indexed", spool)),
  };
}

/** The sender has a task in every day, so that each is copied. Tasks come in meanwhile, 100 a second. */
export async function eraseInHistory(count) {
  const spool = addHistory(scratchFolder(), count);
  for (const path of fs.readdirSync(historyFolder(spool)).map((name) => join(historyFolder(spool), name)))
    fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace("customer@", "quartz@"));
  const { url } = await startEvtspool(await startSiebel(), { spool });
  let [slowest, run] = [0];
  const began = performance.now();
  void evtspool(["erase", spool, "--sender", "quartz@example.org", "--yes", "--json"]).then((ended) => (run = ended));
  for (let n = 0; !run; n++, await setTimeout(10)) {
    const sent = performance.now();
    await fetch(`${url}/tasks`, { method: "POST", body: JSON.stringify(sampleTask(`1-E${n}`)) }).then((reply) =>
      reply.text(),
    );
    slowest = Math.max(slowest, performance.now() - sent);
  }
  if (JSON.parse(run.stdout).counts.records !== DAYS) throw new Error(run.stdout + run.stderr);
  return { "the command, s": (performance.now() - began) / 1000, "the slowest ack meanwhile, ms": slowest };
}
