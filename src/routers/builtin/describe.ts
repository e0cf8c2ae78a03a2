import { readable } from "../../task/mail-text.ts";
import { fillActivityUrl } from "./activity-url.ts";
import type { Agent } from "./agent.ts";
import { returnsOf, taskOf, type HeldTicket } from "./held-ticket.ts";
import type { Floor } from "./floor.ts";
import type { AgentView, Desk, QueueView, TaskView } from "./views.ts";

const isOffered = ({ state }: HeldTicket) => state === "offered" || state === "accepting";
const isAccepted = ({ state }: HeldTicket) => state === "accepted";

export function describeAgent({ id, settings, ready, missedOffer, work }: Agent): AgentView {
  const noAnswer = missedOffer ? "no-answer" : undefined;
  return {
    id,
    name: settings?.name ?? id,
    ready,
    reason: settings ? noAnswer : "removed",
    skills: settings?.skills ?? [],
    capacity: settings?.capacity ?? {},
    offered: [...work].filter(isOffered).length,
    accepted: [...work].filter(isAccepted).length,
  };
}

function describeTask(held: HeldTicket, template: string | undefined, now: number): TaskView {
  const { ticket, offer } = held;
  const task = taskOf(held);
  const countdown = offer && { expiresInMs: Math.max(0, Math.round(offer.endsAt - now)), offerMs: offer.ms };
  return {
    ticketId: ticket.id,
    ...(isAccepted(held) ? { state: "accepted" } : { state: "offered", ...countdown }),
    queue: held.queue.name,
    ageMs: Math.round(now - held.receivedAt),
    returns: returnsOf(ticket).map(({ agentId, reason }) => ({ agentId, reason })),
    activityUrl: template && fillActivityUrl(template, task),
    sender: readable(task.Sender),
    recipient: readable(task.Destination),
    subject: readable(task.Subject),
    task,
  };
}

export function describeDesk(agent: Agent, { settings, queues }: Floor, now: number): Desk {
  const shown = [...agent.work].filter(({ state }) => state !== "leaving");
  return {
    agent: describeAgent(agent),
    tasks: shown.map((held) => describeTask(held, settings.activityUrl, now)),
    queues: queues.all().map(({ name }) => name),
  };
}

export function describeQueues({ queues, backlog, roster }: Floor, now: number): QueueView[] {
  const views = new Map<string, QueueView>();
  const agents = roster.all();
  for (const { name, skills, priority } of queues.all()) {
    const readyAgents = agents.filter((agent) => agent.ready && agent.hasSkills([skills])).length;
    views.set(name, { name, skills, priority, waiting: 0, offered: 0, accepted: 0, readyAgents });
  }
  for (const { audience, tickets } of backlog.buckets()) {
    const view = views.get(audience.stage.queue);
    if (!view) continue;
    view.waiting += tickets.size();
    view.oldestMs = Math.max(view.oldestMs ?? 0, Math.round(now - (tickets.front()?.receivedAt ?? now)));
  }
  for (const held of agents.flatMap(({ work }) => [...work])) {
    const view = views.get(held.queue.name);
    if (view && isOffered(held)) view.offered++;
    if (view && isAccepted(held)) view.accepted++;
  }
  return [...views.values()];
}
