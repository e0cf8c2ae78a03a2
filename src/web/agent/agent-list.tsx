import type { AgentView } from "../../routers/builtin/views.ts";
import { sentence } from "../shared/format.ts";
import { useTitle } from "../shared/hooks.ts";
import { Banner } from "../shared/parts.tsx";
import { isOtherRouter, QueueTable, useFloor } from "./floor.tsx";

function State({ agent: { ready, reason } }: { agent: AgentView }) {
  if (ready) return <span class="badge good">Ready</span>;
  if (reason === "removed") return <span class="badge danger">Not in the config</span>;
  if (!reason) return <span class="badge">Not ready</span>;
  return <span class="badge warning">{reason === "no-answer" ? "Missed an offer" : "Closed the page"}</span>;
}

export function AgentList() {
  const floor = useFloor();
  const { agents, queues } = floor.data ?? {};
  const problem = isOtherRouter(floor)
    ? "This page is for the built-in router, and another is in use."
    : floor.error !== undefined && sentence(floor.error);
  useTitle("Agents");

  return (
    <>
      <div>
        <h1>Agents</h1>
        <p class="muted">Choose an agent to work at their desk.</p>
      </div>
      {problem && <Banner tone="warning">{problem}</Banner>}
      {agents?.length === 0 && (
        <p class="empty">
          There are no agents yet. List them under <code>router.agents</code> in the config.
        </p>
      )}
      {agents && agents.length > 0 && (
        <div class="card table">
          <table>
            <thead>
              <tr>
                {["Agent", "State", "Skills", "Offers", "In progress"].map((heading) => (
                  <th key={heading}>{heading}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {agents.map((agent) => (
                <tr key={agent.id}>
                  <td>
                    <a href={`agent?id=${encodeURIComponent(agent.id)}`}>{agent.name}</a>
                  </td>
                  <td>
                    <State agent={agent} />
                  </td>
                  <td>{agent.skills.join(", ")}</td>
                  <td>{agent.offered}</td>
                  <td>{agent.accepted}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {queues && (
        <div class="card table">
          <QueueTable queues={queues} />
        </div>
      )}
    </>
  );
}
