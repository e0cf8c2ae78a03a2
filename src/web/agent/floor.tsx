import { numberText } from "../../base/counts.ts";
import type { AgentView, QueueView } from "../../routers/builtin/views.ts";
import { get, hasStatus } from "../shared/api.ts";
import { formatDuration } from "../shared/format.ts";
import { usePoll, type Polled } from "../shared/hooks.ts";
import { useMay } from "../shared/role.ts";

/** A viewer gets no agents. */
export type FloorView = { agents: AgentView[] | undefined; queues: QueueView[] };

async function readFloor(withAgents: boolean, signal: AbortSignal): Promise<FloorView> {
  const [agents, queues] = await Promise.all([
    withAgents ? get<AgentView[]>("api/agents", signal) : undefined,
    get<QueueView[]>("api/queues", signal),
  ]);
  return { agents, queues };
}

export const isOtherRouter = ({ error }: Polled<FloorView>): boolean => hasStatus(error, 404);

/** The built-in router's agents and queues. They are read at once when `revision` changes. */
export function useFloor(revision?: unknown): Polled<FloorView> {
  const withAgents = useMay("GET /api/agents");
  return usePoll((signal) => readFloor(withAgents, signal), { everyMs: 2000, until: isOtherRouter }, [revision]);
}

export function QueueTable({ queues }: { queues: QueueView[] }) {
  return (
    <table aria-label="Queues">
      <thead>
        <tr>
          <th>Queue</th>
          {["Waiting", "Longest wait", "With agents", "Ready agents"].map((heading) => (
            <th key={heading} class="number">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {queues.map(({ name, waiting, waitingForSiebel, oldestMs, offered, accepted, readyAgents }) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td class="number">
              {waitingForSiebel && <span class="badge warning">{numberText(waitingForSiebel)} for Siebel</span>}{" "}
              {numberText(waiting)}
            </td>
            <td class="number">{oldestMs === undefined ? "–" : formatDuration(oldestMs)}</td>
            <td class="number">{numberText(offered + accepted)}</td>
            <td class="number">
              {waiting > 0 && readyAgents === 0 ? <span class="badge warning">None</span> : readyAgents}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
