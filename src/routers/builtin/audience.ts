// The routing rules: who may have a waiting task, and who is best.
import type { Agent } from "./agent.ts";
import { isFlood, ownerOf } from "./conversations.ts";
import { REASONS, returnsOf, type HeldTicket } from "./held-ticket.ts";
import type { Stage } from "./queues.ts";
import type { Roster } from "./roster.ts";
import type { BuiltinSettings } from "./settings.ts";

/**
 * Who may be offered a task for now: `only` that agent, or those with the stage's skills, `except` some.
 * A "named" one goes before all else that its agent could have, that of a "conversation" before others of its priority,
 * and a "parked" one to nobody.
 */
export type Audience = {
  stage: Stage;
  channel: string;
  only?: string;
  claim?: "named" | "conversation" | "parked";
  except: string[];
};

/** `origin` is the time of day at which the elapsed time was 0. */
export type FloorTime = { now: number; origin: number };

/** The elapsed time by which that much of the task's open hours has passed. */
export const afterOpen = ({ calendar }: HeldTicket, since: number, ms: number, origin: number): number =>
  calendar.add(origin + since, ms) - origin;

/** A step's or a supervisor's takes the place of the queue's, and an escalation can only raise it. */
export function priorityOf({ ticket: { priority }, queue }: HeldTicket, stage: Stage): number {
  if (priority === undefined) return stage.priority;
  return stage.priority > queue.first.priority ? Math.max(priority, stage.priority) : priority;
}

type Claim = Pick<Audience, "only" | "claim"> & { until: number };

/** The one agent for whom the task waits: whom it was given to, or else whom Siebel prefers, or else who knows its customer. */
function claimOn(
  held: HeldTicket,
  audience: Audience,
  roster: Roster,
  { now, origin }: FloorTime,
  settings: BuiltinSettings,
): Claim | undefined {
  const { ticket, channel, queue, waitsSince, conversation } = held;
  const able = (id: string | undefined) => {
    const agent = roster.find(id);
    return agent?.capacityFor(channel) ? agent : undefined;
  };
  if (ticket.forAgent !== undefined) {
    const parkedUntil = (ticket.notBefore ?? 0) - origin;
    if (now < parkedUntil)
      return { only: roster.find(ticket.forAgent)?.id ?? ticket.forAgent, claim: "parked", until: parkedUntil };
    const until = afterOpen(held, Math.max(parkedUntil, waitsSince.namedAgent), settings.namedAgentWait, origin);
    const named = able(ticket.forAgent);
    if (named && now < until) return { only: named.id, claim: "named", until };
  }
  const preferred = able(ticket.task.MCA_PreferredAgentID);
  const preferredUntil = waitsSince.preferredAgent + settings.preferredAgentWait;
  if (preferred && returnsOf(ticket).length === 0 && now < preferredUntil)
    return { only: preferred.id, until: preferredUntil };

  const owner = conversation && !isFlood(conversation) ? ownerOf(conversation) : undefined;
  const agent = able(owner?.agentId);
  if (
    !queue.conversations ||
    !owner ||
    !agent?.hasSkills(audience.stage.skillSets) ||
    audience.except.includes(agent.id)
  )
    return undefined;
  const { wait, remember } = queue.conversations;
  if (owner === conversation?.last && waitsSince.preferredAgent - owner.at > remember) return undefined;
  const until = (held.waitsForOwnerUntil ??= afterOpen(
    held,
    Math.max(waitsSince.preferredAgent, owner.at),
    wait,
    origin,
  ));
  return now < until ? { only: agent.id, claim: "conversation", until } : undefined;
}

/** `until` is when the answer changes. */
export function audienceOf(
  held: HeldTicket,
  roster: Roster,
  moment: FloorTime,
  settings: BuiltinSettings,
): { audience: Audience; until: number } {
  const { queue, channel, waitsSince, stagesAt } = held;
  const { now } = moment;
  const stage = queue.stages[stagesAt.findLastIndex((time) => time <= now)] ?? queue.first;
  const changes = stagesAt.slice(1);
  const audience: Audience = { stage, channel, except: [] };

  // One who did not answer is not ready, and may have the task as soon as they are back.
  const declined = returnsOf(held.ticket).filter(
    ({ reason }) => reason !== REASONS.noAnswer && reason !== REASONS.park,
  );
  const keptFromThemUntil = waitsSince.someoneElse + settings.someoneElseWait;
  if (declined.length > 0 && now < keptFromThemUntil) {
    audience.except = [...new Set(declined.map(({ agentId }) => agentId))].toSorted();
    changes.push(keptFromThemUntil);
  }
  const { until = Infinity, ...claim } = claimOn(held, audience, roster, moment, settings) ?? {};
  return { audience: Object.assign(audience, claim), until: Math.min(until, ...changes.filter((time) => time > now)) };
}

export function mayOffer(agent: Agent, { stage, channel, only, claim, except }: Audience): boolean {
  const wanted = only
    ? agent.id === only && claim !== "parked"
    : agent.hasSkills(stage.skillSets) && !except.includes(agent.id);
  return wanted && agent.ready && agent.spareCapacityFor(channel) > 0;
}

/** Of those who gave this task back least often, the least loaded, then the longest idle. */
export function bestAgent(agents: Iterable<Agent>, held: HeldTicket, audience: Audience): Agent | undefined {
  const returns = returnsOf(held.ticket);
  const gaveBack = ({ id }: Agent) => returns.filter(({ agentId }) => agentId === id).length;
  const compare = (a: Agent, b: Agent) =>
    gaveBack(a) - gaveBack(b) || a.work.size - b.work.size || a.idleRank - b.idleRank;
  let best: Agent | undefined;
  for (const agent of agents) if ((!best || compare(agent, best) < 0) && mayOffer(agent, audience)) best = agent;
  return best;
}
