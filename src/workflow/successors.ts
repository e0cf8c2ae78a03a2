// A NewTask for a task that an agent has taken is either the task opened anew or a stale repeat. It is stored as a
// successor, and Siebel's status tells which, unless an update of ours has been written over its 00.
import type { Entry } from "../spool/catalog.ts";
import type { Spool } from "../spool/spool.ts";
import type { Transaction } from "../spool/transaction.ts";
import { STATUS } from "../task/status.ts";
import { TASK_FIELDS } from "../task/task.ts";
import { arrivalOf } from "./due.ts";
import type { Parts } from "./parts.ts";
import { tryReadTask, type TaskFile, type TaskRecord } from "./task-record.ts";
import { finalStatusOf, isClosing, type TaskFact, type TaskState } from "./task-state.ts";

/** Siebel sends a task again only while it is at 00, so no stale repeat comes this long after our 01. */
const REPEATS_COME_WITHIN = 60_000;
/** A NewTask that crossed our update may take this many times as long as that did. */
const SLOWER_BY = 3;

export const successorOf = ({ catalog, history }: Spool, entry: Entry): TaskRecord | undefined =>
  catalog.byKey(entry.key).find(({ id, ignored }) => id > entry.id && !ignored && !history.has(id));

/** Whether `shown` may be the earlier event's own update, written over the 00 of a NewTask that looks new. */
export function isOverwritten(later: TaskState, earlier: TaskState, shown: string): boolean {
  const came = arrivalOf(later);
  const final = finalStatusOf(earlier);
  const { status, statusAt = 0, endedAt = statusAt } = earlier.attempt;
  const lag = Math.min(SLOWER_BY * (statusAt - endedAt), REPEATS_COME_WITHIN);
  const shows01 = shown === STATUS.routing && final !== undefined;
  const late01 = shows01 && earlier.unconfirmed && status === final;
  const crossed = late01 || (shown === final && (status !== final || came <= statusAt + lag));
  // One of Siebel's messages may leave out a field that another has.
  const differs = TASK_FIELDS.filter((name) => !name.startsWith("MCA_")).some(
    (name) => later.sent[name] && earlier.sent[name] && later.sent[name] !== earlier.sent[name],
  );
  // Until our final status is set, a 01 is also what a stale repeat finds, so only the fields can tell.
  if (shows01 && earlier.unconfirmed01 && later.announced && differs) return true;
  return crossed && later.announced && (differs || came - (earlier.routingSince ?? came) > REPEATS_COME_WITHIN);
}

async function endAsRepeat({ log }: Parts, tx: Transaction, { entry, file, state }: TaskFile, why: string) {
  const note: TaskFact = { fact: "note", text: `Taken for a repeat: ${why}` };
  await tx.append(entry, file, [note]);
  await tx.finish(entry, file, { result: "settled" });
  log.info(`${note.text}.`, { task: state.task.MediaURL, group: entry.group });
}

/** Siebel showed `status` after the successor came. Gives whether the task is opened anew; if not, the successor ends. */
export function judgeSuccessor(parts: Parts, earlier: TaskState, successor: TaskRecord, status: string) {
  return parts.spool.withKey(successor.key, async (tx) => {
    const task = await tryReadTask(tx, successor);
    successor.ignored = !task;
    if (task && isOverwritten(task.state, earlier, status)) return true;
    const why = `Siebel has it at ${status || "no status"}, not 00, and nothing in the task shows it to be new`;
    // If Siebel has sent it once more since it was asked, it is asked again.
    if (task && !successor.repeated) await endAsRepeat(parts, tx, task, why);
    return false;
  });
}

/** Of two files for a task that is not closing, keeps the one that has got further. */
export function setOneAside(parts: Parts, entry: Entry, twin: Entry): Promise<void> {
  return parts.spool.withKey(entry.key, async (tx) => {
    const task = await tryReadTask(tx, twin);
    if (!task) return void (twin.ignored = true);
    const { state } = task;
    if (state.follows && !state.everUpdated && !state.removal)
      return endAsRepeat(parts, tx, task, "the task has come back, and is being routed again");
    const loser = twin.open || state.everUpdated || isClosing(state) ? entry : twin;
    if (!(await tx.locate(loser))) return;
    await tx.setAside(loser, loser.group, parts.spool.pathOf(loser));
    tx.forget(loser);
  });
}
