// What a task's file says, read from its lines alone.
import type { Attribution } from "../base/actor.ts";
import { BadInput } from "../base/errors.ts";
import { shorten } from "../base/text.ts";
import type { Direction, Outcome, Remover } from "../routers/router.ts";
import { Unreadable, type EventFile, type Fact, type RunFact } from "../spool/event-file.ts";
import type { HoldFact } from "../spool/holds.ts";
import { ID_LENGTH, encodeKey, TASK } from "../spool/names.ts";
import { withoutCustomer } from "../task/personal.ts";
import { STATUS, type Status } from "../task/status.ts";
import type { StepVerdict } from "../task/step-fields.ts";
import { bareTask, readMediaUrl, readTask, type Task } from "../task/task.ts";
import { ANY_STYLE } from "../task/time.ts";

/** Line 1 of a task's file, after `format` and `event`. */
export type TaskBody = {
  source: string;
  task: Task;
  /** Made by a RemoveTask that found no file: only the MediaURL is known. */
  bare?: true;
  /** It may have been handed in before. */
  stale?: true;
  /** It came when the event before it had been routed or refused. */
  follows?: true;
  /** When it was acknowledged, if it then waited in a cluster's inbox. */
  came?: string;
  /** When its group's service level wants an agent to have it. */
  dueAt?: string | undefined;
} & Attribution;

export type TaskFact = { at?: string } &
  /** Siebel's status when we asked; empty if it has none or does not know the task. */
  (
    | { fact: "asked"; status: string }
    /** Siebel's status says that there is nothing left to do, or with `repair` nothing but to set `status` again. */
    | { fact: "settled"; status: string; repair?: true }
    /** An update got no answer, and may take effect after a later one. */
    | { fact: "unconfirmed" }
    /** Siebel has opened the task anew, so the status is its successor's from now on. */
    | { fact: "reopened" }
    /** We have set this status in Siebel. */
    | { fact: "status"; status: Status; agentId?: string | undefined }
    /** `dueAt` is there if it has changed the task's time. With `skipped`, it was optional and kept failing. */
    | ({ fact: "step"; step: string; fields?: Partial<Task>; dueAt?: string | undefined; skipped?: true } & StepVerdict)
    | ({ fact: "directed" } & Pick<Direction, "priority" | "forAgent"> & Attribution)
    /** Written before a submit. */
    | { fact: "ticket"; ticket: string; scriptSelector: string; queue?: string | undefined }
    | { fact: "submitted"; ticket: string; reference: string }
    | { fact: "outcome"; ticket: string; outcome: Outcome }
    | ({ fact: "removal"; source: string } & Attribution)
    | { fact: "cancel"; ticket: string; answer: "canceled" | "too-late" }
    | { fact: "note"; text: string }
  );

type Returned = Extract<Outcome, { type: "returned" }>;

/** The reason given for a ticket that was withdrawn because its file was put on hold. */
export const HOLD_REASON = "HOLD";

/** The `source` of what comes from a command, the console or the API. */
export const ADMINISTRATOR = "administrator";
/** That of a removal by a group's `action`. */
export const RULE = "rule";
export const removerOf = (source: string): Remover => (source === ADMINISTRATOR ? source : "siebel");

/** What the file says of one try at the router. It ends when the ticket is returned, and the next begins. */
type AttemptFacts = {
  ticket: string;
  /** The status that Siebel has from us since this attempt began. */
  status?: Status;
  /** When Siebel took that, and when an agent took the ticket or the router refused it. */
  statusAt?: number;
  endedAt?: number;
  agentWritten?: string | undefined;
  /** Its latest update failed while Siebel was up. */
  updateFailed?: "refused" | "unanswered" | undefined;
  /** A submit has begun. */
  begun?: boolean;
  reference?: string;
  routed?: Extract<Outcome, { type: "routed" }>;
  closed?: boolean;
  failed?: string;
  cancel?: "canceled" | "too-late";
};

export type TaskState = Direction & {
  task: Task;
  /** As it came, before any step. */
  sent: Task;
  /** Siebel has just sent it at 00, as against a file that we made or that may have been handed in before. */
  announced: boolean;
  bare: boolean;
  stale: boolean;
  /** It came from Siebel at 01. */
  recovered: boolean;
  asked?: string;
  settled?: string;
  repair?: boolean;
  unconfirmed?: boolean;
  /** The first update that got no answer was a 01. */
  unconfirmed01?: boolean;
  reopened?: boolean;
  follows: boolean;
  /** Siebel's list had it at 00 when no earlier event was left, so it is certainly open. */
  listedNew: boolean;
  came: TaskBody["came"];
  /** When our first 01 was confirmed. */
  routingSince?: number;
  everUpdated: boolean;
  /** A 02 in Siebel may be our own. */
  mayShowRouted: boolean;
  stepsDone: string[];
  /** When its next step could first run, and since when a step has been failing. */
  stepReadyAt?: number | undefined;
  failing?: { step: string; since: number } | undefined;
  /** A step has asked for a hold, which is yet to be made. */
  holdWanted?: { reason: string | undefined } | undefined;
  dueAt?: number | undefined;
  directedAt?: number | undefined;
  /** When an agent first accepted it. */
  answeredAt?: number | undefined;
  removal: boolean;
  removedBy?: Remover;
  outcomes: Outcome[];
  attempt: AttemptFacts;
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

/** Whether our status has to be set again. A 00 after a final one is the task opened anew, and is left alone. */
export const hasFallenBehind = (ours: Status | undefined, shown: string): boolean =>
  ours !== undefined && shown !== "" && shown !== ours && (shown !== STATUS.new || ours === STATUS.routing);

function applyOutcome(state: TaskState, outcome: Outcome, at: number | undefined): void {
  const { attempt } = state;
  attempt.endedAt ??= at;
  state.outcomes.push(outcome);
  switch (outcome.type) {
    case "routed":
      if (attempt.agentWritten !== undefined && attempt.agentWritten !== outcome.agentId) attempt.status = undefined;
      attempt.routed = outcome;
      state.mayShowRouted = true;
      state.answeredAt ??= at;
      return;
    case "closed":
      attempt.closed = true;
      return;
    case "failed":
      attempt.failed = outcome.reason;
      return;
    case "returned":
      state.previous = { ticket: attempt.ticket, outcome, at: at ?? 0 };
      state.refusals = outcome.agentId || outcome.reason === HOLD_REASON ? 0 : state.refusals + 1;
      if (outcome.reason !== HOLD_REASON)
        Object.assign(state, { forAgent: outcome.forAgent, notBefore: outcome.notBefore, directedAt: at });
      state.scriptSelector = outcome.scriptSelector || state.scriptSelector;
      state.attempt = { ticket: `${eventIdOf(attempt.ticket)}.${++state.returns + 1}` };
  }
}

function apply(state: TaskState, fact: TaskFact | RunFact | HoldFact): void {
  const { attempt } = state;
  const at = Date.parse(fact.at ?? "") || undefined;
  // A submit can resolve after its ticket has already been returned.
  if ("ticket" in fact && fact.ticket !== attempt.ticket) return;
  switch (fact.fact) {
    case "asked":
      state.asked = fact.status;
      if (fact.status === STATUS.routing && !state.everUpdated) state.recovered = true;
      if (hasFallenBehind(attempt.status, fact.status)) attempt.status = undefined;
      return;
    case "settled":
      Object.assign(state, { settled: fact.status, repair: fact.repair });
      return;
    case "unconfirmed":
      state.unconfirmed = true;
      state.unconfirmed01 ||= !isClosing(state);
      return;
    case "reopened":
      state.reopened = true;
      return;
    case "status":
      Object.assign(attempt, { status: fact.status, statusAt: at, agentWritten: fact.agentId });
      attempt.updateFailed = undefined;
      state.routingSince ??= at;
      state.stepReadyAt = at;
      state.everUpdated = true;
      state.mayShowRouted = fact.status === STATUS.routed || attempt.routed !== undefined;
      return;
    case "step":
      state.stepsDone.push(fact.step);
      state.task = readTask({ ...state.task, ...fact.fields }, ANY_STYLE);
      state.stepReadyAt = at;
      state.dueAt = Date.parse(fact.dueAt ?? "") || state.dueAt;
      state.priority = fact.priority ?? state.priority;
      state.removal ||= fact.action === "cancel";
      if (fact.action === "hold") state.holdWanted = { reason: fact.reason ?? undefined };
      return;
    case "held":
    case "released":
      state.holdWanted = undefined;
      return;
    case "directed":
      state.priority = fact.priority ?? state.priority;
      if (fact.forAgent) Object.assign(state, { forAgent: fact.forAgent, notBefore: undefined, directedAt: at });
      return;
    case "ticket":
      attempt.begun = true;
      state.attemptTimes[state.returns] ??= at;
      return;
    case "submitted":
      attempt.reference = fact.reference;
      return;
    case "outcome":
      return applyOutcome(state, fact.outcome, at);
    case "removal":
      state.removal = true;
      state.removedBy ??= removerOf(fact.source);
      return;
    case "cancel":
      attempt.cancel = fact.answer;
      return;
    case "error":
      if (state.failing?.step !== fact.step && at) state.failing = { step: fact.step, since: at };
      if (fact.state === "error" && fact.step.startsWith("UpdateTaskById"))
        attempt.updateFailed = fact.timeout ? "unanswered" : "refused";
      return;
    default:
  }
}

export const queueIn = ({ queue, scriptSelector }: Extract<TaskFact, { fact: "ticket" }>): string =>
  queue ?? scriptSelector;

export const eventIdOf = (ticketId: string): string => ticketId.slice(0, ID_LENGTH);

function orUnreadable<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new Unreadable(error instanceof BadInput ? error.message : "one of its facts lacks a field");
  }
}

function applyAll(state: TaskState, facts: Fact[]): TaskState {
  orUnreadable(() => facts.forEach((fact) => apply(state, fact as TaskFact)));
  return state;
}

/** The state after more facts. `before` stays as it is. Throws Unreadable. */
export function foldMore(before: TaskState, facts: Fact[]): TaskState {
  const { attempt, outcomes, stepsDone, attemptTimes } = before;
  const lists = { outcomes: [...outcomes], stepsDone: [...stepsDone], attemptTimes: [...attemptTimes] };
  return applyAll(Object.assign({}, before, lists, { attempt: Object.assign({}, attempt) }), facts);
}

/** Throws Unreadable. */
export function foldTask({ header, facts }: Pick<EventFile, "header" | "facts">): TaskState {
  const task = orUnreadable(() =>
    header.bare ? bareTask(readMediaUrl(header.task)) : readTask(header.task, ANY_STYLE),
  );
  if (header.event.slice(ID_LENGTH + 1) !== encodeKey(TASK, task.MediaURL)) {
    throw new Unreadable("its MediaURL is not the one in its name; put it back, and send a new task as a request");
  }
  const first: TaskState = {
    task,
    sent: task,
    announced: !header.bare && !header.stale && header.source !== "snapshot" && task.MCA_RouteStatus !== STATUS.routing,
    bare: Boolean(header.bare),
    stale: Boolean(header.stale),
    follows: Boolean(header.follows),
    listedNew: header.source === "snapshot" && !header.follows && task.MCA_RouteStatus === STATUS.new,
    came: header.came as TaskBody["came"],
    dueAt: Date.parse(header.dueAt as string) || undefined,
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
  return applyAll(first, facts);
}

/** The router no longer holds the attempt's ticket, if it ever did. */
export function hasEnded({ routed, closed, failed, cancel }: AttemptFacts): boolean {
  return Boolean(closed) || failed !== undefined || (routed ? !routed.open : cancel === "canceled");
}

/** The 02 or 99 that it sets or has set, and that could hide a successor. A successor is not held up by a 03. */
export function finalStatusOf({ attempt, removal, settled, repair }: TaskState): string | undefined {
  if (settled !== undefined) return repair && settled !== STATUS.canceled ? settled : undefined;
  return attempt.routed ? STATUS.routed : attempt.failed !== undefined && !removal ? STATUS.failed : undefined;
}

/** A NewTask that comes now is a successor, not a repeat. */
export function isClosing(state: TaskState): boolean {
  return state.removal || state.settled !== undefined || hasEnded(state.attempt) || state.attempt.routed !== undefined;
}

const LONGEST_PUBLIC = 1000;

/** What a router says of the task, fit for a log or an alert. */
export const publicText = (text: string, { sent, task }: TaskState): string =>
  withoutCustomer(shorten(text, LONGEST_PUBLIC), sent, task);
