// The measures that compare evtspool with its peers. Each runs one system once.
import { until } from "../support/until.js";
import { cpuTimes } from "./backlog.js";
import { openLoad } from "./load.js";
import { startSiebel } from "./siebel.js";

const WARM_UP = 5000;
const TASKS = 20_000;
const PACED_SECONDS = 8;

export const percentile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length * share)];

async function warmedUp(start) {
  const siebel = await startSiebel();
  const system = await start(siebel);
  const load = await openLoad(system.url);
  const allDone = (count) => until(() => siebel.done >= count && system.isEmpty(), `${count} tasks at 02`, 300_000);
  await load.flatOut(WARM_UP);
  await allDone(WARM_UP);
  return { load, allDone, pid: system.pid };
}

async function perSecond(work) {
  const began = performance.now();
  await work();
  return (TASKS * 1000) / (performance.now() - began);
}

export async function finished(start) {
  const { load, allDone } = await warmedUp(start);
  return perSecond(() => load.flatOut(TASKS).then(() => allDone(WARM_UP + TASKS)));
}

/** The same job, with what it costs the daemon's process. */
export async function finishedWithCost(start) {
  const { load, allDone, pid } = await warmedUp(start);
  const before = cpuTimes(pid);
  const rate = await perSecond(() => load.flatOut(TASKS).then(() => allDone(WARM_UP + TASKS)));
  const { user, kernel } = cpuTimes(pid);
  return {
    "tasks a second": rate,
    "user time a task, ms": ((user - before.user) * 1000) / TASKS,
    "kernel time a task, ms": ((kernel - before.kernel) * 1000) / TASKS,
  };
}

/** The peers run no worker, which is the best that they could do about an outage. */
export async function acknowledged(start) {
  const siebel = await startSiebel();
  siebel.stop();
  const load = await openLoad((await start(siebel, { idle: true })).url);
  await load.flatOut(WARM_UP);
  return perSecond(() => load.flatOut(TASKS));
}

export async function slowestAcks(start, rate) {
  const { load } = await warmedUp(start);
  return percentile(await load.paced(Math.round(rate * PACED_SECONDS), rate), 0.99);
}
