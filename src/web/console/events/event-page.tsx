import { Fragment } from "preact";
import type { Details, EventDetail, Moment, SpoolStatus } from "../../../operations/api-types.ts";
import { dueNote, statusText } from "../../../operations/words.ts";
import { get, hasStatus } from "../../shared/api.ts";
import { formatDuration, formatTime, sentence } from "../../shared/format.ts";
import { usePoll, useTitle } from "../../shared/hooks.ts";
import { Banner, Remedy, withoutCommand } from "../../shared/parts.tsx";
import { useActions } from "../actions/actions.tsx";
import { BulkButtons } from "../actions/bulk-actions.tsx";
import { TasksInDoubt } from "../actions/cisco.tsx";
import { eventAddress, eventsAddress, queryOf } from "../address.ts";
import { TaskButtons } from "../floor/dialogs.tsx";
import { StateBadge } from "../states.tsx";
import { subjectOf } from "./event-table.tsx";

const EVERY_MS = 2000;
/** Requeue does for one event what flush does for all. */
const HAS_BUTTON = /evtspool (requeue|release|flush) /;
const TONES: Record<string, string> = {
  error: "danger",
  strike: "danger",
  removal: "warning",
  held: "warning",
  finished: "good",
};

const lookUp = (id: string, signal: AbortSignal) => get<Details>(`api/event${queryOf({ id })}`, signal);

function Pairs({ pairs }: { pairs: [string, unknown][] }) {
  const given = pairs.filter(([, value]) => value !== undefined && value !== "");
  return (
    <dl class="pairs">
      {given.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{typeof value === "string" ? <bdi>{value}</bdi> : <code>{JSON.stringify(value, undefined, 2)}</code>}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

function Timeline({ moments }: { moments: Moment[] }) {
  return (
    <ol class="timeline">
      {moments.map(({ at, fact, text }, index) => (
        <li key={index}>
          <i class={TONES[fact] ?? "accent"} />
          <p>{text}</p>
          <time class="small muted" dateTime={at} title={at}>
            {at && formatTime(at)}
          </time>
        </li>
      ))}
    </ol>
  );
}

function ImportedTasks({ name, count, keys }: { name: string } & NonNullable<EventDetail["imported"]>) {
  return (
    <section class="card stack" aria-label="Its tasks">
      <h3>Its tasks</h3>
      <ul class="imported">
        {keys.map((key) => (
          <li key={key}>
            <a href={eventAddress(key)}>
              <bdi>{key}</bdi>
            </a>
          </li>
        ))}
      </ul>
      {count > keys.length && (
        <p class="muted">
          These are the first {keys.length} of {count}.{" "}
          <a href={eventsAddress({ text: `${name}.evt`, kind: "task", history: true })}>List the file's tasks</a>
        </p>
      )}
    </section>
  );
}

function nextTryText(at: string, now: number): string {
  const left = Date.parse(at) - now;
  return left < 1000 ? "due now" : `in ${formatDuration(left)}, on ${formatTime(at)}`;
}

/** It follows the event by its id, which unlike a key needs no search of the history. */
function EventView({ first, status }: { first: EventDetail; status: SpoolStatus }) {
  const now = Date.parse(status.at);
  const { revision } = useActions();
  const read = async (signal: AbortSignal) =>
    first.state === "done" ? first : (await lookUp(first.id, signal)).events[0];
  const { data: event = first, error } = usePoll(
    read,
    { everyMs: EVERY_MS, until: ({ data }) => data?.state === "done" },
    [revision],
  );
  const { state, siebelStatus, nextTry, finished, received } = event;
  const isBuiltin =
    usePoll((signal) => get("api/queues", signal), {
      everyMs: EVERY_MS,
      until: ({ error: failure }) => !hasStatus(failure, 0),
    }).data !== undefined;
  const gone = hasStatus(error, 404);
  const remedy = event.remedy && (HAS_BUTTON.test(event.remedy) ? withoutCommand(event.remedy) : event.remedy);
  const took = formatDuration((finished ? Date.parse(finished) : now) - Date.parse(received));
  return (
    <article class="stack">
      {gone && <Banner tone="warning">Its file has been deleted. This is how it last stood.</Banner>}
      <section class="card stack" aria-label="Where it is">
        <div class="heading">
          <h2 class="subject" dir="auto">
            {subjectOf(event)}
          </h2>
          {state !== "done" && !gone && (
            <div class="row">
              {isBuiltin && state === "waiting" && (
                <TaskButtons task={event.key} priority={event.priority} waits={event.agentId === undefined} />
              )}
              <BulkButtons target={{ events: [event] }} />
            </div>
          )}
        </div>
        <div class="why">
          <p aria-live="polite">
            <StateBadge state={state} /> <strong>{event.why}</strong>
          </p>
          {remedy && (
            <p class="muted">
              <Remedy text={remedy} />
            </p>
          )}
          {state === "waiting" && <TasksInDoubt status={status} mediaUrl={event.key} />}
        </div>
        <Pairs
          pairs={[
            ["Last error", event.error],
            ["Next try", nextTry && nextTryText(nextTry, now)],
            ["Agent", event.agentId],
            ["In Siebel", siebelStatus && statusText(siebelStatus)],
            ["Group", event.group],
            ["Received", `${formatTime(received)}${finished ? "" : `, ${took} ago`}`],
            ["Due", event.dueAt && formatTime(event.dueAt) + dueNote(event, now)],
            ["Priority", event.priority?.toString()],
            ["Finished", finished && `${formatTime(finished)}, after ${took}`],
            event.file ? ["File", event.file] : ["Event id", event.id],
          ]}
        />
      </section>
      <div class="halves side-by-side">
        <section class="card stack" aria-label="Timeline">
          <h3>Timeline</h3>
          <Timeline moments={event.timeline} />
        </section>
        {event.imported && <ImportedTasks name={event.key} {...event.imported} />}
        {Object.keys(event.fields).length > 0 && (
          <section class="card stack" aria-label="Fields">
            <h3>Fields</h3>
            <Pairs pairs={Object.entries(event.fields)} />
          </section>
        )}
      </div>
    </article>
  );
}

/** `name` is an event's id, or a MediaURL, which may stand for several events. */
export function EventPage({ name, status }: { name: string; status: SpoolStatus }) {
  const { reachable } = useActions();
  const { data, error } = usePoll((signal) => lookUp(name, signal), {
    everyMs: EVERY_MS,
    until: (latest) => !hasStatus(latest.error, 0),
  });
  const key = data?.events[0]?.key ?? name;
  useTitle(key);
  return (
    <>
      <div class="heading">
        <h1 class="subject">{key}</h1>
        {key !== name && <a href={eventAddress(key)}>Every event with this key</a>}
      </div>
      {data?.events.map((event) => (
        <EventView key={event.id + event.finished} first={event} status={status} />
      ))}
      {!data && error === undefined && <p class="muted">Loading…</p>}
      {!data && error !== undefined && reachable && (
        <p class="empty">
          {sentence(error)} <a href={eventsAddress({ text: name, history: true })}>Search for it as text</a>
        </p>
      )}
    </>
  );
}
