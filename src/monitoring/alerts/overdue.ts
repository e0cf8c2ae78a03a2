import { forEachGently } from "../../base/each.ts";
import { refOf, type Entry } from "../../spool/catalog.ts";
import { idAt, receivedAt, TASK } from "../../spool/names.ts";
import { isParked } from "../../spool/states.ts";
import { routeTime } from "../../task/task.ts";
import type { TimeStyle } from "../../task/time.ts";
import type { Parts } from "../../workflow/parts.ts";
import { tryReadTask } from "../../workflow/task-record.ts";
import { isClosing, type TaskState } from "../../workflow/task-state.ts";
import { overdueAlert, type Alert } from "./alert.ts";

/** One look reads at most this many files, shared among the groups, so that a huge backlog costs little. */
const MOST_READ = 1000;

/** Since when a customer has waited for an agent; undefined if one has the task, or none is wanted. */
function waitingSince(taskState: TaskState, received: number, timeStyle: TimeStyle): number | undefined {
  if (taskState.attempt.routed || isClosing(taskState)) return undefined;
  const transferred = taskState.outcomes.at(-2)?.type === "routed" ? taskState.previous?.at : undefined;
  return Math.max(received, routeTime(taskState.task, timeStyle) ?? 0, transferred ?? 0);
}

/** Gives a search for tasks that have waited longer than `limit`, which finds each task once. */
export function overdueSearch({ spool, clock, timeStyle }: Pick<Parts, "spool" | "clock" | "timeStyle">) {
  /** For tasks whose files have been read: no wait of theirs began before this time. */
  const notBefore = new WeakMap<Entry, number>();

  function suspects(cutoff: number): Entry[] {
    // Ids sort by time, and comparing them is cheaper than parsing them.
    const cutoffId = idAt(cutoff);
    const byGroup = new Map<string, Entry[]>();
    for (const entry of spool.catalog.all()) {
      if (entry.id > cutoffId || entry.kind !== TASK || entry.ignored || isParked(entry.state)) continue;
      const found = byGroup.get(entry.group) ?? [];
      if (found.length === MOST_READ || (notBefore.get(entry) ?? 0) > cutoff) continue;
      if (found.push(entry) === 1) byGroup.set(entry.group, found);
    }
    return [...byGroup.values()].flatMap((found) => found.slice(0, Math.ceil(MOST_READ / byGroup.size)));
  }

  return async (limit: number, raise: (alert: Alert) => void, signal: AbortSignal): Promise<void> => {
    const now = clock.now();
    async function examine(entry: Entry): Promise<void> {
      const task = await spool.withKey(entry.key, (tx) => tryReadTask(tx, entry));
      const since = (task && waitingSince(task.state, receivedAt(entry.id), timeStyle)) ?? now;
      const overdue = now - since >= limit;
      notBefore.set(entry, overdue ? Infinity : since);
      if (overdue) raise(overdueAlert(refOf(entry), now - since));
    }
    await forEachGently(suspects(Math.max(0, now - limit)), examine, { signal });
  };
}
