// Two weeks of made-up statistics, so that a simulated run has something to report. No file or history goes with them.
import { DateTime } from "luxon";
import { Ledger, type Contribution } from "../reports/counts.ts";
import type { Statistics } from "../reports/statistics.ts";
import type { AgentTime } from "../routers/managed.ts";

const DAYS = 15;
const [MINUTE, HOUR] = [60_000, 3_600_000];
const [OPENS, OPEN_HOURS] = [8, 9];
const ANSWER_WITHIN = 4 * HOUR;
/** Of what one agent answers on a working day: each group's tasks, and their usual wait and handling in minutes. */
const GROUPS = [
  { name: "support", tasks: 28, wait: 70, handling: 7 },
  { name: "billing", tasks: 11, wait: 110, handling: 10 },
  { name: "sales", tasks: 5, wait: 30, handling: 12 },
];

/** Most are near `usual`, and a few far above it. */
const around = (usual: number, spread: number) =>
  usual * Math.exp(spread * Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random()));
const oneIn = (count: number) => Number(Math.random() < 1 / count);

/** `share` is how much of a working day's mail it has. */
function makeDay(day: string, share: number, strain: number, agents: string[]) {
  const ledger = new Ledger();
  const times = new Map<string, AgentTime>(
    agents.map((id) => [id, { readyMs: around(7.5 * HOUR, 0.04) * share, busyMs: 0 }]),
  );
  for (const { name, ...usual } of GROUPS) {
    for (let left = Math.round(around(usual.tasks * agents.length * share, 0.1)); left > 0; left--) {
      const agent = agents[Math.floor(Math.random() * agents.length)] ?? "";
      const [wait, handling] = [around(usual.wait * strain * MINUTE, 0.8), around(usual.handling * MINUTE, 0.5)];
      const answered = {
        answered: 1,
        wait,
        handling,
        due: 1,
        within: Number(wait <= ANSWER_WITHIN),
        rejects: oneIn(25),
        missed: oneIn(60),
        transfers: oneIn(15),
      };
      const figures: Partial<Contribution> = oneIn(30) ? { canceled: 1 } : answered;
      for (const by of ["group", "queue"] as const) ledger.add({ ...figures, received: 1, by, day, name });
      if (figures.canceled) continue;
      ledger.add({ ...figures, received: 1, by: "agent", day, name: agent });
      const time = times.get(agent) as AgentTime;
      time.busyMs = Math.min(0.95 * time.readyMs, time.busyMs + 0.8 * handling);
    }
  }
  return { ledger, times };
}

export function addSampleDays(statistics: Statistics, agents: string[], now: number): Promise<void> {
  const { files, basis } = statistics;
  const today = DateTime.fromMillis(now, { zone: basis.timeZone });
  return statistics.exclusively(async () => {
    const made = new Set((await files.list()).flatMap(({ kind, day }) => (kind === "samples" ? day : [])));
    for (let ago = 0; ago < DAYS; ago++) {
      const date = today.minus({ days: ago });
      const day = date.toISODate() ?? "";
      if (made.has(day)) continue;
      // Today has a morning's work at any hour, so that its report is never empty.
      const soFar = ago > 0 ? 1 : Math.min(1, Math.max(0.3, (today.hour - OPENS) / OPEN_HOURS));
      const { ledger, times } = makeDay(
        day,
        soFar * (date.weekday > 5 ? 0.35 : 1),
        date.weekday === 1 ? 1.6 : 1,
        agents,
      );
      await files.writeLedger({ kind: "samples", day }, ledger, 0);
      await statistics.addAgentTimes(day, times);
    }
    await statistics.save();
  });
}
