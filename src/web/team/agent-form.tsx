import type { AgentBody, AgentView } from "../../routers/builtin/views.ts";
import { capacityIn, capacityText, itemsOf } from "../../routers/builtin/words.ts";
import { agentPath, api } from "../shared/api.ts";
import { FormDialog, ReasonField, type FormText } from "../shared/form-dialog.tsx";

type AgentFormProps = { agent?: AgentView | undefined; takenIds: string[]; onClose: () => void };

/** Without an agent, it adds one. */
export function AgentForm({ agent, takenIds, onClose }: AgentFormProps) {
  async function send(text: FormText) {
    const id = agent?.id ?? text("id").trim();
    if (!agent && takenIds.some((each) => each.toLowerCase() === id.toLowerCase()))
      throw new Error(`there is an agent ${id} already`);
    const body = {
      name: text("name"),
      skills: itemsOf(text("skills")),
      capacity: capacityIn(text("capacity").trim()) as AgentBody["capacity"],
      password: text("password") || undefined,
    } satisfies AgentBody;
    await api("PUT", agentPath(id), { ...body, reason: text("reason") });
  }
  return (
    <FormDialog
      title={agent ? `Change ${agent.id}` : "Add an agent"}
      confirm={agent ? "Save" : "Add"}
      send={send}
      onClose={onClose}
    >
      {!agent && (
        <label class="field">
          Id: their Siebel login
          <input required name="id" pattern=".*[^\s.].*" maxLength={100} autocomplete="off" />
        </label>
      )}
      <label class="field">
        Name
        <input
          name="name"
          maxLength={200}
          autocomplete="off"
          defaultValue={agent?.name === agent?.id ? "" : agent?.name}
        />
      </label>
      <label class="field">
        Skills, with commas between them
        <input name="skills" autocomplete="off" defaultValue={agent?.skills.join(", ")} />
      </label>
      <label class="field">
        Capacity: tasks at a time, such as 2, or Email - Inbound: 3; *: 1
        <input required name="capacity" autocomplete="off" defaultValue={agent ? capacityText(agent.capacity) : "1"} />
      </label>
      <label class="field">
        {agent ? "New password (optional)" : "Password, unless they use single sign-on"}
        <input name="password" type="password" minLength={12} autocomplete="new-password" />
      </label>
      <ReasonField />
    </FormDialog>
  );
}

export function RemoveAgent({ agent, onClose }: { agent: AgentView; onClose: () => void }) {
  const send = (text: FormText) => api("DELETE", agentPath(agent.id), { reason: text("reason") });
  return (
    <FormDialog title={`Remove ${agent.name}?`} confirm="Remove" destructive send={send} onClose={onClose}>
      <p>
        They are signed out, and their offers go back to the queues.
        {agent.accepted > 0 && " What they have accepted stays at their desk until you transfer it or mark it done."}
      </p>
      <ReasonField />
    </FormDialog>
  );
}
