// What a task's file says, read from its lines alone.
import { BadInput } from "../base/errors.ts";
import type { Outcome } from "../routers/router.ts";
import type { Entry } from "../spool/catalog.ts";
import { Unreadable, type EventFile, type RunFact } from "../spool/event-file.ts";
import { ID_LENGTH, encodeKey, TASK } from "../spool/names.ts";
import type { Spool } from "../spool/spool.ts";
import { STATUS, type Status } from "../task/status.ts";
import { bareTask, readMediaUrl, readTask, type Task } from "../task/task.ts";

/** Line 1 of a task's file, after `format` and `event`. */
export type TaskBody = {
  source: string;
  task: Task;
  /** Made by a RemoveTask that found no file: only the MediaURL is known. */
  bare?: true;
  /** It may have been handed in before. */
  stale?: true;
};

export type TaskFact = { at?: string } &
  /** Siebel's status when we asked; empty if it has none or does not know the task. */
  (
    | { fact: "asked"; status: string }
    /** Siebel's status says that there is nothing left for us to do. */
    | { fact: "settled"; status: string }
    /** We have set this status in Siebel. */
    | { fact: "status"; status: Status }
    | { fact: "step"; step: string; fields?: Partial<Task> }
    /** Written before a submit. */
    | { fact: "ticket"; ticket: string; scriptSelector: string }
    | { fact: "submitted"; ticket: string; reference: string }
    | { fact: "outcome"; ticket: string; outcome: Outcome }
    | { fact: "removal"; source: string }
    | { fact: "cancel"; ticket: string; answer: "canceled" | "too-late" }
    | { fact: "note"; text: string }
  );

type Returned = Extract<Outcome, { type: "returned" }>;

/** The reason given for a ticket that was withdrawn because its file was put on hold. */
export const HOLD_REASON = "HOLD";

/** One try at the router. It ends when the ticket is returned, and the next begins. */
export type Attempt = {
  ticket: string;
  /** The status that Siebel has from us since this attempt began. */
  status?: Status;
  /** A submit has begun. */
  begun?: boolean;
  reference?: string;
  routed?: Extract<Outcome, { type: "routed" }>;
  closed?: boolean;
  failed?: string;
  cancel?: "canceled" | "too-late";
};

export type TaskState = {
  task: Task;
  bare: boolean;
  stale: boolean;
  /** It came from Siebel at 01. */
  recovered: boolean;
  asked?: string;
  settled?: string;
  everUpdated: boolean;
  /** A 02 in Siebel may be our own. */
  mayShowRouted: boolean;
  stepsDone: string[];
  removal: boolean;
  outcomes: Outcome[];
  attempt: Attempt;
  /** When each attempt's submit first began. */
  attemptTimes: (number | undefined)[];
  /** How the attempt before this one ended. */
  previous?: { ticket: string; outcome: Returned; at: number };
  returns: number;
  /** Returns in a row that no agent made. */
  refusals: number;
  /** The latest that a return asked for. */
  scriptSelector?: string;
};

function applyOutcome(taskState: TaskState, outcome: Outcome, at: string | undefined): void {
  const { attempt } = taskState;
  taskState.outcomes.push(outcome);
  switch (outcome.type) {
    case "routed":
      attempt.routed = outcome;
      taskState.mayShowRouted = true;
      return;
    case "closed":
      attempt.closed = true;
      return;
    case "failed":
      attempt.failed = outcome.reason;
      return;
    case "returned":
      taskState.previous = { ticket: attempt.ticket, outcome, at: Date.parse(at ?? "") || 0 };
      taskState.refusals = outcome.agentId || outcome.reason === HOLD_REASON ? 0 : taskState.refusals + 1;
      taskState.scriptSelector = outcome.scriptSelector || taskState.scriptSelector;
      taskState.attempt = { ticket: `${eventIdOf(attempt.ticket)}.${++taskState.returns + 1}` };
  }
}

function apply(taskState: TaskState, fact: TaskFact | RunFact): void {
  const { attempt } = taskState;
  // A submit can resolve after its ticket has already been returned.
  if ("ticket" in fact && fact.ticket !== attempt.ticket) return;
  switch (fact.fact) {
    case "asked":
      taskState.asked = fact.status;
      if (fact.status === STATUS.routing && !taskState.everUpdated) taskState.recovered = true;
      // A 00 after our final status is the task opened anew, and belongs to its successor.
      if (fact.status === STATUS.new && attempt.status === STATUS.routing) attempt.status = undefined;
      return;
    case "settled":
      taskState.settled = fact.status;
      return;
    case "status":
      attempt.status = fact.status;
      taskState.everUpdated = true;
      taskState.mayShowRouted = fact.status === STATUS.routed || attempt.routed !== undefined;
      return;
    case "step":
      taskState.stepsDone.push(fact.step);
      taskState.task = readTask({ ...taskState.task, ...fact.fields }, "UTC");
      return;
    case "ticket":
      attempt.begun = true;
      taskState.attemptTimes[taskState.returns] ??= Date.parse(fact.at ?? "") || undefined;
      return;
    case "submitted":
      attempt.reference = fact.reference;
      return;
    case "outcome":
      return applyOutcome(taskState, fact.outcome, fact.at);
    case "removal":
      taskState.removal = true;
      return;
    case "cancel":
      attempt.cancel = fact.answer;
      return;
    default:
  }
}

export const eventIdOf = (ticketId: string): string => ticketId.slice(0, ID_LENGTH);

/** Throws Unreadable. */
export function foldTask({ header, facts }: Pick<EventFile, "header" | "facts">): TaskState {
  try {
    const task = header.bare ? bareTask(readMediaUrl(header.task)) : readTask(header.task, "UTC");
    if (header.event.slice(ID_LENGTH + 1) !== encodeKey(TASK, task.MediaURL)) {
      throw new BadInput("its MediaURL is not the one in its name; put it back, and send a new task as a request");
    }
    const taskState: TaskState = {
      task,
      bare: Boolean(header.bare),
      stale: Boolean(header.stale),
      recovered: task.MCA_RouteStatus === STATUS.routing,
      everUpdated: false,
      mayShowRouted: false,
      stepsDone: [],
      removal: false,
      outcomes: [],
      attempt: { ticket: `${eventIdOf(header.event)}.1` },
      attemptTimes: [],
      returns: 0,
      refusals: 0,
    };
    for (const fact of facts) apply(taskState, fact as TaskFact);
    return taskState;
  } catch (error) {
    throw new Unreadable(error instanceof BadInput ? error.message : "one of its facts lacks a field");
  }
}

export type TaskFile = { entry: Entry; file: EventFile; taskState: TaskState };

/** Undefined for a file that is gone or cannot be read. Call it under the lock of the entry's key. */
export async function tryReadTask(spool: Spool, entry: Entry): Promise<TaskFile | undefined> {
  const file = await spool.tryRead(entry);
  try {
    return file && { entry, file, taskState: foldTask(file) };
  } catch {
    return undefined;
  }
}

/** The router no longer holds the attempt's ticket, if it ever did. */
export function hasEnded({ routed, closed, failed, cancel }: Attempt): boolean {
  return Boolean(closed) || failed !== undefined || (routed ? !routed.open : cancel === "canceled");
}

/** A NewTask that comes now is a successor, not a repeat. */
export function isClosing(taskState: TaskState): boolean {
  return taskState.removal || taskState.settled !== undefined || hasEnded(taskState.attempt);
}
