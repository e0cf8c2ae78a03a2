import { Fragment } from "preact";
import type { TaskView } from "../../routers/builtin/views.ts";
import { formatDuration, formatSubject, formatTime } from "../shared/format.ts";
import { useSince } from "../shared/hooks.ts";

const RETURNS: Record<string, string> = {
  REJECT: "Rejected by",
  RONA: "Missed by",
  REROUTE: "Transferred by",
  PARK: "Parked by",
};

export function TaskHeading({ view, withSender }: { view: TaskView; withSender?: boolean }) {
  const { task, sender, subject, queue, returns } = view;
  const last = returns.at(-1);
  return (
    <>
      <p class="row labels">
        <span class="badge accent">{queue}</span>
        <span class="badge">{task.ChannelType}</span>
        {last && (
          <span class="badge warning">
            {RETURNS[last.reason] ?? "Returned by"} <bdi>{last.by ?? last.name ?? last.agentId}</bdi>
          </span>
        )}
        {withSender && (
          <span class="muted sender" dir="auto">
            {sender}
          </span>
        )}
      </p>
      <h3 dir="auto">{formatSubject(subject)}</h3>
    </>
  );
}

export function TaskFields({ view: { task, sender, recipient, ageMs, dueAt }, at }: { view: TaskView; at: number }) {
  const age = formatDuration(ageMs + useSince(at));
  const rows = [
    ["From", sender],
    ["To", recipient],
    ["Activity", task.MediaURL],
    ["Arrived", `${age} ago`],
    ["Due", dueAt && formatTime(dueAt)],
    ...[1, 2, 3, 4, 5].map((n) => [task[`Key${n}`], task[`Value${n}`]]),
  ].filter(([label, value]) => label && value);
  return (
    <dl>
      {rows.map(([label, value], index) => (
        <Fragment key={index}>
          <dt>{label}</dt>
          <dd>
            <bdi>{value}</bdi>
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

const RELATED = { waiting: "waiting", offered: "offered to", accepted: "with", done: "done by" };

/** Below the buttons, which stay in place when the list changes. */
export function RelatedTasks({ view: { related = [], moreRelated = 0 } }: { view: TaskView }) {
  if (related.length === 0) return null;
  return (
    <section class="related small" aria-label="From the same customer">
      <strong>From the same customer</strong>
      {related.map(({ mediaUrl, subject, state, agentId = "", ageMs }) => (
        <p key={mediaUrl}>
          <bdi>{formatSubject(subject)}</bdi>
          <span class="muted">
            {`${RELATED[state]} ${agentId}`.trim()}, {formatDuration(ageMs)} ago
          </span>
        </p>
      ))}
      {moreRelated > 0 && <p class="muted">and {moreRelated} more</p>}
    </section>
  );
}
