import { readable } from "../../task/mail-text.ts";
import type { HeldUp } from "../router.ts";
import { fillActivityUrl } from "./activity-url.ts";
import type { Agent } from "./agent.ts";
import { returnsOf, taskOf, type HeldTicket } from "./held-ticket.ts";
import type { Floor } from "./floor.ts";
import type { Team } from "./team.ts";
import type { AgentView, Desk, QueueView, TaskView } from "./views.ts";

const isOffered = ({ state }: HeldTicket) => state === "offered" || state === "accepting";
const isAccepted = ({ state }: HeldTicket) => state === "accepted";

export function describeAgent({ id, settings, ready, reason, work }: Agent, team: Team): AgentView {
  return {
    id,
    name: settings?.name ?? id,
    ready,
    reason: settings ? reason : "removed",
    skills: settings?.skills ?? [],
    capacity: settings?.capacity ?? {},
    inConfig: settings !== undefined && !team.keeps(settings),
    offered: [...work].filter(isOffered).length,
    accepted: [...work].filter(isAccepted).length,
  };
}

function describeTask(held: HeldTicket, { settings, roster }: Floor, now: number): TaskView {
  const { ticket, offer, closesAt } = held;
  const left = (until: number) => Math.max(0, Math.round(until - now));
  const task = taskOf(held);
  const countdown = offer && { expiresInMs: left(offer.endsAt), offerMs: offer.ms };
  return {
    ticketId: ticket.id,
    ...(isAccepted(held) ? { state: "accepted" } : { state: "offered", ...countdown }),
    closesInMs: closesAt === undefined ? undefined : left(closesAt),
    doneFailed: held.doneFailed,
    removedBy: ticket.removedBy,
    queue: held.queue.name,
    ageMs: Math.round(now - held.receivedAt),
    returns: returnsOf(ticket).map(({ agentId, reason, by }) => ({
      agentId,
      name: roster.find(agentId)?.settings?.name,
      reason,
      by,
    })),
    activityUrl: settings.activityUrl && fillActivityUrl(settings.activityUrl, task),
    sender: readable(task.Sender),
    recipient: readable(task.Destination),
    subject: readable(task.Subject),
    task,
  };
}

export function describeDesk(agent: Agent, floor: Floor, team: Team, now: number): Desk {
  const shown = [...agent.work].filter(({ state }) => state !== "leaving");
  return {
    agent: describeAgent(agent, team),
    tasks: shown.map((held) => describeTask(held, floor, now)),
    queues: floor.queues.all().map(({ name }) => name),
    ...(agent.departures.length > 0 && { departures: agent.departures }),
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

/** Adds the tasks that wait for Siebel, which the floor does not have. `now` is the time of day. */
export function addHeldUp(views: QueueView[], { queues }: Floor, heldUp: HeldUp, now: number): void {
  const byName = new Map(views.map((view) => [view.name, view]));
  for (const { scriptSelector, groupSelector, receivedAt } of heldUp.tasks()) {
    const view = byName.get(queues.chosenBy(scriptSelector, groupSelector).name) as QueueView;
    view.waiting++;
    view.waitingForSiebel = (view.waitingForSiebel ?? 0) + 1;
    view.oldestMs = Math.max(view.oldestMs ?? 0, now - receivedAt);
  }
}
