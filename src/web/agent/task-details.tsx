import { Fragment } from "preact";
import type { TaskView } from "../../routers/builtin/views.ts";
import { formatDuration } from "../shared/format.ts";
import { useSince } from "../shared/hooks.ts";

const RETURNS: Record<string, string> = { REJECT: "Rejected by", RONA: "Missed by", REROUTE: "Transferred by" };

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
      <h3 dir="auto">{subject.trim() || "(no subject)"}</h3>
    </>
  );
}

export function TaskFields({ view: { task, sender, recipient, ageMs }, at }: { view: TaskView; at: number }) {
  const age = formatDuration(ageMs + useSince(at));
  const rows = [
    ["From", sender],
    ["To", recipient],
    ["Activity", task.MediaURL],
    ["Arrived", `${age} ago`],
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
