import { BadInput } from "../base/errors.ts";
import { TASK } from "../spool/names.ts";
import { STATES, type State } from "../spool/states.ts";
import type { Action, Filter } from "./api-types.ts";

/** What a filter that names no state takes. A hold is someone's decision, so only naming it requeues it. */
export const USUAL_STATES: Record<Action, State[]> = {
  requeue: ["crash", "failed", "error", "paused"],
  hold: STATES.filter((state) => state !== "hold"),
  release: ["hold"],
  cancel: [...STATES],
};

export function filterFor(action: Action, filter: Filter): Filter {
  if (filter.state?.includes("done")) throw new BadInput("Events that are done cannot be changed.");
  return { ...filter, state: filter.state ?? USUAL_STATES[action], kind: filter.kind ?? usualKind(action) };
}

const usualKind = (action: Action) => (action === "cancel" ? TASK : undefined);
