// What memory holds of a task: the small part that it keeps at rest, and its state while its file is open.
import type { Scheduled } from "../scheduler/record.ts";
import type { Entry, Unverified } from "../spool/catalog.ts";
import type { EventFile } from "../spool/event-file.ts";
import type { Transaction } from "../spool/transaction.ts";
import { foldMore, foldTask, isClosing, type TaskState } from "./task-state.ts";

/** One try at the router, as this run knows it. It is enough to withdraw the ticket when the file is gone. */
export type Attempt = {
  ticket: string;
  mediaUrl: string;
  scriptSelector?: string;
  reference?: string | undefined;
  /** While the router holds the ticket, or is being given it: the group whose place it takes. */
  heldFor?: string | undefined;
  /** The router has been given the ticket in this run. */
  followed?: boolean;
  /** A submit began at or before this time and did not come back. */
  submittedAt?: number;
  /** `find` said "absent" after the file was last out of our hands, and no submit has begun since. */
  absent?: { since: Unverified | undefined } | undefined;
  /** The router has reported its end. */
  ended?: boolean;
  cancels?: number;
  /** These three are elapsed times, which a jump of the clock does not move. The first is of a submit under way. */
  submittingSince?: number | undefined;
  findAt?: number;
  cancelAt?: number;
};

export type TaskRecord = Scheduled & {
  attempt?: Attempt;
  /** What Siebel showed after the file was last out of our hands. */
  verified?: { since: Unverified | undefined; status: string };
  /** The status that Siebel last took from us, and the elapsed time of that. */
  confirmed?: { status: string; at: number };
  /** Siebel's lists contradict it, so Siebel is asked. */
  recheck?: boolean;
  /** Siebel has sent the task again since it was last asked about it. */
  repeated?: boolean;
  /** These two say where it is bound, with no need to read its file: to no agent any more, or not by its group's selector. */
  closing?: boolean;
  ownSelector?: string | undefined;
  /** As its file has it, and Infinity once its clock has stopped. */
  dueAt?: number | undefined;
  /** Its next step is one that may be left out. */
  optional?: { step: string; failsSince: number; waitsSince: number } | undefined;
};

export function noteWhereBound(entry: TaskRecord, state: TaskState): void {
  entry.closing = isClosing(state);
  entry.dueAt = state.answeredAt === undefined ? state.dueAt : Infinity;
  entry.ownSelector = state.scriptSelector ?? state.task.MCA_RerouteScript;
}

/** Folds only the facts that are new since the last call. Throws Unreadable. */
export function stateOf(file: EventFile & { folded?: { facts: number; state: TaskState } }): TaskState {
  const { folded, facts } = file;
  if (folded?.facts === facts.length) return folded.state;
  const state = folded ? foldMore(folded.state, facts.slice(folded.facts)) : foldTask(file);
  file.folded = { facts: facts.length, state };
  return state;
}

export function tryStateOf(file: EventFile): TaskState | undefined {
  try {
    return stateOf(file);
  } catch {
    return undefined;
  }
}

export type TaskFile = { entry: TaskRecord; file: EventFile; state: TaskState };

/** Undefined for a file that is gone or cannot be read. */
export async function tryReadTask(tx: Transaction, entry: Entry): Promise<TaskFile | undefined> {
  const file = await tx.tryRead(entry);
  const state = file && tryStateOf(file);
  return state && { entry, file, state };
}
