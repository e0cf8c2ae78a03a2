// A NewTask for a task that an agent has taken is either the task opened anew or a stale repeat. It is stored as a
// successor, and Siebel's status tells which, unless our own final status has been written over its 00.
import type { Entry } from "../spool/catalog.ts";
import type { Spool } from "../spool/spool.ts";
import type { Transaction } from "../spool/transaction.ts";
import { STATUS } from "../task/status.ts";
import { TASK_FIELDS, type Task } from "../task/task.ts";
import type { Parts } from "./parts.ts";
import { tryReadTask, type TaskFile, type TaskRecord } from "./task-record.ts";
import { finalStatusOf, type TaskBody, type TaskFact } from "./task-state.ts";

/** Siebel sends a task again only while it is at 00, so no stale repeat comes this long after our 01. */
const REPEATS_COME_WITHIN = 60_000;

export const successorOf = ({ catalog, history }: Spool, entry: Entry): TaskRecord | undefined =>
  catalog.byKey(entry.key).find(({ id, ignored }) => id > entry.id && !ignored && !history.has(id));

/** "likely" if our final status may yet cross it, and it does not look like a repeat. */
export function likelihoodOf(task: Task, { file, state }: TaskFile, now: number): TaskBody["follows"] {
  const final = finalStatusOf(state);
  if (final === undefined) return undefined;
  if (state.attempt.status === final || (task.MCA_RouteStatus ?? STATUS.new) !== STATUS.new) return "maybe";
  const first = file.header.task as Task;
  // One of Siebel's messages may leave out a field that another has.
  const differs = TASK_FIELDS.some(
    (name) => !name.startsWith("MCA_") && task[name] && first[name] && task[name] !== first[name],
  );
  return differs || now - (state.routingSince ?? now) > REPEATS_COME_WITHIN ? "likely" : "maybe";
}

export async function endAsRepeat({ log }: Parts, tx: Transaction, { entry, file }: TaskFile, why: string) {
  const note: TaskFact = { fact: "note", text: `Taken for a repeat: ${why}` };
  await tx.append(entry, file, [note]);
  await tx.finish(entry, file, { result: "settled" });
  log.info(`${note.text}.`, { task: (file.header.task as Task).MediaURL, group: entry.group });
}

/** `status` is what Siebel showed after the successor came. Gives whether the task is opened anew; if not, it ends. */
export function judgeSuccessor(parts: Parts, successor: TaskRecord, status: string): Promise<boolean> {
  return parts.spool.withKey(successor.key, async (tx) => {
    const task = await tryReadTask(tx, successor);
    successor.ignored = !task;
    if (!task) return false;
    const crossed = status === STATUS.routed || status === STATUS.failed;
    if (crossed && task.state.follows === "likely") return true;
    // Siebel has sent it once more since it was asked, so it is asked again.
    if (successor.repeated) return false;
    const why = crossed
      ? `Siebel has it at ${status}. That may be our own, written over a 00, but nothing in the task shows it to be new`
      : `Siebel has it at ${status || "no status"}, not 00, and an earlier event has dealt with it`;
    await endAsRepeat(parts, tx, task, why);
    return false;
  });
}
