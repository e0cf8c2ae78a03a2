// Why tasks wait, in words for `status` and `show`.
import { counted } from "../../base/counts.ts";
import type { Problem } from "../../base/notices.ts";
import type { ExplainTicket } from "../managed.ts";
import type { Audience } from "./audience.ts";
import type { Floor } from "./floor.ts";
import type { HeldTicket } from "./held-ticket.ts";
import type { QueueView } from "./views.ts";

export function unservedQueues(queues: QueueView[]): Problem[] {
  const unserved = queues.filter(({ waiting, readyAgents }) => waiting > 0 && readyAgents === 0);
  return unserved.map(({ name, waiting }) => ({
    level: "notice",
    code: "no-agent",
    about: name,
    message: `No agent is ready for the queue ${name}, which has ${counted(waiting, "task")}.`,
    remedy: "Have an agent with its skills go ready, or add one to the team.",
  }));
}

function whyItIsKept({ ticket }: HeldTicket, { only, claim }: Audience): string | undefined {
  if (claim === "parked") return `It is parked for ${only} until ${new Date(ticket.notBefore ?? 0).toISOString()}.`;
  return (
    claim &&
    `It waits for ${only}, ${claim === "named" ? "to whom it was given" : "who has or had this customer's mail"}.`
  );
}

export function explainWaits(queues: QueueView[], { tickets, backlog }: Floor): ExplainTicket {
  const byName = new Map<string | undefined, QueueView>(queues.map((queue) => [queue.name, queue]));

  return (ticketId) => {
    const held = tickets.get(ticketId);
    if (held?.agentId !== undefined) return { why: `It is offered to ${held.agentId}, who has not answered yet.` };
    const audience = held && backlog.audienceOf(held);
    const why = audience && whyItIsKept(held, audience);
    if (why) return { why };
    const queue = byName.get(held?.queue.name);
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
