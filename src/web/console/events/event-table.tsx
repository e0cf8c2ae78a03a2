import type { EventSummary } from "../../../operations/api-types.ts";
import { reasonOf } from "../../../operations/words.ts";
import { formatDuration, formatTime } from "../../shared/format.ts";
import { eventAddress } from "../address.ts";
import { StateBadge } from "../states.tsx";
import { isInSpool, type Row } from "./search.ts";

export const subjectOf = ({ subject, kind }: EventSummary): string =>
  subject?.trim() || (kind === "task" ? "(no subject)" : `(${kind})`);

function Standing({ event }: { event: Row }) {
  const text = event.gone ? "It has left the spool." : reasonOf(event);
  return (
    <>
      {event.gone ? <span class="badge state">Gone</span> : <StateBadge state={event.state} />}
      <p class="clipped small muted" title={text}>
        {text}
      </p>
    </>
  );
}

type EventTableProps = { events: Row[]; selected: Row[]; onSelect: (ids: Set<string>) => void };

export function EventTable({ events, selected, onSelect }: EventTableProps) {
  const open = events.filter(isInSpool);
  const select = (chosen: EventSummary[]) => onSelect(new Set(chosen.map(({ id }) => id)));
  const all = open.length > 0 && selected.length === open.length;
  return (
    <table class="events">
      <thead>
        <tr>
          <th class="tick">
            <input
              type="checkbox"
              aria-label="Select all on this page"
              checked={all}
              indeterminate={!all && selected.length > 0}
              disabled={open.length === 0}
              onChange={() => select(all ? [] : open)}
            />
          </th>
          <th class="key">Event and group</th>
          <th>Subject and sender</th>
          <th class="standing">State</th>
          <th class="number age">Age</th>
        </tr>
      </thead>
      <tbody>
        {events.map((event) => {
          const { id, key, group, sender, received, ageMs, finished } = event;
          const ticked = selected.includes(event);
          return (
            <tr key={id + finished} class={ticked ? "ticked" : undefined}>
              <td class="tick">
                {isInSpool(event) && (
                  <input
                    type="checkbox"
                    aria-label={`Select ${key}`}
                    checked={ticked}
                    onChange={() => select(ticked ? selected.filter((each) => each !== event) : [...selected, event])}
                  />
                )}
              </td>
              <td>
                <a class="clipped" href={eventAddress(id)} title={key}>
                  {key}
                </a>
                <p class="clipped small muted">{group}</p>
              </td>
              <td>
                <p class="clipped" dir="auto" title={event.subject}>
                  {subjectOf(event)}
                </p>
                <p class="clipped small muted" dir="auto">
                  {sender}
                </p>
              </td>
              <td>
                <Standing event={event} />
              </td>
              <td class="number age" title={`Received ${formatTime(received)}`}>
                {formatDuration(ageMs)}
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
