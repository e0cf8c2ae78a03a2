import type { Filter, SpoolStatus } from "../../../operations/api-types.ts";
import { STATES } from "../states.tsx";

/** The filter's parts that are plain text, with their labels. */
export const TEXT_PARTS = {
  text: "Search",
  group: "Group",
  sender: "Sender",
  subject: "Subject",
  error: "Error text",
  olderThan: "Older than",
  newerThan: "Newer than",
  kind: "Kind",
} as const satisfies Record<Exclude<keyof Filter, "state">, string>;
export type TextPart = keyof typeof TEXT_PARTS;
const NAMES = Object.keys(TEXT_PARTS) as TextPart[];

/** An unknown state is kept for the daemon to refuse: dropping it would widen the filter. */
export function readFilter(given: URLSearchParams): Filter {
  const values = (name: string) =>
    given
      .getAll(name)
      .map((text) => text.trim())
      .filter(Boolean);
  const state = values("state").flatMap((each) => each.split(",")) as Required<Filter>["state"];
  const parts = NAMES.flatMap((name) => values(name).map((text) => [name, text]));
  return { ...Object.fromEntries(parts), ...(state.length > 0 && { state }) };
}

export function describeFilter(filter: Filter): string {
  const states = filter.state?.map((state) => STATES[state].label).join(" or ");
  const parts = NAMES.flatMap((name) => (filter[name] ? [`${TEXT_PARTS[name].toLowerCase()} “${filter[name]}”`] : []));
  return [...(states ? [`state ${states}`] : []), ...parts].join(", ") || "none, so the whole spool";
}

/** The part of a filter that an action can take; undefined if it asks for the history alone. */
export function inSpool(filter: Filter): Filter | undefined {
  const state = filter.state?.filter((each) => each !== "done");
  return state?.length === 0 ? undefined : { ...filter, state };
}

/** How many events in the spool match, where the status can tell. */
export function countMatches({ group, state, ...rest }: Filter, status: SpoolStatus): number | undefined {
  if (Object.keys(rest).length > 0) return undefined;
  const tally = group ? status.groups.find(({ name }) => name === group) : status;
  if (!tally || !state) return tally?.total ?? 0;
  return [...new Set(state)].reduce((sum, each) => sum + (each === "done" ? 0 : tally.states[each]), 0);
}
