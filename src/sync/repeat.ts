import pLimit from "p-limit";
import { messageOf } from "../base/errors.ts";
import type { Need } from "../scheduler/event-type.ts";
import { statusIn } from "../siebel/siebel.ts";
import { isParked } from "../spool/states.ts";
import { STATUS } from "../task/status.ts";
import { SIEBEL, type Parts } from "../workflow/parts.ts";
import { QUERY_REPEAT, UPDATE } from "../workflow/statuses.ts";
import { tryReadTask, type TaskRecord } from "../workflow/task-record.ts";
import { isClosing, type TaskFact } from "../workflow/task-state.ts";

const UPDATE_REPEAT: Need = { ...UPDATE, background: "check" };

/** Enough to fill batches. Siebel may repeat a whole backlog, and those that wait here cost little memory. */
const AT_ONCE = 256;

/** Gives the function to call for each task that Siebel may have at 00. */
export function answerRepeats(parts: Parts, signal: AbortSignal): (entry: TaskRecord) => void {
  const [limit, due] = [pLimit(AT_ONCE), new Set<TaskRecord>()];
  const answer = (entry: TaskRecord) => repeat01(parts, entry, signal).finally(() => due.delete(entry));
  return (entry) => {
    if (due.has(entry)) return;
    due.add(entry);
    void limit(answer, entry);
  };
}

/**
 * Siebel may have a task that is under way at 00, and then resends it until that changes. This is no step, since it serves parked
 * files too. If it fails, Siebel's next repeat brings another try.
 */
async function repeat01(parts: Parts, entry: TaskRecord, signal: AbortSignal): Promise<void> {
  const { siebel, spool, scheduler, log } = parts;
  if (!spool.catalog.isFirst(entry) || !scheduler.destinations.get(SIEBEL).isUsable) return;

  /** Begins the call under the lock, so that an update cannot overtake a later status. */
  const ifWanted = <T>(need: Need, call: (mediaUrl: string) => T, found?: string) =>
    scheduler.whenAdmitted(entry, need, async () => {
      const begun = await spool.withKey(entry.key, async (tx) => {
        const { file, state } = (await tryReadTask(tx, entry)) ?? {};
        if (!file || !state || isClosing(state) || state.reopened || state.attempt.updateFailed) return [];
        // Otherwise its own next step sets the status.
        if (!state.attempt.status && !isParked(entry.state)) return [];
        // Without this line, the 01 would be taken for a late one of the event before it, and the task for finished.
        if (found !== undefined && !state.everUpdated && state.asked === undefined)
          await tx.append(entry, file, [{ fact: "asked", status: found } satisfies TaskFact as TaskFact], true);
        // Nothing waits for this update, so the task may end before it has taken effect.
        if (need === UPDATE_REPEAT && !state.unconfirmed)
          await tx.append(entry, file, [{ fact: "unconfirmed" } satisfies TaskFact]);
        return [call(state.task.MediaURL)];
      });
      return begun[0];
    });
  try {
    // The repeat may be stale, and a 01 must not undo a status that Siebel has set since.
    const found = await ifWanted(QUERY_REPEAT, (mediaUrl) => siebel.queryById(mediaUrl, { signal }));
    if (!found || ![STATUS.new, ""].includes(statusIn(found))) return;
    const set01 = (MediaURL: string) =>
      siebel.update({ MediaURL, MCA_RoutingStatus: STATUS.routing }, { signal, apart: "background" });
    await ifWanted(UPDATE_REPEAT, set01, statusIn(found));
  } catch (error) {
    log.debug(`Cannot set the status again: ${messageOf(error)}`, { event: entry.stem });
  }
}
