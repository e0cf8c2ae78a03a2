// A task's next step, as a pure function of its state and of the little that only this run can know.
import type { Wait } from "../scheduler/event-type.ts";
import type { Recent } from "../spool/history.ts";
import { isFinal, STATUS, type Status } from "../task/status.ts";
import { hasEnded, type TaskState } from "./task-state.ts";

export type Situation = {
  now: number;
  /** What we know of the task may be stale. */
  mustQuery: boolean;
  /** A submit may have got through unrecorded, and the router can be asked. */
  mustFind: boolean;
  /** The router has been given this attempt's ticket in this run. */
  routerKnows: boolean;
  /** The names of its group's steps. */
  steps: readonly string[];
  /** The earliest times for a submit (as the task asks, and after a return), a find and another cancel. */
  startAt: number;
  resubmitAt: number;
  findAt: number;
  cancelAt: number;
};

export type TaskResult = "routed" | "removed" | "refused" | "settled";

export type Decision =
  | { do: "queryStatus" }
  | { do: "find" | "submit" }
  | { do: "hold" }
  | { do: "resume" | "cancel"; reference: string }
  | { do: "updateStatus"; status: Status }
  | { do: "step"; name: string }
  | { do: "wait"; wait: Wait }
  | { do: "finish"; result: TaskResult; status: string };

const wait = (reason: Wait): Decision => ({ do: "wait", wait: reason });

export function decide(state: TaskState, situation: Situation): Decision {
  const { attempt, settled } = state;
  const { reference } = attempt;
  const held = reference !== undefined && !hasEnded(attempt);
  const isSet = (status: Status) => state.reopened || attempt.status === status;
  const end = (result: TaskResult, status: Status): Decision =>
    isSet(status)
      ? { do: "finish", result, status: state.reopened ? STATUS.new : status }
      : { do: "updateStatus", status };

  if (settled !== undefined && !state.repair) {
    if (situation.mustFind && settled !== STATUS.routed && !hasEnded(attempt) && !state.bare) return find(situation);
    if (held && !attempt.cancel) return { do: "cancel", reference };
    return held && attempt.routed ? follow(reference, situation) : { do: "finish", result: "settled", status: settled };
  }
  if (situation.mustQuery) return { do: "queryStatus" };
  if (state.repair) return end("settled", settled as Status);
  if (attempt.routed) {
    return hasEnded(attempt) || !isSet(STATUS.routed) ? end("routed", STATUS.routed) : follow(reference, situation);
  }
  if (state.removal) {
    if (held) return situation.now < situation.cancelAt ? follow(reference, situation) : { do: "cancel", reference };
    return situation.mustFind && !hasEnded(attempt) ? find(situation) : end("removed", STATUS.canceled);
  }
  if (attempt.failed !== undefined) return end("refused", STATUS.failed);
  if (attempt.status !== STATUS.routing) return { do: "updateStatus", status: STATUS.routing };
  if (reference !== undefined) return follow(reference, situation);
  if (state.holdWanted) return { do: "hold" };
  const name = situation.steps.find((step) => !state.stepsDone.includes(step));
  // Steps that were added to the group after a submit are not made up for.
  if (name !== undefined && !attempt.begun && state.returns === 0) return { do: "step", name };
  const { now, startAt, resubmitAt } = situation;
  if (now < startAt) return wait({ for: "time", of: "start", until: startAt });
  if (now < resubmitAt) return wait({ for: "time", of: "backoff", until: resubmitAt });
  return situation.mustFind ? find(situation) : { do: "submit" };
}

function find({ now, findAt }: Situation): Decision {
  return now < findAt ? wait({ for: "time", of: "find", until: findAt }) : { do: "find" };
}

/** The router holds the ticket. Without a reference, it reported before a submit that never came back. */
function follow(reference: string | undefined, situation: Situation): Decision {
  if (reference === undefined) return situation.mustFind ? find(situation) : wait({ for: "agent" });
  if (!situation.routerKnows) return { do: "resume", reference };
  return wait({ for: "agent", until: situation.now < situation.cancelAt ? situation.cancelAt : undefined });
}

/** How the event before it with its key ended. A status of 00 means that Siebel had opened the task anew. */
type Before = Pick<Recent, "status" | "unconfirmed"> | undefined;

/** A final status that we may have set ourselves does not end the task: it goes on, and sets its status again. */
export function isSettledBy(state: TaskState, status: string, before: Before): boolean {
  const { attempt, everUpdated } = state;
  if (state.bare && state.asked === undefined && before?.status !== STATUS.new) return !isOpen(status);
  if (!isFinal(status)) return false;
  const wasOpen = everUpdated || state.asked === STATUS.new;
  if (before?.unconfirmed && before.status === status && wasOpen) return false;
  if (status === STATUS.canceled) return !state.removal && (everUpdated || state.stale || before?.status !== status);
  if (before?.status === STATUS.new) return false;
  if (status === STATUS.failed) return attempt.failed === undefined;
  return !state.mayShowRouted && !(state.unconfirmed && state.outcomes.some(({ type }) => type === "routed"));
}

const isOpen = (status: string) => status === STATUS.new || status === STATUS.routing;

/** Whether a 01 is the earlier event's, which took effect after its final status. NewTask may follow a 03 at any status. */
export function isLate01(state: TaskState, status: string, before: Before): boolean {
  if (status !== STATUS.routing || state.listedNew || !before?.unconfirmed || !isFinal(before.status)) return false;
  return !state.everUpdated && state.asked === undefined && (before.status !== STATUS.canceled || state.recovered);
}
