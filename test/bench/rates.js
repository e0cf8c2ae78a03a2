// The measures that compare evtspool with its peers. Each runs one system once.
import { until } from "../support/until.js";
import { cpuTimes } from "./backlog.js";
import { openLoad } from "./load.js";
import { startSiebel } from "./siebel.js";

const WARM_UP = 5000;
const TASKS = 20_000;
const PACED_SECONDS = 8;

export const percentile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length * share)];

async function warmedUp(start, count = WARM_UP) {
  const siebel = await startSiebel();
  const system = await start(siebel);
  const load = await openLoad(system.url);
  let sent = 0;
  async function finish(more) {
    sent += more;
    await load.flatOut(more);
    await until(() => siebel.done >= sent && system.isEmpty(), `${sent} tasks at 02`, 300_000);
  }
  await finish(count);
  return { load, finish, pid: system.pid };
}

async function perSecond(work, count = TASKS) {
  const began = performance.now();
  await work(count);
  return (count * 1000) / (performance.now() - began);
}

export const finished = async (start) => perSecond((await warmedUp(start)).finish);

/** The same job, with what it costs the daemon's process. */
export async function finishedWithCost(start, count = TASKS) {
  const { finish, pid } = await warmedUp(start, (WARM_UP * count) / TASKS);
  const before = cpuTimes(pid);
  const rate = await perSecond(finish, count);
  const { user, kernel } = cpuTimes(pid);
  return {
    "tasks a second": rate,
    "user time a task, ms": ((user - before.user) * 1000) / count,
    "kernel time a task, ms": ((kernel - before.kernel) * 1000) / count,
  };
}

/** The peers run no worker, which is the best that they could do about an outage. */
export async function acknowledged(start) {
  const siebel = await startSiebel();
  siebel.stop();
  const load = await openLoad((await start(siebel, { idle: true })).url);
  await load.flatOut(WARM_UP);
  return perSecond((count) => load.flatOut(count));
}

export async function slowestAcks(start, rate) {
  const { load } = await warmedUp(start);
  return percentile(await load.paced(Math.round(rate * PACED_SECONDS), rate), 0.99);
}
