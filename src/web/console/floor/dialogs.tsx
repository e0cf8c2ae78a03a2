// What a supervisor does to the built-in router's agents and tasks.
import { useState } from "preact/hooks";
import { counted } from "../../../base/counts.ts";
import type { AgentOnFloor, ReturnResult } from "../../../routers/builtin/views.ts";
import { useFloor } from "../../agent/floor.tsx";
import { agentPath, api } from "../../shared/api.ts";
import { FormDialog, ReasonField } from "../../shared/form-dialog.tsx";
import { Button } from "../../shared/parts.tsx";
import { useActions } from "../actions/actions.tsx";
import type { Plan } from "../actions/dialog.tsx";

export const returnPlan = (agent: AgentOnFloor): Plan => ({
  title: `Return the tasks of ${agent.name}?`,
  route: "POST /api/agents/{agent}/return",
  async preview() {
    async function run(reason: string) {
      const { tasks } = await api<ReturnResult>("POST", `${agentPath(agent.id)}/return`, { reason });
      return { text: `${agent.name} is not ready, and ${counted(tasks.length, "task")} went back.` };
    }
    const body = <p>They become not ready. Then each task goes back to its queue, and to 01 in Siebel.</p>;
    return { body, confirm: { label: `Return ${counted(agent.tasks.length, "task")}`, run } };
  },
});

export const makeNotReady = (agent: AgentOnFloor) => async () => {
  await api("PUT", `${agentPath(agent.id)}/ready`, { ready: false });
  return { text: `${agent.name} is not ready.` };
};

type TaskDialogProps = { task: string; onClose: () => void };

/** The dialog shows a refusal itself, and the page says what was done. */
function useDone() {
  const { start } = useActions();
  return (text: string) => start(async () => ({ text }));
}

function Give({ task, onClose }: TaskDialogProps) {
  const done = useDone();
  const agents = useFloor().data?.agents?.filter(({ reason, tasks }) => {
    return reason !== "removed" && !tasks.some(({ mediaUrl, state }) => mediaUrl === task && state === "accepted");
  });
  async function send(text: (name: string) => string) {
    await api("POST", "api/give", { task, agent: text("agent"), reason: text("reason") });
    done(`${task} goes to ${text("agent")} next.`);
  }
  return (
    <FormDialog title={`Give ${task} to an agent`} confirm={agents && "Give"} send={send} onClose={onClose}>
      <label class="field">
        Agent
        <select name="agent" required>
          <option value="">Choose…</option>
          {agents?.map(({ id, name, ready }) => (
            <option key={id} value={id}>
              {ready ? name : `${name} (not ready)`}
            </option>
          ))}
        </select>
      </label>
      <p class="muted">They get it before any other task. If they do not take it in time, anyone in its queue may.</p>
      <ReasonField />
    </FormDialog>
  );
}

function Priority({ task, priority, onClose }: TaskDialogProps & { priority: number | undefined }) {
  const done = useDone();
  async function send(text: (name: string) => string) {
    await api("POST", "api/priority", { task, priority: Number(text("priority")), reason: text("reason") });
    done(`${task} has priority ${text("priority")}.`);
  }
  return (
    <FormDialog title={`Change the priority of ${task}`} confirm="Change" send={send} onClose={onClose}>
      <label class="field">
        Priority
        <input name="priority" type="number" step={1} required defaultValue={priority?.toString()} />
      </label>
      <p class="muted">It takes the place of the queue's. A higher one goes first.</p>
      <ReasonField />
    </FormDialog>
  );
}

/** For a task that the built-in router holds. */
export function TaskButtons({ task, priority, waits }: { task: string; priority?: number; waits: boolean }) {
  const [dialog, setDialog] = useState<"give" | "priority">();
  const onClose = () => setDialog(undefined);
  return (
    <>
      <Button onPress={() => setDialog("give")}>Give to…</Button>
      {waits && <Button onPress={() => setDialog("priority")}>Priority…</Button>}
      {dialog === "give" && <Give task={task} onClose={onClose} />}
      {dialog === "priority" && <Priority task={task} priority={priority} onClose={onClose} />}
    </>
  );
}
