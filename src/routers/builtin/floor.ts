import type { Clock } from "../../base/clock.ts";
import type { RouterHost, Ticket } from "../router.ts";
import type { Agent } from "./agent.ts";
import { audienceOf, bestAgent, mayOffer } from "./audience.ts";
import { Backlog, mostUrgent, type Bucket } from "./backlog.ts";
import { holderOf, pack, waitsOf, type HeldTicket } from "./held-ticket.ts";
import { Queues } from "./queues.ts";
import type { Roster } from "./roster.ts";
import type { BuiltinSettings } from "./settings.ts";

/**
 * Where every ticket is: in a bucket, or with an agent. Nothing here waits or writes.
 * Between calls no free agent may have any waiting task, so each change need match only what it touched.
 */
export class Floor {
  readonly tickets = new Map<string, HeldTicket>();
  readonly backlog = new Backlog();
  readonly roster: Roster;
  settings: BuiltinSettings;
  queues: Queues;
  readonly #clock: Clock;
  readonly #groupSelectorOf: RouterHost["groupSelectorOf"];
  readonly #onNoAnswer: (held: HeldTicket, agent: Agent) => void;
  #phase: "starting" | "open" | "closed" = "starting";
  #serial = 0;

  constructor(
    settings: BuiltinSettings,
    roster: Roster,
    { clock, groupSelectorOf }: RouterHost,
    onNoAnswer: (held: HeldTicket, agent: Agent) => void,
  ) {
    this.settings = settings;
    this.queues = new Queues(settings);
    this.roster = roster;
    this.#clock = clock;
    this.#groupSelectorOf = groupSelectorOf;
    this.#onNoAnswer = onNoAnswer;
    roster.configure(settings.agents);
  }

  open(): void {
    if (this.#phase !== "starting") return;
    this.#phase = "open";
    this.#match(this.backlog.buckets(), this.roster.free);
  }

  close(): void {
    this.#phase = "closed";
    for (const held of this.tickets.values()) held.stopTimer?.();
  }

  add(ticket: Ticket): HeldTicket {
    const [now, elapsed] = [this.#clock.now(), this.#clock.elapsed()];
    const asElapsed = (time: number) => elapsed - Math.max(0, now - time);
    const receivedAt = asElapsed(ticket.receivedAt);
    const waits = waitsOf(ticket, now);
    const waitsSince = {
      escalation: asElapsed(waits.escalation),
      preferredAgent: asElapsed(waits.preferredAgent),
      someoneElse: asElapsed(waits.someoneElse),
    };
    const { queue, channel } = this.queues.classify(ticket, this.#groupSelectorOf(ticket.id));
    const { ticket: lean, packedTask } = pack(ticket);
    const held: HeldTicket = {
      ticket: lean,
      packedTask,
      serial: this.#serial++,
      receivedAt,
      waitsSince,
      queue,
      channel,
      state: "queued",
    };
    this.tickets.set(ticket.id, held);
    const holder = holderOf(ticket);
    if (holder === undefined) {
      this.requeue(held);
    } else {
      const agent = this.roster.findOrAdd(holder);
      this.#assign(held, agent, "accepted");
      this.rematch(agent);
    }
    return held;
  }

  /** Forgets the ticket, in whatever state. */
  remove(held: HeldTicket): void {
    if (this.tickets.get(held.ticket.id) !== held) return;
    this.tickets.delete(held.ticket.id);
    const agent = this.#detach(held);
    if (agent) this.rematch(agent);
  }

  requeue(held: HeldTicket): void {
    const agent = this.#detach(held);
    const bucket = this.#enqueue(held);
    this.#match(agent ? [bucket, ...this.backlog.bucketsFor(agent.id)] : [bucket], this.roster.free);
  }

  /** Call it when an agent's readiness or spare capacity has changed. */
  rematch(agent: Agent): void {
    const buckets = this.#takeBackOffers(agent);
    this.roster.changed(agent);
    if (buckets.length > 0) this.#match([...buckets, ...this.backlog.bucketsFor(agent.id)], this.roster.free);
    else if (agent.isFree()) this.#match(this.backlog.bucketsFor(agent.id), [agent]);
  }

  reconfigure(settings: BuiltinSettings): void {
    this.settings = settings;
    this.queues = new Queues(settings);
    this.roster.configure(settings.agents);
    const waiting = [...this.tickets.values()].filter(({ state }) => state === "queued");
    for (const held of waiting) this.#detach(held);
    for (const [id, held] of this.tickets) {
      Object.assign(held, this.queues.classify(held.ticket, this.#groupSelectorOf(id)));
    }
    for (const held of waiting) this.#enqueue(held);
    for (const agent of this.roster.all()) {
      this.#takeBackOffers(agent);
      this.roster.changed(agent);
    }
    this.#match(this.backlog.buckets(), this.roster.free);
  }

  #match(buckets: Bucket[], agents: Iterable<Agent>): void {
    if (this.#phase !== "open") return;
    const hasTaker = ({ audience }: Bucket) => {
      for (const agent of agents) if (mayOffer(agent, audience)) return true;
      return false;
    };
    const open = new Set(buckets.filter(hasTaker));
    for (let next = mostUrgent(open); next; next = mostUrgent(open)) {
      const agent = bestAgent(agents, next.head, next.bucket.audience);
      if (agent) this.#offer(next.head, agent);
      else open.delete(next.bucket);
    }
  }

  #offer(held: HeldTicket, agent: Agent): void {
    const ms = this.settings.offerTimeout;
    this.#detach(held);
    held.offer = { endsAt: this.#clock.elapsed() + ms, ms };
    held.stopTimer = this.#clock.after(ms, () => this.#onNoAnswer(held, agent));
    this.#assign(held, agent, "offered");
  }

  #assign(held: HeldTicket, agent: Agent, state: "offered" | "accepted"): void {
    held.state = state;
    held.agentId = agent.id;
    agent.work.add(held);
    this.roster.restartIdleTime(agent);
  }

  /** Takes it out of its bucket, or from its agent, whom it gives. */
  #detach(held: HeldTicket): Agent | undefined {
    const agent = this.roster.find(held.agentId);
    held.stopTimer?.();
    held.agentId = held.offer = held.closesAt = held.stopTimer = undefined;
    this.backlog.remove(held);
    if (agent?.work.delete(held)) this.roster.restartIdleTime(agent);
    return agent;
  }

  #enqueue(held: HeldTicket): Bucket {
    const now = this.#clock.elapsed();
    const preferred = this.roster.find(held.ticket.task.MCA_PreferredAgentID);
    const { audience, until } = audienceOf(held, preferred, now, this.settings);
    held.state = "queued";
    if (until < Infinity && this.#phase !== "closed") {
      held.stopTimer = this.#clock.after(Math.ceil(until - now), () => this.requeue(held));
    }
    return this.backlog.add(held, audience);
  }

  /** Those of an agent who is not ready, or has no capacity for them any more. */
  #takeBackOffers(agent: Agent): Bucket[] {
    const buckets: Bucket[] = [];
    for (const held of [...agent.work].toReversed()) {
      if (held.state !== "offered" || (agent.ready && agent.spareCapacityFor(held.channel) >= 0)) continue;
      agent.noteDeparture({ ticketId: held.ticket.id, reason: agent.ready ? "no-capacity" : "not-ready" });
      this.#detach(held);
      buckets.push(this.#enqueue(held));
    }
    return buckets;
  }
}
