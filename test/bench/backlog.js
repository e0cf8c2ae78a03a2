// The measures of evtspool with a large spool. They read /proc, so they need Linux.
import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fs from "fs-extra";
import { FORMAT, writeLines } from "../../src/spool/event-file.ts";
import { fileName, idSource, makeName, TASK } from "../../src/spool/names.ts";
import { scratchFolder } from "../support/cleanup.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { startSiebel } from "./siebel.js";
import { startEvtspool } from "./systems.js";

const TICKS_A_SECOND = 100;
/** They take over a minute, and so meet the rescans. */
const DRAINED = 50_000;
const MOST_UNDER_WAY = 2000;
const IDLE_SECONDS = 120;
/** V8 compacts its heap once, soon after a process falls quiet. */
const SETTLING_SECONDS = 40;

/** In seconds. */
export function cpuTimes(pid) {
  const [user, kernel] = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15);
  return { user: Number(user) / TICKS_A_SECOND, kernel: Number(kernel) / TICKS_A_SECOND };
}

export function cpuSeconds(pid) {
  const { user, kernel } = cpuTimes(pid);
  return user + kernel;
}

export const peakMegabytes = (pid) =>
  Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;

/** Their MediaURLs count up from `first`. */
function addFiles(spool, count, state, first = 0) {
  fs.ensureDirSync(join(spool, "default"));
  const nextId = idSource();
  for (let n = first; n < first + count; n++) {
    const name = makeName(nextId(Date.now() - 60_000), TASK, `1-B${n}`);
    const ticket = `${name.id}.1`;
    const header = { format: FORMAT, event: name.stem, source: "soap", task: sampleTask(`1-B${n}`) };
    const submitted = [
      { fact: "status", status: "01" },
      { fact: "ticket", ticket, scriptSelector: "default" },
      { fact: "submitted", ticket, reference: ticket },
    ];
    fs.writeFileSync(
      join(spool, "default", fileName(name, state)),
      writeLines([header, ...(state === "waiting" ? submitted : [])]),
    );
  }
  // Otherwise the daemon's first sync would wait for all of these.
  execFileSync("sync", ["-f", spool]);
  return spool;
}

export const spoolOf = (count, state) => addFiles(scratchFolder(), count, state);

/** A million files take minutes to make and to delete, so the rounds share them. `fill` makes up for the last round. */
export function reusedSpool(count) {
  const spool = fs.mkdtempSync(join(tmpdir(), "evtspool-"));
  const folder = join(spool, "default");
  let made = 0;
  function fill() {
    for (const name of [".evtspool", "quiet"]) fs.removeSync(join(spool, name));
    const left = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
    for (const name of left.splice(0, MOST_UNDER_WAY)) fs.removeSync(join(folder, name));
    addFiles(spool, count - left.length, "evt", made);
    made += count - left.length;
    for (const name of fs.readdirSync(folder).slice(0, DRAINED)) fs.readFileSync(join(folder, name));
    return spool;
  }
  return { fill, remove: () => fs.removeSync(spool) };
}

/** How long tasks of another group take from their POST to their 01, while the backlog drains. */
async function quietGroupTimes(siebel, url) {
  const times = [];
  for (let n = 0; n < 20; n++) {
    const task = sampleTask(`1-Q${n}`, { Destination: "quiet@example.com" });
    const started = new Promise(
      (resolve) => (siebel.onUpdate = (id) => id === task.MediaURL && resolve(performance.now())),
    );
    const began = performance.now();
    await fetch(`${url}/tasks`, { method: "POST", body: JSON.stringify(task) }).then((reply) => reply.text());
    times.push((await started) - began);
    await setTimeout(200);
  }
  return times.sort((a, b) => a - b);
}

export async function startWith(spool) {
  const siebel = await startSiebel({ backlog: "00" });
  const firstDone = new Promise(
    (resolve) => (siebel.onUpdate = (_, status) => status === "02" && resolve(performance.now())),
  );
  // Node loads its client at the first call, which is not the daemon's time.
  await fetch("data:,");
  const began = performance.now();
  const groups = [{ name: "quiet", match: { Destination: "quiet@*" } }];
  const { url, pid } = await startEvtspool(siebel, { spool, config: { groups } });
  await fetch(`${url}/healthz`).then((reply) => reply.text());
  const open = performance.now() - began;
  const first = (await firstDone) - began;
  const atStart = peakMegabytes(pid);
  await until(() => siebel.done > DRAINED, `${DRAINED} tasks at 02`, 600_000);
  const drain = (DRAINED * 1000) / (performance.now() - began - first);
  const quiet = await quietGroupTimes(siebel, url);
  return {
    "intake open, ms": open,
    "first task done, ms": first,
    "peak memory by then, MB": atStart,
    "peak memory while draining, MB": peakMegabytes(pid),
    "tasks drained a second": drain,
    "a quiet group's 01, median of 20, ms": quiet[10],
    "a quiet group's 01, slowest of 20, ms": quiet.at(-1),
  };
}

export async function idleWith(count) {
  const spool = spoolOf(count, "waiting");
  const { pid } = await startEvtspool(await startSiebel({ backlog: "01" }), { spool, router: { never: true } });
  const share = async (seconds) => {
    const before = cpuSeconds(pid);
    await setTimeout(seconds * 1000);
    return (cpuSeconds(pid) - before) / seconds;
  };
  await until(async () => (await share(5)) < 0.1, "the end of recovery", 600_000);
  await setTimeout(SETTLING_SECONDS * 1000);
  return { "% of a core": 100 * (await share(IDLE_SECONDS)), "peak memory, MB": peakMegabytes(pid) };
}

/** `count` waiting files are deleted by hand, in a spool of `groups` folders. */
export async function deleteByHand(count, groups) {
  const spool = spoolOf(count, "waiting");
  for (let n = 1; n < groups; n++) fs.mkdirSync(join(spool, `group-${n}`));
  const siebel = await startSiebel({ backlog: "01" });
  const { pid, output } = await startEvtspool(siebel, { spool, router: { never: true } });
  await setTimeout(10_000);
  const before = cpuSeconds(pid);
  fs.emptyDirSync(join(spool, "default"));
  await until(() => output().split("file is gone").length > count, "the deletions to be noticed", 120_000);
  return { "CPU, s": cpuSeconds(pid) - before };
}
