// A task's next step, as a pure function of its state and of the little that only this run can know.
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
  /** The earliest times for a submit, a find and another cancel. */
  submitAt: number;
  findAt: number;
  cancelAt: number;
};

export type Result = "routed" | "removed" | "refused" | "settled";

export type Action =
  | { do: "queryStatus" | "find" | "submit" }
  | { do: "resume" | "cancel"; reference: string }
  | { do: "updateStatus"; status: Status }
  | { do: "step"; name: string }
  | { do: "wait"; for: "agent" | "time"; until?: number }
  | { do: "finish"; result: Result; status: string };

export function decide(taskState: TaskState, situation: Situation): Action {
  const { attempt, settled } = taskState;
  const { reference } = attempt;
  const held = reference !== undefined && !hasEnded(attempt);
  const end = (result: Result, status: Status): Action =>
    attempt.status === status ? { do: "finish", result, status } : { do: "updateStatus", status };

  if (settled !== undefined) {
    return held && !attempt.cancel ? { do: "cancel", reference } : { do: "finish", result: "settled", status: settled };
  }
  if (situation.mustQuery) return { do: "queryStatus" };
  if (attempt.routed) {
    return hasEnded(attempt) || attempt.status !== STATUS.routed
      ? end("routed", STATUS.routed)
      : follow(reference, situation);
  }
  if (taskState.removal) {
    if (held) return situation.now < situation.cancelAt ? follow(reference, situation) : { do: "cancel", reference };
    return situation.mustFind && !hasEnded(attempt) ? find(situation) : end("removed", STATUS.canceled);
  }
  if (attempt.failed !== undefined) return end("refused", STATUS.failed);
  if (attempt.status !== STATUS.routing) return { do: "updateStatus", status: STATUS.routing };
  if (reference !== undefined) return follow(reference, situation);
  const name = situation.steps.find((step) => !taskState.stepsDone.includes(step));
  // Steps that were added to the group after a submit are not made up for.
  if (name !== undefined && !attempt.begun && taskState.returns === 0) return { do: "step", name };
  if (situation.now < situation.submitAt) return { do: "wait", for: "time", until: situation.submitAt };
  return situation.mustFind ? find(situation) : { do: "submit" };
}

function find({ now, findAt }: Situation): Action {
  return now < findAt ? { do: "wait", for: "time", until: findAt } : { do: "find" };
}

/** The router holds the ticket. Without a reference, it reported before a submit that never came back. */
function follow(reference: string | undefined, situation: Situation): Action {
  if (reference === undefined) return situation.mustFind ? find(situation) : { do: "wait", for: "agent" };
  if (!situation.routerKnows) return { do: "resume", reference };
  return { do: "wait", for: "agent", until: situation.now < situation.cancelAt ? situation.cancelAt : undefined };
}

/**
 * Whether Siebel's status ends the task unrouted. A final status that we may have set ourselves does not: the task
 * goes on, and sets it again if it must. `afterOurRemoval`: the task before this one ended at 03.
 */
export function isSettledBy(taskState: TaskState, status: string, afterOurRemoval: boolean): boolean {
  if (taskState.bare && taskState.asked === undefined) return status !== STATUS.new && status !== STATUS.routing;
  if (status === STATUS.routed) return !taskState.mayShowRouted;
  if (status === STATUS.canceled) return !taskState.removal && (taskState.everUpdated || !afterOurRemoval);
  return isFinal(status) && taskState.attempt.failed === undefined;
}
