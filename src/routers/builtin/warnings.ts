import type { Context } from "../../base/context.ts";
import { printable, shorten } from "../../base/text.ts";
import { raise, type RouterAlert } from "../managed.ts";
import type { HeldTicket } from "./held-ticket.ts";
import type { Floor } from "./floor.ts";

/**
 * For one config: gives a check that tells the administrator of a task that it would strand.
 * Each cause is looked into, and told, once.
 */
export function watchForStranded(floor: Floor, context: Context): (held: HeldTicket) => void {
  const seen = new Set<string>();

  function unroutable({ queue, channel, ticket }: HeldTicket): RouterAlert | undefined {
    const { skillSets } = queue.stages.at(-1) ?? queue.first;
    // The daemon has warned of that at its start.
    if (floor.settings.agents.length === 0) return undefined;
    if (floor.roster.all().some((agent) => agent.hasSkills(skillSets) && agent.capacityFor(channel))) return undefined;
    const shown = printable(shorten(ticket.task.ChannelType, 60));
    return {
      code: "no-agent",
      message: `No agent has both the skills of the queue "${queue.name}" and a capacity for the channel "${shown}".`,
      remedy: "Its tasks wait. Correct router.agents or router.queues, and reload the config.",
    };
  }

  function orphaned(agentId: string): RouterAlert | undefined {
    if (floor.roster.find(agentId)?.settings) return undefined;
    return {
      code: "agent-removed",
      message: `The agent "${agentId}" is no longer in the config but still holds tasks.`,
      remedy: "Open that agent's page as the administrator, and transfer the tasks or mark them done.",
    };
  }

  return (held) => {
    const cause = JSON.stringify(held.agentId ?? [held.queue.name, held.channel]);
    if (seen.has(cause)) return;
    seen.add(cause);
    const trouble = held.agentId === undefined ? unroutable(held) : orphaned(held.agentId);
    if (trouble) raise(context, { ...trouble, task: held.ticket.task.MediaURL });
  };
}
