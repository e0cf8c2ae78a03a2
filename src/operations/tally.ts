import type { Entry } from "../spool/catalog.ts";
import { idAt, oldestFirst, receivedAt } from "../spool/names.ts";
import { STATES, type State } from "../spool/states.ts";
import type { Tally } from "./api-types.ts";
import type { View } from "./view.ts";

export const AGE_LIMITS = [1, 5, 15, 60, 4 * 60, 24 * 60, 7 * 24 * 60].map((minutes) => minutes * 60_000);
const EXAMPLES = 3;

export type Census = {
  all: Tally;
  groups: Map<string, Tally>;
  /** Each state's number and its few oldest. An event that keeps failing counts as `.error` also during its tries. */
  stuck: Record<State, { count: number; oldest: Entry[] }>;
};

const perState = <T>(make: () => T) => Object.fromEntries(STATES.map((state) => [state, make()])) as Record<State, T>;
const emptyTally = (): Tally => ({ total: 0, states: perState(() => 0), ages: [0, ...AGE_LIMITS.map(() => 0)] });

/** Counts by the names in the catalog; no file is read. */
export async function takeCensus(view: View): Promise<Census> {
  const now = view.clock.now();
  const limits = AGE_LIMITS.map((ms) => idAt(now - ms));
  const census: Census = {
    all: emptyTally(),
    groups: new Map(view.groups().map((name) => [name, emptyTally()])),
    stuck: perState(() => ({ count: 0, oldest: [] })),
  };
  const firstIds = new Map<Tally, string>();

  function count(tally: Tally, { id, state }: Entry, band: number): void {
    tally.total++;
    tally.states[state]++;
    tally.ages[band] = (tally.ages[band] ?? 0) + 1;
    if (id < (firstIds.get(tally) ?? "~")) firstIds.set(tally, id);
  }

  await view.catalog.walk((entry) => {
    const band = limits.findLastIndex((limit) => entry.id < limit) + 1;
    let group = census.groups.get(entry.group);
    if (!group) census.groups.set(entry.group, (group = emptyTally()));
    count(census.all, entry, band);
    count(group, entry, band);
    const stuck = census.stuck[view.live?.isFailing(entry) ? "error" : entry.state];
    stuck.count++;
    if (entry.id > (stuck.oldest[EXAMPLES - 1]?.id ?? "~")) return;
    stuck.oldest = [...stuck.oldest, entry].sort(oldestFirst).slice(0, EXAMPLES);
  });
  for (const [tally, id] of firstIds) tally.oldestMs = Math.max(0, now - receivedAt(id));
  return census;
}
