// npm run bench [-- MEASURE... --rounds N --only SYSTEM]. docs/performance.md has the method and the figures.
import { parseArgs } from "node:util";
import { numberText } from "../../src/base/counts.ts";
import { cleanUp } from "../support/cleanup.js";
import { deleteByHand, idleWith, reusedSpool, startWith } from "./backlog.js";
import { clusterTakeover, tablesUnderLoad } from "./cluster.js";
import { eraseInHistory, startWithHistory } from "./history.js";
import { LARGEST } from "../support/largest.js";
import { largestWith } from "./largest.js";
import { benchMatching } from "./matching.js";
import { commandsWith, consoleWith } from "./operating.js";
import { growthOfParsers } from "./parsers.js";
import { acknowledged, finished, finishedWithCost, percentile, slowestAcks } from "./rates.js";
import { reportOfYear } from "./reports.js";
import { intoSlowSiebel } from "./slow-siebel.js";
import { takeoverWith } from "./standby.js";
import { systems } from "./systems.js";
import { startWithTeam } from "./team.js";

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "3" }, only: { type: "string", multiple: true } },
  allowPositionals: true,
});
const rounds = Number(values.rounds);
const median = (numbers) => percentile(numbers, 0.5);
const shown = (number) => Number(number.toPrecision(3));

/** `round` gives named numbers. Prints and gives the median of each. */
async function measure(title, round) {
  const runs = {};
  for (let left = rounds; left > 0; left--) {
    for (const [name, number] of Object.entries(await round().finally(cleanUp))) (runs[name] ??= []).push(number);
  }
  console.log(`\n${title}`);
  for (const [name, numbers] of Object.entries(runs)) {
    console.log(
      `  ${name.padEnd(40)} ${String(shown(median(numbers))).padStart(7)}   (${numbers.map(shown).join(", ")})`,
    );
  }
  return Object.fromEntries(Object.entries(runs).map(([name, numbers]) => [name, median(numbers)]));
}

/** The systems take turns, so that a slow minute hits all of them. */
const each = (names, run) => async () => {
  const results = {};
  for (const name of names.filter((one) => values.only?.includes(one) ?? true)) {
    results[name] = await run(systems[name]).finally(cleanUp);
  }
  return results;
};

async function measureBacklog(count) {
  const spool = reusedSpool(count);
  await measure(`Start with ${numberText(count)} files`, () => startWith(spool.fill())).finally(spool.remove);
}

const QUEUES = ["evtspool", "BullMQ", "BullMQ, storing the outcome", "graphile-worker", "bare files"];
let peaks;
const measures = {
  finished: async () => (peaks ??= await measure("Tasks finished a second", each(QUEUES, finished))),
  acknowledged: () =>
    measure(
      "Tasks acknowledged a second, Siebel down",
      each(["evtspool", "BullMQ", "graphile-worker", "bare files", "ceiling"], acknowledged),
    ),
  async latency() {
    const rate = Math.round((await measures.finished()).evtspool / 2);
    await measure(
      `Ack time in ms, p99, at ${rate} tasks a second`,
      each(["evtspool", "BullMQ"], (start) => slowestAcks(start, rate)),
    );
  },
  cost: () => measure("Finishing, with a router that accepts at once", () => finishedWithCost(systems.evtspool)),
  team: () => measure("Finishing, with the built-in router and 64 agents", () => finishedWithCost(startWithTeam, 5000)),
  slow: () => measure("A backlog into a Siebel that takes 1 s a call", intoSlowSiebel),
  backlog: () => measureBacklog(100_000),
  million: () => measureBacklog(1_000_000),
  idle: () => measure("Idle, with 100,000 waiting", () => idleWith(100_000)),
  history: () => measure("Start with 600,000 records of history", () => startWithHistory(600_000)),
  erase: () => measure("An erasure, with 600,000 records of history", () => eraseInHistory(600_000)),
  report: () => measure("A report over a year of 20,000 tasks a day", () => reportOfYear(20_000)),
  deleting: () => measure("400 files deleted by hand, among 500 groups", () => deleteByHand(400, 500)),
  commands: () => measure("Commands, with 100,000 files", () => commandsWith(100_000)),
  console: () => measure("The console, with 100,000 files", () => consoleWith(100_000)),
  async standby() {
    for (const count of [0, 10_000]) await measure(`A standby's takeover, ${count} waiting`, () => takeoverWith(count));
  },
  cluster: () => measure("Tasks finished a second", each(["evtspool", "a cluster of three"], finished)),
  takeover: () =>
    measure("A cluster's takeover, 10,000 waiting, 600,000 in the history", () => clusterTakeover(10_000, 600_000)),
  tables: () =>
    measure("A cluster's tables but the history, at 200 tasks a second, in MB", () => tablesUnderLoad(200, 6)),
  async largest() {
    for (const [name, prepare] of Object.entries(LARGEST)) {
      if (values.only?.some((word) => name.includes(word)) ?? true)
        await measure(`In a 256 MB heap: ${name}`, () => largestWith(prepare));
    }
  },
  parsers: () => measure("The costliest text of 32,000 characters, against 4,000", growthOfParsers),
  matching: async () => console.table(await benchMatching()),
};

const unknown = positionals.find((name) => !(name in measures));
if (unknown) throw new Error(`${unknown} is no measure: choose from ${Object.keys(measures).join(", ")}`);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void cleanUp().then(() => process.exit(1)));
for (const name of positionals.length > 0 ? positionals : Object.keys(measures)) await measures[name]();
process.exit();
