import type { Hono } from "hono";
import { BadInput, messageOf, UserError } from "../../base/errors.ts";
import { printable, shorten } from "../../base/text.ts";
import type { AdminEnv } from "../../http/roles.ts";
import type { ExplainTicket, ManagedRouter, RouterProblem } from "../managed.ts";
import type { Outcome, RouterHost, Ticket } from "../router.ts";
import type { RouterSettings } from "../settings.ts";
import type { Agent } from "./agent.ts";
import { describeAgent, describeDesk, describeQueues } from "./describe.ts";
import { REASONS, type HeldTicket } from "./held-ticket.ts";
import { explainWaits, unservedQueues } from "./explain.ts";
import { Floor } from "./floor.ts";
import { Roster, UnknownAgent } from "./roster.ts";
import { agentRoutes } from "./routes.ts";
import type { AgentSettings, BuiltinSettings } from "./settings.ts";
import type { AgentView, Desk, QueueView } from "./views.ts";
import { watchForStranded } from "./warnings.ts";

/** The agents' operations throw UserError when the task is not theirs, or not in the state for it. */
export class BuiltinRouter implements ManagedRouter {
  readonly #host: RouterHost;
  readonly #floor: Floor;
  #warnIfStranded: (held: HeldTicket) => void;

  constructor(settings: BuiltinSettings, roster: Roster, host: RouterHost) {
    this.#host = host;
    this.#floor = new Floor(settings, roster, host, (held, agent) => this.#onNoAnswer(held, agent));
    this.#warnIfStranded = watchForStranded(this.#floor, host);
  }

  async submit(ticket: Ticket): Promise<string> {
    if (this.#floor.tickets.has(ticket.id)) return ticket.id;
    const held = this.#floor.add(ticket);
    this.#warnIfStranded(held);
    await this.#noteUnknownSelector(held);
    return ticket.id;
  }

  async resume(ticket: Ticket): Promise<void> {
    await this.submit(ticket);
  }

  async cancel(ticket: Ticket): Promise<"canceled" | "too-late"> {
    const held = this.#floor.tickets.get(ticket.id);
    if (held && held.state !== "queued" && held.state !== "offered") return "too-late";
    this.release(ticket.id);
    return "canceled";
  }

  release(ticketId: string): void {
    const held = this.#floor.tickets.get(ticketId);
    if (held) this.#floor.remove(held);
  }

  ready(): void {
    this.#floor.open();
  }

  async close(): Promise<void> {
    this.#floor.close();
  }

  /** Waiting tasks follow the new rules. Agents keep their ready state and what they have accepted. */
  reconfigure(settings: RouterSettings): void {
    if (settings.type !== "builtin") return;
    this.#floor.reconfigure(settings);
    this.#warnIfStranded = watchForStranded(this.#floor, this.#host);
    for (const held of this.#floor.tickets.values()) this.#warnIfStranded(held);
    void this.#floor.roster.save();
  }

  problems(): RouterProblem[] {
    return unservedQueues(this.queues());
  }

  explain(): ExplainTicket {
    const busy = this.agents().filter(({ offered }) => offered > 0);
    return explainWaits(
      this.queues(),
      busy.map(({ id }) => this.desk(id)),
      (ticketId) => this.#floor.tickets.get(ticketId)?.queue.name,
    );
  }

  routes(): Hono<AdminEnv> {
    return agentRoutes(this, this.#host.clock);
  }

  agents(): AgentView[] {
    return this.#floor.roster.all().map(describeAgent);
  }

  queues(): QueueView[] {
    return describeQueues(this.#floor, this.#host.clock.elapsed());
  }

  desk(agentId: string): Desk {
    return describeDesk(this.#agent(agentId), this.#floor, this.#host.clock.elapsed());
  }

  /** With the password: for authentication, never to be shown. */
  account(agentId: string): AgentSettings | undefined {
    return this.#floor.roster.find(agentId)?.settings;
  }

  /** Tells of each change to one agent's desk, or to anyone's. The result stops it. */
  watch(listener: (agentId: string) => void, agentId?: string): () => void {
    return this.#floor.roster.watch(listener, agentId);
  }

  /** Going not ready puts open offers back in their queues. */
  async setReady(agentId: string, ready: boolean): Promise<void> {
    const agent = this.#agent(agentId);
    if (ready && !agent.settings) throw new UserError(`"${agent.id}" is no longer in router.agents: add them again`);
    if (agent.ready === ready) return;
    agent.ready = ready;
    agent.missedOffer = false;
    this.#floor.roster.restartIdleTime(agent);
    this.#floor.rematch(agent);
    this.#host.log.info(ready ? "Agent is ready" : "Agent is not ready", { agent: agent.id });
    await this.#floor.roster.save();
  }

  /** Resolves once that is on disk. A repeat does no harm. */
  async accept(agentId: string, ticketId: string): Promise<void> {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["offered", "accepting", "accepted"]);
    if (held.state !== "offered") return held.reported;
    await this.#report(held, agent, { type: "routed", agentId: agent.id, open: true });
  }

  async reject(agentId: string, ticketId: string): Promise<void> {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["offered"]);
    await this.#report(held, agent, { type: "returned", reason: REASONS.reject, agentId: agent.id });
  }

  /** To another queue, or without one to someone else in the same queue. */
  async transfer(agentId: string, ticketId: string, queueName?: string): Promise<void> {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["accepted"]);
    const queue = queueName === undefined ? held.queue : this.#floor.queues.named(queueName);
    if (!queue) {
      const names = this.#floor.queues.all().map(({ name }) => name);
      throw new BadInput(`there is no queue "${shorten(queueName ?? "", 100)}": choose from ${names.join(", ")}`);
    }
    const target = queue === held.queue ? {} : { scriptSelector: queue.name };
    await this.#report(held, agent, { type: "returned", reason: REASONS.transfer, agentId: agent.id, ...target });
  }

  async done(agentId: string, ticketId: string): Promise<void> {
    const { agent, held } = this.#withAgent(agentId, ticketId, ["accepted"]);
    await this.#report(held, agent, { type: "closed" });
  }

  /** A group that has no queue of its own name is meant for the default one, which is worth no note. */
  async #noteUnknownSelector({ ticket: { id, scriptSelector }, queue }: HeldTicket): Promise<void> {
    if (this.#floor.queues.named(scriptSelector) || scriptSelector === this.#host.groupSelectorOf(id)) return;
    const unknown = printable(shorten(scriptSelector, 100));
    await this.#host.note(id, `No queue is named "${unknown}", so the task goes to its group's queue, ${queue.name}.`);
  }

  #agent(id: string): Agent {
    const agent = this.#floor.roster.find(id);
    if (!agent) throw new UnknownAgent(`there is no agent "${shorten(id, 100)}" in router.agents`);
    return agent;
  }

  #withAgent(agentId: string, ticketId: string, states: HeldTicket["state"][]): { agent: Agent; held: HeldTicket } {
    const agent = this.#agent(agentId);
    const held = this.#floor.tickets.get(ticketId);
    if (!held || !agent.work.has(held) || held.state === "leaving") {
      throw new UserError("the task is not with this agent: the offer ran out, or it was withdrawn or passed on");
    }
    if (states.includes(held.state)) return { agent, held };
    const accepted = "the task is already accepted: transfer it or mark it done";
    throw new UserError(states.includes("offered") ? accepted : "the task is not accepted yet: accept it first");
  }

  #onNoAnswer(held: HeldTicket, agent: Agent): void {
    const { log } = this.#host;
    const fields = { task: held.ticket.task.MediaURL, agent: agent.id };
    log.warn("An offer was not answered, so the agent is now not ready", fields);
    agent.ready = false;
    agent.missedOffer = true;
    this.#report(held, agent, { type: "returned", reason: REASONS.noAnswer, agentId: agent.id }).catch((error) =>
      log.error(`Cannot record the missed offer; the task is back in its queue: ${messageOf(error)}`, fields),
    );
    this.#floor.rematch(agent);
    void this.#floor.roster.save();
  }

  /** The task takes up capacity until the outcome is on disk: else a crash could leave the agent over capacity. */
  #report(held: HeldTicket, agent: Agent, outcome: Outcome): Promise<void> {
    const floor = this.#floor;
    const before = held.state;
    const stillHere = () => agent.work.has(held);
    const keep = () => {
      held.state = "accepted";
      floor.roster.changed(agent);
    };
    held.stopTimer?.();
    held.state = outcome.type === "routed" ? "accepting" : "leaving";
    floor.roster.changed(agent);
    held.reported = this.#host.report(held.ticket.id, outcome, { waits: false }).then(
      () => {
        if (outcome.type !== "routed") return floor.remove(held);
        if (!stillHere()) throw new UserError("the task was withdrawn by an administrator");
        keep();
      },
      (error: unknown) => {
        if (stillHere() && before === "accepted") keep();
        else if (stillHere()) floor.requeue(held);
        throw error;
      },
    );
    return held.reported;
  }
}

export async function createBuiltinRouter(settings: BuiltinSettings, host: RouterHost): Promise<BuiltinRouter> {
  const roster = new Roster(host);
  const router = new BuiltinRouter(settings, roster, host);
  await roster.load();
  return router;
}
