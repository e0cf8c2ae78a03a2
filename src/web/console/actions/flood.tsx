import type { Details, Filter } from "../../../operations/api-types.ts";
import { get } from "../../shared/api.ts";
import { usePoll } from "../../shared/hooks.ts";
import { eventsAddress, queryOf } from "../address.ts";
import { ActionButton } from "./actions.tsx";
import { bulkPlan } from "./bulk-actions.tsx";

/** The status names no customer, so the sender is looked up from one of the flood's tasks. */
export function FloodButtons({ task }: { task: string }) {
  const { data } = usePoll((signal) => get<Details>(`api/event${queryOf({ id: task })}`, signal), {
    everyMs: 5000,
    until: (latest) => latest.data !== undefined,
  });
  const { group, fields } = data?.events[0] ?? {};
  const sender = fields?.Sender;
  if (typeof sender !== "string" || sender === "") return null;
  const filter: Filter = { group, sender: /<([^<>]+)>\s*$/.exec(sender)?.[1] ?? sender };
  return (
    <>
      <a class="button small" href={eventsAddress(filter)}>
        Show events
      </a>
      <ActionButton small action={bulkPlan("release", { filter })}>
        Release
      </ActionButton>
      <ActionButton small destructive action={bulkPlan("cancel", { filter })}>
        Cancel
      </ActionButton>
    </>
  );
}
