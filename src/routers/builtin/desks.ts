import { BadInput, messageOf, UserError } from "../../base/errors.ts";
import { shorten } from "../../base/text.ts";
import { DAY } from "../../task/calendar.ts";
import type { Outcome, RouterHost } from "../router.ts";
import type { Agent } from "./agent.ts";
import { describeDesk } from "./describe.ts";
import { Floor } from "./floor.ts";
import { REASONS, type HeldTicket } from "./held-ticket.ts";
import { Presence } from "./presence.ts";
import { UnknownAgent, type Roster } from "./roster.ts";
import type { BuiltinSettings } from "./settings.ts";
import type { Team } from "./team.ts";
import type { Departure, Desk, TransferBody } from "./views.ts";

const UNDO_WITHIN = 5000;
const LONGEST_PARKING_DAYS = 90;

/** Empty if the agent acts. */
export type StandIn = Pick<Departure, "by">;

/** What agents do. Each throws UserError when the task is not theirs, or not in the state for it. */
export class Desks {
  protected readonly host: RouterHost;
  protected readonly floor: Floor;
  protected readonly presence: Presence;
  protected readonly team: Team;

  constructor(settings: BuiltinSettings, team: Team, roster: Roster, host: RouterHost) {
    this.host = host;
    this.team = team;
    const withTeam = { ...settings, agents: team.with(settings.agents) };
    this.floor = new Floor(withTeam, roster, host, {
      noAnswer: (held, agent) => this.#onNoAnswer(held, agent),
      assigned: (held, agent) => this.#onAssigned(held, agent),
    });
    this.presence = new Presence(host.clock, (agent) => this.#onAbsent(agent));
  }

  desk(agentId: string): Desk {
    const desk = describeDesk(this.agent(agentId), this.floor, this.team, this.host.clock);
    return this.host.heldUp?.isAny() ? { ...desk, waitsForSiebel: true } : desk;
  }

  /** The MediaURL of a ticket that the router holds. */
  taskOf(ticketId: string): string | undefined {
    return this.floor.tickets.get(ticketId)?.ticket.task.MediaURL;
  }

  /** Tells of each change to one agent's desk, or to anyone's. The result stops it. */
  watch(listener: (agentId: string) => void, agentId?: string): () => void {
    return this.floor.roster.watch(listener, agentId);
  }

  /** A page or a program follows the desk until the result is called. With `works`, the agent is at work there. */
  attend(agentId: string, by: "page" | "program", works = true): () => void {
    const agent = this.agent(agentId);
    const onPage = by === "page" ? works || agent.onPage : this.presence.hasPage(agent) && agent.onPage;
    if (onPage !== agent.onPage) {
      agent.onPage = onPage;
      void this.floor.roster.save();
    }
    return this.presence.attend(agent, by === "page");
  }

  /** Going not ready puts open offers back in their queues. */
  async setReady(agentId: string, ready: boolean, reason?: Agent["reason"], note?: string): Promise<void> {
    const agent = this.agent(agentId);
    if (ready && !agent.settings) throw new UserError(`"${agent.id}" is no longer in the team: add them again`);
    if (agent.ready === ready && (ready || note === undefined || note === agent.note)) return;
    Object.assign(agent, { ready, reason, note: ready ? undefined : note, since: this.host.clock.now() });
    this.floor.roster.restartIdleTime(agent);
    this.floor.rematch(agent);
    this.host.log.info(ready ? "Agent is ready" : "Agent is not ready", { agent: agent.id, reason });
    await this.floor.roster.save();
  }

  /** Resolves once that is on disk. A repeat does no harm. */
  async accept(agentId: string, ticketId: string, standIn: StandIn = {}): Promise<void> {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["offered", "accepting", "accepted"]);
    if (held.state !== "offered") return held.reported;
    await this.#report(held, agent, { type: "routed", agentId: agent.id, open: true, ...standIn });
  }

  async reject(agentId: string, ticketId: string, standIn: StandIn = {}): Promise<void> {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["offered"]);
    agent.noteDeparture({ ticketId, reason: "rejected", ...standIn });
    await this.#report(held, agent, { type: "returned", reason: REASONS.reject, agentId: agent.id, ...standIn });
  }

  /** To another queue, to a colleague, or with neither to someone else in the same queue. */
  async transfer(agentId: string, ticketId: string, to: TransferBody = {}, standIn: StandIn = {}): Promise<void> {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["accepted"]);
    const { queue: queueName } = to;
    const colleague = to.agent === undefined ? undefined : this.ableAgent(to.agent, held);
    if (colleague === agent) throw new UserError(`${agent.id} has the task already`);
    const queue = queueName === undefined ? held.queue : this.floor.queues.named(queueName);
    if (!queue) {
      const names = this.floor.queues.all().map(({ name }) => name);
      throw new BadInput(`there is no queue "${shorten(queueName ?? "", 100)}": choose from ${names.join(", ")}`);
    }
    const target = {
      ...(queue !== held.queue && { scriptSelector: queue.name }),
      ...(colleague && { forAgent: colleague.id }),
    };
    agent.noteDeparture({ ticketId, reason: held.ticket.removedBy ? "canceled" : "transferred", ...standIn });
    await this.#report(held, agent, {
      type: "returned",
      reason: REASONS.transfer,
      agentId: agent.id,
      ...target,
      ...standIn,
    });
  }

  /** It leaves their capacity, and comes back to them first at that time of day. */
  async park(agentId: string, ticketId: string, until: number, standIn: StandIn = {}): Promise<void> {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["accepted"]);
    const days = (until - this.host.clock.now()) / DAY;
    if (!(days > 0 && days <= LONGEST_PARKING_DAYS))
      throw new BadInput(`choose a time in the next ${LONGEST_PARKING_DAYS} days`);
    if (held.ticket.removedBy) throw new UserError("its removal was asked for: mark it done, or cancel it");
    agent.noteDeparture({ ticketId, reason: "parked", ...standIn });
    const direction = { forAgent: agent.id, notBefore: until };
    await this.#report(held, agent, {
      type: "returned",
      reason: REASONS.park,
      agentId: agent.id,
      ...direction,
      ...standIn,
    });
  }

  async done(agentId: string, ticketId: string, standIn: StandIn = {}): Promise<void> {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["accepted"]);
    agent.noteDeparture({ ticketId, reason: "done", ...standIn });
    await this.#report(held, agent, { type: "closed", ...standIn });
  }

  /** Nothing is written until the time to undo it is up, so a crash before that leaves the task with the agent. */
  doneSoon(agentId: string, ticketId: string, standIn: StandIn = {}): void {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["accepted"]);
    if (held.closesAt !== undefined) return;
    held.doneFailed = undefined;
    held.closesAt = this.host.clock.elapsed() + UNDO_WITHIN;
    held.stopTimer = this.host.clock.after(UNDO_WITHIN, () => void this.closeNow(held, standIn));
    this.floor.roster.changed(agent);
  }

  undo(agentId: string, ticketId: string): void {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["accepted"]);
    held.stopTimer?.();
    held.closesAt = undefined;
    this.floor.roster.changed(agent);
  }

  protected closeNow(held: HeldTicket, standIn?: StandIn): Promise<void> {
    const { agentId = "", ticket } = held;
    return this.done(agentId, ticket.id, standIn).catch((error) => {
      const agent = this.floor.roster.find(agentId);
      held.doneFailed = true;
      if (agent) this.floor.roster.changed(agent);
      const fields = { task: ticket.task.MediaURL, agent: agentId };
      this.host.log.error(
        `Cannot record that the task is done, so it stays with its agent: ${messageOf(error)}`,
        fields,
      );
    });
  }

  protected agent(id: string): Agent {
    const agent = this.floor.roster.find(id);
    if (!agent) throw new UnknownAgent(`there is no agent "${shorten(id, 100)}" in the team`);
    return agent;
  }

  /** One who could be given that task. */
  protected ableAgent(id: string, { channel }: HeldTicket): Agent {
    const agent = this.floor.roster.find(id);
    if (!agent?.settings) throw new BadInput(`there is no agent "${shorten(id, 100)}" in the team`);
    if (agent.capacityFor(channel) === 0) throw new UserError(`${agent.id} has no capacity for the task's channel`);
    return agent;
  }

  #withAgent(agentId: string, ticketId: string, states: HeldTicket["state"][]): { agent: Agent; held: HeldTicket } {
    const agent = this.agent(agentId);
    const held = this.floor.tickets.get(ticketId);
    if (!held || !agent.work.has(held) || held.state === "leaving") {
      throw new UserError("the task is not with this agent: the offer ran out, or it was withdrawn or passed on");
    }
    if (states.includes(held.state)) return { agent, held };
    const accepted = "the task is already accepted: transfer it or mark it done";
    throw new UserError(states.includes("offered") ? accepted : "the task is not accepted yet: accept it first");
  }

  #onNoAnswer(held: HeldTicket, agent: Agent): void {
    const { log } = this.host;
    const fields = { task: held.ticket.task.MediaURL, agent: agent.id };
    log.warn("An offer was not answered, so the agent is now not ready", fields);
    Object.assign(agent, { ready: false, reason: "no-answer", since: this.host.clock.now() });
    agent.noteDeparture({ ticketId: held.ticket.id, reason: "no-answer" });
    this.#report(held, agent, { type: "returned", reason: REASONS.noAnswer, agentId: agent.id }).catch((error) =>
      log.error(`Cannot record the missed offer; the task is back in its queue: ${messageOf(error)}`, fields),
    );
    this.floor.rematch(agent);
    void this.floor.roster.save();
  }

  #onAssigned(held: HeldTicket, agent: Agent): void {
    held.assigning = "done";
    this.#report(held, agent, { type: "routed", agentId: agent.id, open: true }).catch((error) => {
      const fields = { task: held.ticket.task.MediaURL, agent: agent.id };
      this.host.log.warn(`Cannot record that the task is assigned: ${messageOf(error)}`, fields);
    });
  }

  #onAbsent(agent: Agent): void {
    if (agent.ready && agent.onPage) void this.setReady(agent.id, false, "page-closed");
  }

  /** The task takes up capacity until the outcome is on disk: else a crash could leave the agent over capacity. */
  #report(held: HeldTicket, agent: Agent, outcome: Outcome): Promise<void> {
    const floor = this.floor;
    const before = held.state;
    const stillHere = () => agent.work.has(held);
    const keep = () => {
      held.state = "accepted";
      floor.roster.changed(agent);
    };
    held.stopTimer?.();
    held.closesAt = undefined;
    held.state = outcome.type === "routed" ? "accepting" : "leaving";
    floor.roster.changed(agent);
    held.reported = this.host.report(held.ticket.id, outcome, { waits: false }).then(
      () => {
        if (outcome.type !== "routed") return floor.remove(held, outcome);
        if (!stillHere()) throw new UserError("the task was withdrawn by an administrator");
        held.since = this.host.clock.now();
        keep();
      },
      (error: unknown) => {
        // Or it would be assigned again at once, and fail again.
        held.assigning &&= "failed";
        if (stillHere() && before === "accepted") keep();
        else if (stillHere()) floor.requeue(held);
        throw error;
      },
    );
    return held.reported;
  }
}
