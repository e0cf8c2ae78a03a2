// Tasks that the config strands.
import type { Context } from "../../base/context.ts";
import type { Problem } from "../../base/notices.ts";
import { printable, shorten } from "../../base/text.ts";
import { raise } from "../managed.ts";
import type { Agent } from "./agent.ts";
import type { HeldTicket } from "./held-ticket.ts";
import type { Floor } from "./floor.ts";

const causeOf = (held: HeldTicket) => JSON.stringify(held.agentId ?? [held.queue.name, held.channel]);

function unroutable(floor: Floor, { queue, channel, ticket }: HeldTicket): Problem | undefined {
  const { skillSets } = queue.stages.at(-1) ?? queue.first;
  // The daemon has warned of that at its start.
  if (floor.settings.agents.length === 0) return undefined;
  if (floor.roster.all().some((agent) => agent.hasSkills(skillSets) && agent.capacityFor(channel))) return undefined;
  const shown = printable(shorten(ticket.task.ChannelType, 60));
  return {
    level: "notice",
    code: "no-agent",
    about: `${queue.name}, ${channel}`,
    message: `No agent has both the skills of the queue "${queue.name}" and a capacity for the channel "${shown}".`,
    remedy: "Its tasks wait. Correct the agents, or router.queues in the config.",
  };
}

function orphaned(agent: Agent | undefined): Problem | undefined {
  if (!agent || agent.settings) return undefined;
  return {
    level: "notice",
    code: "agent-removed",
    about: agent.id,
    message: `The agent "${agent.id}" is no longer in the team but still holds tasks.`,
    remedy: "Open that agent's page as a supervisor, and transfer the tasks or mark them done.",
  };
}

export function strandedNow(floor: Floor): Problem[] {
  const heads = floor.backlog.buckets().flatMap(({ tickets }) => tickets.front() ?? []);
  const oneOfEach = [...new Map(heads.map((held) => [causeOf(held), held])).values()];
  const found = [...oneOfEach.map((held) => unroutable(floor, held)), ...floor.roster.all().map(orphaned)];
  return found.filter((problem) => problem !== undefined);
}

/** For one config: gives a check that alerts on a task that it would strand. Each cause is looked into once. */
export function watchForStranded(floor: Floor, context: Context): (held: HeldTicket) => void {
  const seen = new Set<string>();
  return (held) => {
    const cause = causeOf(held);
    if (seen.has(cause)) return;
    seen.add(cause);
    const found = held.agentId === undefined ? unroutable(floor, held) : orphaned(floor.roster.find(held.agentId));
    if (!found) return;
    const { code, message, remedy } = found;
    raise(context, { code, message, remedy, task: held.ticket.task.MediaURL });
  };
}
