// Tasks that have waited too long, or will soon be late. Nobody hears of either while the task's group is closed.
import { forEachGently } from "../../base/each.ts";
import { refOf, type Entry } from "../../spool/catalog.ts";
import { receivedAt, TASK } from "../../spool/names.ts";
import { isParked } from "../../spool/states.ts";
import { clockStartOf, dueAtOf } from "../../workflow/due.ts";
import type { Group } from "../../workflow/groups.ts";
import type { Parts } from "../../workflow/parts.ts";
import { tryReadTask } from "../../workflow/task-record.ts";
import { isClosing, type TaskState } from "../../workflow/task-state.ts";
import { dueSoonAlert, overdueAlert, type Alert } from "./alert.ts";

/** One look reads at most this many files, shared among the groups, so that a huge backlog costs little. */
const MOST_READ = 1000;

export type OverdueParts = Pick<Parts, "spool" | "clock" | "timeStyle" | "groups">;

export const warningTime = ({ answerWithin = 0, warnBefore = answerWithin / 4 }: Group): number => warnBefore;

/** Gives a search that finds each task once for each of the two. `parts.groups` is read at each search. */
export function overdueSearch(parts: OverdueParts) {
  const { spool, clock, timeStyle } = parts;
  const told = { ofWait: new WeakSet<Entry>(), ofDue: new WeakSet<Entry>() };
  /** Nothing can be wrong with the task before this time, under those rules. */
  let known = { lookAt: new WeakMap<Entry, number>(), groups: parts.groups, limit: 0 };

  /** Since when a customer has waited for an agent; undefined if one has the task, or none is wanted. */
  function waitingSince(state: TaskState): number | undefined {
    if (state.attempt.routed || isClosing(state)) return undefined;
    const transferred = state.outcomes.at(-2)?.type === "routed" ? state.previous?.at : undefined;
    return Math.max(clockStartOf(state, timeStyle), transferred ?? 0, state.notBefore ?? 0);
  }

  function firstGuess(entry: Entry, group: Group, limit: number): number {
    const { calendar, answerWithin = Infinity } = group;
    return calendar.add(receivedAt(entry.id), Math.min(limit, Math.max(0, answerWithin - warningTime(group))));
  }

  async function suspects(now: number, limit: number): Promise<Entry[]> {
    const byGroup = new Map<string, Entry[]>();
    await spool.catalog.walk((entry) => {
      if (entry.kind !== TASK || entry.ignored || isParked(entry.state)) return;
      const [group, found] = [known.groups.get(entry.group), byGroup.get(entry.group) ?? []];
      if (found.length === MOST_READ || !group.calendar.isOpen(now)) return;
      const lookAt = known.lookAt.get(entry) ?? firstGuess(entry, group, limit);
      known.lookAt.set(entry, lookAt);
      if (lookAt <= now && found.push(entry) === 1) byGroup.set(entry.group, found);
    });
    return [...byGroup.values()].flatMap((found) => found.slice(0, Math.ceil(MOST_READ / byGroup.size)));
  }

  return async (limit: number, raise: (alert: Alert) => void, signal: AbortSignal): Promise<void> => {
    const [now, { groups }] = [clock.now(), parts];
    if (known.groups !== groups || known.limit !== limit) known = { lookAt: new WeakMap(), groups, limit };
    async function examine(entry: Entry): Promise<void> {
      const state = (await spool.withKey(entry.key, (tx) => tryReadTask(tx, entry)))?.state;
      const group = groups.get(entry.group);
      const { calendar } = group;
      const waited = calendar.between((state && waitingSince(state)) ?? now, now);
      if (waited >= limit && !told.ofWait.has(entry)) {
        told.ofWait.add(entry);
        raise(overdueAlert(refOf(entry), waited));
      }
      const dueAt =
        state && state.answeredAt === undefined && !isClosing(state) ? dueAtOf(state, group, timeStyle) : undefined;
      const untilWarning = dueAt === undefined ? Infinity : calendar.between(now, dueAt) - warningTime(group);
      if (dueAt !== undefined && untilWarning <= 0 && !told.ofDue.has(entry)) {
        told.ofDue.add(entry);
        raise(dueSoonAlert(refOf(entry), dueAt > now ? calendar.between(now, dueAt) : undefined));
      }
      const left = Math.min(
        told.ofWait.has(entry) ? Infinity : limit - waited,
        told.ofDue.has(entry) ? Infinity : untilWarning,
      );
      known.lookAt.set(entry, left === Infinity ? left : calendar.add(now, left));
    }
    await forEachGently(await suspects(now, limit), examine, { signal });
  };
}
