// What a supervisor does to other people's tasks, and what is done for one who keeps a task too long.
import type { Attribution } from "../../base/actor.ts";
import { counted } from "../../base/counts.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import type { Problem } from "../../base/notices.ts";
import type { Agent } from "./agent.ts";
import { Desks, type StandIn } from "./desks.ts";
import type { HeldTicket } from "./held-ticket.ts";

const LOOK_EVERY = 5000;
/** Who has given back a task that was kept too long. */
const BY_ITSELF = { by: "evtspool" };

export class Supervision extends Desks {
  #cancelLook: (() => void) | undefined;

  /** Not ready comes first, or each task that leaves would make room for the next. Gives their MediaURLs. */
  async returnAll(agentId: string, standIn: StandIn, note?: string): Promise<string[]> {
    const agent = this.agent(agentId);
    await this.setReady(agentId, false, undefined, note);
    await Promise.allSettled([...agent.work].map(async ({ reported }) => reported));
    return this.#giveBack(agent, [...agent.work], standIn);
  }

  /** Whether it waits, is parked, or is with another agent. */
  async give(mediaUrl: string, agentId: string, by: Attribution): Promise<void> {
    const held = this.#ticketOf(mediaUrl);
    if (held.state === "accepted")
      return this.transfer(held.agentId ?? "", held.ticket.id, { agent: agentId }, { by: by.actor });
    await this.#direct(held, { forAgent: this.ableAgent(agentId, held).id }, by);
  }

  async setPriority(mediaUrl: string, priority: number, by: Attribution): Promise<void> {
    await this.#direct(this.#ticketOf(mediaUrl), { priority }, by);
  }

  /** An agent takes a task that they have parked, ahead of its time. */
  async unpark(agentId: string, ticketId: string, by: Attribution): Promise<void> {
    const { id } = this.agent(agentId);
    const held = this.floor.parkedBy(id).find(({ ticket }) => ticket.id === ticketId);
    if (!held) throw new UserError("the task is not parked at this desk");
    await this.#direct(held, { forAgent: id }, by);
  }

  protected keptTooLong(): Problem[] {
    const { heldTooLong } = this.floor.settings;
    return this.floor.roster.all().flatMap((agent) => {
      const kept = this.#keptFor(agent, heldTooLong);
      if (kept.length === 0) return [];
      const message = `${agent.id} has held ${counted(kept.length, "task")} for longer than router.heldTooLong, such as ${kept[0]?.ticket.task.MediaURL}.`;
      const remedy = "If they are away, return their tasks on the console's Floor page.";
      return { level: "notice", code: "held-too-long", about: agent.id, message, remedy } satisfies Problem;
    });
  }

  /** Call it again when the settings have changed. */
  protected watchHeldTasks(): void {
    this.stopWatchingHeldTasks();
    const { returnHeldAfter } = this.floor.settings;
    if (returnHeldAfter === undefined) return;
    this.#cancelLook = this.host.clock.after(Math.min(LOOK_EVERY, returnHeldAfter), () => {
      this.watchHeldTasks();
      for (const agent of this.floor.roster.all()) {
        const kept = this.#keptFor(agent, returnHeldAfter);
        if (kept.length === 0) continue;
        void this.setReady(agent.id, false, "held-too-long");
        this.#giveBack(agent, kept, BY_ITSELF).catch((error) =>
          this.host.log.warn(`Cannot return a task that was held too long: ${messageOf(error)}`, { agent: agent.id }),
        );
      }
    });
  }

  protected stopWatchingHeldTasks(): void {
    this.#cancelLook?.();
  }

  #keptFor({ work }: Agent, ms: number): HeldTicket[] {
    const now = this.host.clock.now();
    return [...work].filter(
      ({ state, since, calendar }) => state === "accepted" && now - since >= ms && calendar.between(since, now) >= ms,
    );
  }

  /** One that is marked done is left to close. */
  async #giveBack(agent: Agent, tickets: HeldTicket[], standIn: StandIn): Promise<string[]> {
    const accepted = tickets.filter(({ state, closesAt }) => state === "accepted" && closesAt === undefined);
    await Promise.all(accepted.map(({ ticket }) => this.transfer(agent.id, ticket.id, {}, standIn)));
    return accepted.map(({ ticket }) => ticket.task.MediaURL);
  }

  #ticketOf(mediaUrl: string): HeldTicket {
    for (const held of this.floor.tickets.values())
      if (held.ticket.task.MediaURL === mediaUrl && held.state !== "leaving") return held;
    throw new UserError("the task is in no queue and with no agent: it is done, on hold, or on its way to the router");
  }

  async #direct(
    held: HeldTicket,
    direction: { priority: number } | { forAgent: string },
    by: Attribution,
  ): Promise<void> {
    await this.host.tasks?.direct(held.ticket.id, direction, by);
    const isWaiting = held.state === "queued" || held.state === "offered";
    if (this.floor.tickets.get(held.ticket.id) !== held || ("forAgent" in direction && !isWaiting))
      throw new UserError("the task has just been accepted, or has left its queue: look again");
    this.floor.direct(held, direction);
  }
}
