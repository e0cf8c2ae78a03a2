import { useState } from "preact/hooks";
import type { AgentView } from "../../routers/builtin/views.ts";
import { capacityText } from "../../routers/builtin/words.ts";
import { useTitle } from "../shared/hooks.ts";
import { Banner, Button } from "../shared/parts.tsx";
import { AgentForm, RemoveAgent } from "../team/agent-form.tsx";
import { ImportTeam } from "../team/import.tsx";
import { AgentState, floorProblem, QueueTable, useFloor } from "./floor.tsx";

export function AgentList() {
  const [dialog, setDialog] = useState<{ for: "import" | "form" | "removal"; agent?: AgentView }>();
  const onClose = () => setDialog(undefined);
  const floor = useFloor(dialog);
  const { agents, queues } = floor.data ?? {};
  const problem = floorProblem(floor);
  useTitle("Agents");

  return (
    <>
      <div class="heading">
        <div>
          <h1>Agents</h1>
          <p class="muted">Choose an agent to work at their desk.</p>
        </div>
        {agents && (
          <div class="row">
            <Button onPress={() => setDialog({ for: "import" })}>Import a team</Button>
            <Button primary onPress={() => setDialog({ for: "form" })}>
              Add an agent
            </Button>
          </div>
        )}
      </div>
      {dialog?.for === "import" && <ImportTeam onClose={onClose} />}
      {dialog?.for === "form" && (
        <AgentForm
          agent={dialog.agent}
          takenIds={agents?.flatMap(({ id, reason }) => (reason === "removed" ? [] : id)) ?? []}
          onClose={onClose}
        />
      )}
      {dialog?.for === "removal" && dialog.agent && <RemoveAgent agent={dialog.agent} onClose={onClose} />}
      {problem && <Banner tone="warning">{problem}</Banner>}
      {agents?.length === 0 && (
        <p class="empty">
          There are no agents yet. Add or import them here, or list them under <code>router.agents</code> in the config.
        </p>
      )}
      {agents && agents.length > 0 && (
        <div class="card table">
          <table>
            <thead>
              <tr>
                {["Agent", "State", "Skills", "Capacity", "Offers", "In progress"].map((heading) => (
                  <th key={heading}>{heading}</th>
                ))}
                <td />
              </tr>
            </thead>
            <tbody>
              {agents.map((agent) => (
                <tr key={agent.id}>
                  <td>
                    <a href={`agent?id=${encodeURIComponent(agent.id)}`}>{agent.name}</a>
                  </td>
                  <td>
                    <AgentState agent={agent} />
                  </td>
                  <td>{agent.skills.join(", ")}</td>
                  <td>{capacityText(agent.capacity)}</td>
                  <td>{agent.offered}</td>
                  <td>{agent.accepted}</td>
                  <td class="number">
                    {agent.inConfig && <span class="small muted">In the config</span>}
                    {!agent.inConfig && agent.reason !== "removed" && (
                      <>
                        <Button small label={`Change ${agent.id}`} onPress={() => setDialog({ for: "form", agent })}>
                          Change
                        </Button>{" "}
                        <Button
                          small
                          destructive
                          label={`Remove ${agent.id}`}
                          onPress={() => setDialog({ for: "removal", agent })}
                        >
                          Remove
                        </Button>
                      </>
                    )}
                  </td>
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
