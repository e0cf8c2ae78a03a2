// Why tasks wait, in words for `status` and `show`.
import { counted } from "../../base/counts.ts";
import type { Problem } from "../../base/notices.ts";
import type { ExplainTicket } from "../managed.ts";
import type { Desk, QueueView } from "./views.ts";

export function unservedQueues(queues: QueueView[]): Problem[] {
  const unserved = queues.filter(({ waiting, readyAgents }) => waiting > 0 && readyAgents === 0);
  return unserved.map(({ name, waiting }) => ({
    level: "notice",
    code: "no-agent",
    about: name,
    message: `No agent is ready for the queue ${name}, which has ${counted(waiting, "task")}.`,
    remedy: "Have an agent with its skills go ready, or add one to router.agents.",
  }));
}

export function explainWaits(
  queues: QueueView[],
  desksWithOffers: Desk[],
  queueOf: (ticketId: string) => string | undefined,
): ExplainTicket {
  const byName = new Map<string | undefined, QueueView>(queues.map((queue) => [queue.name, queue]));
  const holders = new Map(
    desksWithOffers.flatMap(({ agent, tasks }) => tasks.map(({ ticketId }) => [ticketId, agent.id])),
  );

  return (ticketId) => {
    if (holders.has(ticketId)) return { why: `It is offered to ${holders.get(ticketId)}, who has not answered yet.` };
    const queue = byName.get(queueOf(ticketId));
    if (!queue) return undefined;
    const { name, waiting, readyAgents } = queue;
    const place = `It waits in the queue ${name} (${counted(waiting, "task")})`;
    if (readyAgents > 0) return { why: `${place}; ${counted(readyAgents, "agent")} ready, but none free for it yet.` };
    return {
      why: `${place}, and no agent for it is ready.`,
      remedy: "Have an agent with the queue's skills go ready.",
    };
  };
}
