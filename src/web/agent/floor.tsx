import { numberText } from "../../base/counts.ts";
import { shareText } from "../../reports/columns.ts";
import type { ReportRow } from "../../reports/shapes.ts";
import type { AgentOnFloor, AgentView, QueueView } from "../../routers/builtin/views.ts";
import { get, hasStatus } from "../shared/api.ts";
import { formatDuration, sentence } from "../shared/format.ts";
import { usePoll, type Polled } from "../shared/hooks.ts";
import { useMay } from "../shared/role.ts";

/** A viewer gets no agents. */
export type FloorView = { agents: AgentOnFloor[] | undefined; queues: QueueView[] };

async function readFloor(withAgents: boolean, signal: AbortSignal): Promise<FloorView> {
  const [agents, queues] = await Promise.all([
    withAgents ? get<AgentOnFloor[]>("api/agents", signal) : undefined,
    get<QueueView[]>("api/queues", signal),
  ]);
  return { agents, queues };
}

export const isOtherRouter = ({ error }: Polled<FloorView>): boolean => hasStatus(error, 404);

export const floorProblem = (floor: Polled<FloorView>): string | false =>
  isOtherRouter(floor)
    ? "This page is for the built-in router, and another is in use."
    : floor.error !== undefined && sentence(floor.error);

/** The built-in router's agents and queues. They are read at once when `revision` changes. */
export function useFloor(revision?: unknown): Polled<FloorView> {
  const withAgents = useMay("GET /api/agents");
  return usePoll((signal) => readFloor(withAgents, signal), { everyMs: 2000, until: isOtherRouter }, [revision]);
}

const MADE_NOT_READY = {
  "no-answer": "Missed an offer",
  "page-closed": "Closed the page",
  "held-too-long": "Held a task too long",
};

export function AgentState({ agent: { ready, reason, note } }: { agent: AgentView }) {
  if (ready) return <span class="badge state good">Ready</span>;
  if (reason === "removed") return <span class="badge state danger">Removed</span>;
  if (reason) return <span class="badge state warning">{MADE_NOT_READY[reason]}</span>;
  return <bdi class="badge">{note ? `Not ready: ${note}` : "Not ready"}</bdi>;
}

/** `today` is the day's report by queue. */
export function QueueTable({ queues, today }: { queues: QueueView[]; today?: ReportRow[] }) {
  const levelOf = (queue: string) => {
    const level = today?.find(({ name }) => name === queue)?.serviceLevel;
    return level === undefined ? "–" : shareText(level);
  };
  const headings = ["Waiting", "Longest wait", "With agents", "Ready agents"];
  if (today) headings.push("Overdue", "Parked", "In time today");
  return (
    <table aria-label="Queues">
      <thead>
        <tr>
          <th>Queue</th>
          {headings.map((heading) => (
            <th key={heading} class="number">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {queues.map(
          ({ name, waiting, waitingForSiebel, oldestMs, offered, accepted, readyAgents, overdue, parked = 0 }) => (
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
              {today && (
                <>
                  <td class="number">{overdue > 0 ? <span class="badge danger">{numberText(overdue)}</span> : 0}</td>
                  <td class="number">{numberText(parked)}</td>
                  <td class="number">{levelOf(name)}</td>
                </>
              )}
            </tr>
          ),
        )}
      </tbody>
    </table>
  );
}
