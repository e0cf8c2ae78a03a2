import { isoTime, type Clock } from "../../base/clock.ts";
import { readable } from "../../task/mail-text.ts";
import type { HeldUp } from "../router.ts";
import { fillActivityUrl } from "./activity-url.ts";
import type { Agent } from "./agent.ts";
import { subjectOf } from "./conversations.ts";
import { returnsOf, taskOf, type HeldTicket } from "./held-ticket.ts";
import type { Floor } from "./floor.ts";
import type { Team } from "./team.ts";
import type { AgentOnFloor, AgentView, Desk, QueueView, RelatedTask, TaskView } from "./views.ts";

const isOffered = ({ state }: HeldTicket) => state === "offered" || state === "accepting";
const isAccepted = ({ state }: HeldTicket) => state === "accepted";
const isOnTheClock = (held: HeldTicket) =>
  held.dueAt < Infinity &&
  (held.state === "queued" || isOffered(held)) &&
  !held.ticket.outcomes.some(({ type }) => type === "routed");

const MOST_RELATED = 5;

export function describeAgent({ id, settings, ready, reason, note, since, work }: Agent, team: Team): AgentView {
  return {
    id,
    name: settings?.name ?? id,
    ready,
    reason: settings ? reason : "removed",
    note,
    since: since === undefined ? undefined : isoTime(since),
    skills: settings?.skills ?? [],
    capacity: settings?.capacity ?? {},
    inConfig: settings !== undefined && !team.keeps(settings),
    offered: [...work].filter(isOffered).length,
    accepted: [...work].filter(isAccepted).length,
  };
}

export function describeOnFloor(agent: Agent, team: Team): AgentOnFloor {
  const tasks = [...agent.work]
    .filter(({ state }) => state !== "leaving")
    .map((held) => ({
      mediaUrl: held.ticket.task.MediaURL,
      queue: held.queue.name,
      state: isAccepted(held) ? ("accepted" as const) : ("offered" as const),
      since: isoTime(held.since),
    }));
  return { ...describeAgent(agent, team), tasks };
}

function relatedTo(held: HeldTicket, now: number): Pick<TaskView, "related" | "moreRelated"> {
  const { conversation, queue } = held;
  if (!conversation) return {};
  const open: RelatedTask[] = [];
  for (const other of conversation.open) {
    if (open.length === MOST_RELATED) break;
    if (other === held) continue;
    const { ticket, agentId, receivedAt } = other;
    const state = agentId === undefined ? "waiting" : isOffered(other) ? "offered" : "accepted";
    open.push({
      mediaUrl: ticket.task.MediaURL,
      subject: subjectOf(taskOf(other)),
      state,
      agentId,
      ageMs: Math.round(now - receivedAt),
    });
  }
  const done = conversation.recent
    .map(({ at, ...rest }): RelatedTask => ({ ...rest, state: "done", ageMs: Math.round(now - at) }))
    .filter(({ ageMs }) => ageMs <= (queue.conversations?.remember ?? 0));
  return { related: [...open, ...done], moreRelated: conversation.open.size - 1 - open.length || undefined };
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
    dueAt: isOnTheClock(held) ? isoTime(held.dueAt) : undefined,
    assigned: held.assigning === "done" || undefined,
    ...relatedTo(held, now),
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

export function describeDesk(agent: Agent, floor: Floor, team: Team, clock: Clock): Desk {
  const now = clock.elapsed();
  // One that is being assigned is no offer.
  const shown = [...agent.work].filter(
    (held) => held.state !== "leaving" && (held.assigning !== "done" || isAccepted(held)),
  );
  const parked = floor.parkedBy(agent.id).map((held) => ({
    ticketId: held.ticket.id,
    mediaUrl: held.ticket.task.MediaURL,
    subject: subjectOf(taskOf(held)),
    until: isoTime(held.ticket.notBefore ?? 0),
  }));
  return {
    agent: describeAgent(agent, team),
    tasks: shown.map((held) => describeTask(held, floor, now)),
    queues: floor.queues.all().map(({ name }) => name),
    notReadyReasons: floor.settings.notReadyReasons,
    ...(parked.length > 0 && { parked }),
    ...(agent.departures.length > 0 && { departures: agent.departures }),
  };
}

export function describeQueues({ queues, backlog, roster }: Floor): QueueView[] {
  const views = new Map<string, QueueView>();
  const agents = roster.all();
  for (const { name, skills, priority } of queues.all()) {
    const readyAgents = agents.filter((agent) => agent.ready && agent.hasSkills([skills])).length;
    views.set(name, { name, skills, priority, waiting: 0, overdue: 0, offered: 0, accepted: 0, readyAgents });
  }
  for (const { audience, tickets } of backlog.buckets()) {
    const view = views.get(audience.stage.queue);
    if (view && audience.claim === "parked") view.parked = (view.parked ?? 0) + tickets.size();
    else if (view) view.waiting += tickets.size();
  }
  for (const held of agents.flatMap(({ work }) => [...work])) {
    const view = views.get(held.queue.name);
    if (view && isOffered(held)) view.offered++;
    if (view && isAccepted(held)) view.accepted++;
  }
  return [...views.values()];
}

/** Adds what takes a look at every task. */
export function addAges(views: QueueView[], { tickets, backlog }: Floor, clock: Clock): void {
  const byName = new Map(views.map((view) => [view.name, view]));
  const [now, elapsed] = [clock.now(), clock.elapsed()];
  for (const held of tickets.values()) {
    const view = byName.get(held.queue.name) as QueueView;
    if (held.dueAt < now && isOnTheClock(held)) view.overdue++;
    const isParked = held.ticket.notBefore !== undefined && backlog.audienceOf(held)?.claim === "parked";
    if (held.state === "queued" && !isParked)
      view.oldestMs = Math.max(view.oldestMs ?? 0, Math.round(elapsed - held.receivedAt));
  }
}

/** Adds the tasks that wait for Siebel, which the floor does not have. `now` is the time of day. */
export function addHeldUp(views: QueueView[], { queues }: Floor, heldUp: HeldUp, now: number): void {
  const byName = new Map(views.map((view) => [view.name, view]));
  for (const { scriptSelector, groupSelector, receivedAt, dueAt = Infinity } of heldUp.tasks()) {
    const view = byName.get(queues.chosenBy(scriptSelector, groupSelector).name) as QueueView;
    view.waiting++;
    if (dueAt < now) view.overdue++;
    view.waitingForSiebel = (view.waitingForSiebel ?? 0) + 1;
    view.oldestMs = Math.max(view.oldestMs ?? 0, now - receivedAt);
  }
}
