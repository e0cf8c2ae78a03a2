// Which events a filter or a bulk action takes. The console's bundle uses this too, so it imports nothing of Node's.
import { BadInput } from "../base/errors.ts";
import { STATES, type State } from "../spool/states.ts";
import type { BulkAction, BulkResult, EventEffect, EventSummary, Filter } from "./api-types.ts";

export const BULK_ACTIONS = ["requeue", "hold", "release", "cancel"] as const;
/** "done" is the history. */
export const STATES_AND_DONE = [...STATES, "done"] as const;
export const LARGEST_PAGE = 10_000;
/** Of the events that a filter or a sync takes, the reply names this many. */
export const MOST_NAMED = 1000;

/** What a filter that names no state takes. A hold is someone's decision, so only naming it requeues it. */
export const USUAL_STATES: Record<BulkAction, State[]> = {
  requeue: ["crash", "failed", "error", "paused"],
  hold: STATES.filter((state) => state !== "hold"),
  release: ["hold"],
  cancel: [...STATES],
};

export function filterFor(action: BulkAction, filter: Filter): Filter {
  if (filter.state?.includes("done")) throw new BadInput("Events that are done cannot be changed.");
  return { ...filter, state: filter.state ?? USUAL_STATES[action], kind: filter.kind ?? usualKind(action) };
}

const usualKind = (action: BulkAction) => (action === "cancel" ? "task" : undefined);

/** Whether a filter that names neither a state nor a kind takes such an event. */
export function usuallyTakes(action: BulkAction, { state, kind }: Pick<EventSummary, "state" | "kind">): boolean {
  return state !== "done" && USUAL_STATES[action].includes(state) && kind === (usualKind(action) ?? kind);
}

export function countEffects(events: EventEffect[]): BulkResult["counts"] {
  const counts = { changed: 0, unchanged: 0, refused: 0, missing: 0 };
  for (const { effect } of events) counts[effect]++;
  return counts;
}
