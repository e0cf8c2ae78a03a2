// The routing rules: who may have a waiting task, and who is best.
import type { Agent } from "./agent.ts";
import { REASONS, returnsOf, type HeldTicket } from "./held-ticket.ts";
import type { Stage } from "./queues.ts";
import type { BuiltinSettings } from "./settings.ts";

/** Who may be offered a task for now: `only` that agent, or those with the stage's skills, `except` some. */
export type Audience = { stage: Stage; channel: string; only?: string; except: string[] };

/** `until` is when the answer changes. */
export function audienceOf(
  held: HeldTicket,
  preferred: Agent | undefined,
  now: number,
  { preferredAgentWait, someoneElseWait }: BuiltinSettings,
): { audience: Audience; until: number } {
  const { queue, channel, waitsSince } = held;
  const returns = returnsOf(held.ticket);
  const since = waitsSince.escalation;
  const stage = queue.stages.findLast(({ after }) => since + after <= now) ?? queue.first;
  const changes = queue.stages.map(({ after }) => since + after);
  const audience: Audience = { stage, channel, except: [] };

  const preferredUntil = waitsSince.preferredAgent + preferredAgentWait;
  if (preferred?.capacityFor(channel) && returns.length === 0 && now < preferredUntil) {
    audience.only = preferred.id;
    changes.push(preferredUntil);
  }
  // One who did not answer is not ready, and may have the task as soon as they are back.
  const declined = returns.filter(({ reason }) => reason !== REASONS.noAnswer);
  const keptFromThemUntil = waitsSince.someoneElse + someoneElseWait;
  if (declined.length > 0 && now < keptFromThemUntil) {
    audience.except = [...new Set(declined.map(({ agentId }) => agentId))].toSorted();
    changes.push(keptFromThemUntil);
  }
  return { audience, until: Math.min(...changes.filter((time) => time > now && time > since)) };
}

export function mayOffer(agent: Agent, { stage, channel, only, except }: Audience): boolean {
  const wanted = only ? agent.id === only : agent.hasSkills(stage.skillSets) && !except.includes(agent.id);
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
