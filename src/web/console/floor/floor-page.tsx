import { numberText } from "../../../base/counts.ts";
import type { SpoolStatus } from "../../../operations/api-types.ts";
import type { TeamReport } from "../../../reports/shapes.ts";
import type { AgentOnFloor } from "../../../routers/builtin/views.ts";
import { AgentState, floorProblem, QueueTable, useFloor } from "../../agent/floor.tsx";
import { get } from "../../shared/api.ts";
import { formatDuration, formatTime } from "../../shared/format.ts";
import { usePoll, useTitle } from "../../shared/hooks.ts";
import { Banner } from "../../shared/parts.tsx";
import { ActionButton, useActions } from "../actions/actions.tsx";
import { eventAddress } from "../address.ts";
import { Panel } from "../overview/panel.tsx";
import { makeNotReady, returnPlan } from "./dialogs.tsx";

/** A report reads every open task. */
const REPORT_EVERY_MS = 30_000;

/** Those who need a look come first. */
const STATES: Record<string, (agent: AgentOnFloor) => boolean> = {
  "Not ready, with tasks": ({ ready, tasks }) => !ready && tasks.length > 0,
  Working: ({ ready, tasks }) => ready && tasks.length > 0,
  Free: ({ ready, tasks }) => ready && tasks.length === 0,
  "Not ready": ({ ready, tasks }) => !ready && tasks.length === 0,
};

function Since({ at, now }: { at: string | undefined; now: number }) {
  if (!at) return null;
  return (
    <time class="muted" dateTime={at} title={formatTime(at)}>
      for {formatDuration(Math.max(0, now - Date.parse(at)))}
    </time>
  );
}

function AgentRow({ agent, now }: { agent: AgentOnFloor; now: number }) {
  const { id, name, ready, since, tasks } = agent;
  return (
    <tr>
      <th scope="row">
        <a href={`agent?id=${encodeURIComponent(id)}`}>{name}</a>
      </th>
      <td>
        <AgentState agent={agent} /> <Since at={since} now={now} />
      </td>
      <td>
        {tasks.map((task) => (
          <p key={task.mediaUrl}>
            <a href={eventAddress(task.mediaUrl)}>
              <bdi>{task.mediaUrl}</bdi>
            </a>{" "}
            <span class="badge state">{task.queue}</span> {task.state === "offered" && "offered "}
            <Since at={task.since} now={now} />
          </p>
        ))}
      </td>
      <td class="number">
        {ready && (
          <ActionButton small label={`Make ${name} not ready`} action={makeNotReady(agent)}>
            Make not ready
          </ActionButton>
        )}{" "}
        {agent.accepted > 0 && (
          <ActionButton small label={`Return the tasks of ${name}`} action={returnPlan(agent)}>
            Return tasks
          </ActionButton>
        )}
      </td>
    </tr>
  );
}

export function FloorPage({ status }: { status: SpoolStatus }) {
  const floor = useFloor(useActions().revision);
  const today = usePoll((signal) => get<TeamReport>("api/report?by=queue", signal), { everyMs: REPORT_EVERY_MS });
  const { agents = [], queues } = floor.data ?? {};
  const problem = floorProblem(floor);
  useTitle("Floor");
  return (
    <>
      <h1>Floor</h1>
      {problem && <Banner tone="warning">{problem}</Banner>}
      {queues && (
        <Panel title="Queues">
          <QueueTable queues={queues} today={today.data?.rows ?? []} />
        </Panel>
      )}
      {queues && agents.length === 0 && <p class="empty">There are no agents yet. Add them on the Agents page.</p>}
      {Object.entries(STATES).map(([title, isIn]) => {
        const those = agents.filter(isIn);
        return (
          those.length > 0 && (
            <Panel key={title} title={title} aside={<span class="badge">{numberText(those.length)}</span>}>
              <table class="floor" aria-label={title}>
                <tbody>
                  {those.map((agent) => (
                    <AgentRow key={agent.id} agent={agent} now={Date.parse(status.at)} />
                  ))}
                </tbody>
              </table>
            </Panel>
          )
        );
      })}
    </>
  );
}
