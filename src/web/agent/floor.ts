import type { AgentView, QueueView } from "../../routers/builtin/views.ts";
import { get, hasStatus } from "../shared/api.ts";
import { usePoll, type Polled } from "../shared/hooks.ts";

export type Floor = { agents: AgentView[]; queues: QueueView[] };

async function readFloor(signal: AbortSignal): Promise<Floor> {
  const [agents, queues] = await Promise.all([
    get<AgentView[]>("api/agents", signal),
    get<QueueView[]>("api/queues", signal),
  ]);
  return { agents, queues };
}

export const isOtherRouter = ({ error }: Polled<Floor>): boolean => hasStatus(error, 404);

/** The built-in router's agents and queues. */
export const useFloor = (): Polled<Floor> => usePoll(readFloor, { everyMs: 2000, until: isOtherRouter });
