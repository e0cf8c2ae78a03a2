// A report over a year of a site with 150 agents and five groups, through the command and a running daemon.
import { join } from "node:path";
import fs from "fs-extra";
import { DIMENSIONS, Ledger } from "../../src/reports/counts.ts";
import { writeLines } from "../../src/spool/event-file.ts";
import { createSite, evtspool } from "../support/daemon.js";

const [DAY, DAYS, AGENTS, GROUPS] = [86_400_000, 365, 150, 5];
const dayAgo = (days) => new Date(Date.now() - days * DAY).toISOString().slice(0, 10);
/** From seconds to a day, which fills more buckets than real times do. */
const anyTime = () => 1000 * 2 ** (16 * Math.random());

/** One task in ten came on the day before it finished. */
function statisticsOfDay(perDay) {
  const ledger = new Ledger();
  for (let n = 0; n < perDay; n++) {
    const counts = { received: 1, answered: 1, due: 1, within: n % 2, wait: anyTime(), handling: anyTime() };
    const day = Math.random() < 0.1 ? "the before" : "the actual";
    for (const by of DIMENSIONS)
      ledger.add({ ...counts, by, day, name: `${by}-${n % (by === "agent" ? AGENTS : GROUPS)}` });
  }
  return writeLines([{ covered: 0 }, ...DIMENSIONS.map((by) => ledger.rows(by))]);
}

export async function reportOfYear(perDay) {
  const site = await createSite({ config: { reports: { timeZone: "UTC" } } });
  const tasks = statisticsOfDay(perDay);
  const times = writeLines([Array.from({ length: AGENTS }, (_, n) => [`agent-${n}`, 27_000_000, 20_000_000])]);
  for (let ago = 1; ago <= DAYS; ago++) {
    const path = join(site.spool, ".evtspool/statistics", dayAgo(ago));
    fs.outputFileSync(
      `${path}-tasks.jsonl`,
      tasks.replaceAll("the actual", dayAgo(ago)).replaceAll("the before", dayAgo(ago + 1)),
    );
    fs.outputFileSync(`${path}-agents.jsonl`, times);
  }
  await site.start();
  const seconds = {};
  for (const by of ["agent", "group", "day"]) {
    const start = performance.now();
    const { stdout } = await evtspool(["report", site.spool, "--by", by, "--from", dayAgo(DAYS + 1), "--json"]);
    seconds[`by ${by}, s`] = (performance.now() - start) / 1000;
    if (JSON.parse(stdout).total.received !== perDay * DAYS) throw new Error(`the report by ${by} has a wrong total`);
  }
  return seconds;
}
