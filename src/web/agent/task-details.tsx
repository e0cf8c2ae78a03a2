import { Fragment } from "preact";
import type { TaskView } from "../../routers/builtin/views.ts";
import { formatDuration } from "../shared/format.ts";
import { useSince } from "../shared/hooks.ts";

const RETURNS: Record<string, string> = { REJECT: "Rejected by", RONA: "Missed by", REROUTE: "Transferred by" };

export function TaskDetails({ view, at }: { view: TaskView; at: number }) {
  const { task, sender, recipient, subject, queue, ageMs, returns } = view;
  const age = formatDuration(ageMs + useSince(at));
  const last = returns.at(-1);
  const rows = [
    ["From", sender],
    ["To", recipient],
    ["Activity", task.MediaURL],
    ["Arrived", `${age} ago`],
    ...[1, 2, 3, 4, 5].map((n) => [task[`Key${n}`], task[`Value${n}`]]),
  ].filter(([label, value]) => label && value);
  return (
    <>
      <p class="row">
        <span class="badge accent">{queue}</span>
        <span class="badge">{task.ChannelType}</span>
        {last && (
          <span class="badge warning">
            {RETURNS[last.reason] ?? "Returned by"} {last.agentId}
          </span>
        )}
      </p>
      <h3 dir="auto">{subject.trim() || "(no subject)"}</h3>
      <dl>
        {rows.map(([label, value], index) => (
          <Fragment key={index}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
      </dl>
    </>
  );
}
