import { ALWAYS_OPEN } from "../../task/calendar.ts";
import type { Task } from "../../task/task.ts";
import type { Direction, Outcome, PastTask, RouterHost, Ticket } from "../router.ts";
import type { Agent } from "./agent.ts";
import { afterOpen, audienceOf, bestAgent, mayOffer, priorityOf, type FloorTime } from "./audience.ts";
import { Backlog, mostUrgent, type Bucket } from "./backlog.ts";
import { Conversations, isFlood, ownerOf, type Conversation } from "./conversations.ts";
import { holderOf, pack, taskOf, waitsOf, type HeldTicket } from "./held-ticket.ts";
import { Queues } from "./queues.ts";
import type { Roster } from "./roster.ts";
import type { BuiltinSettings } from "./settings.ts";

type FloorEvents = Record<"noAnswer" | "assigned", (held: HeldTicket, agent: Agent) => void>;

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
  readonly conversations = new Conversations();
  readonly #host: RouterHost;
  readonly #on: FloorEvents;
  #phase: "starting" | "open" | "closed" = "starting";
  #serial = 0;

  constructor(settings: BuiltinSettings, roster: Roster, host: RouterHost, on: FloorEvents) {
    this.settings = settings;
    this.queues = new Queues(settings);
    this.roster = roster;
    this.#host = host;
    this.#on = on;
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
    const { now, origin } = this.#time();
    const asElapsed = (time: number) => Math.min(now, time - origin);
    const waits = waitsOf(ticket, origin + now);
    const { ticket: lean, packedTask } = pack(ticket);
    const held: HeldTicket = {
      ticket: lean,
      packedTask,
      serial: this.#serial++,
      receivedAt: asElapsed(ticket.receivedAt),
      waitsSince: {
        escalation: asElapsed(waits.escalation),
        preferredAgent: asElapsed(waits.preferredAgent),
        someoneElse: asElapsed(waits.someoneElse),
        namedAgent: asElapsed(waits.namedAgent),
      },
      ...this.queues.classify(ticket, this.#host.groupSelectorOf(ticket.id)),
      calendar: ALWAYS_OPEN,
      stagesAt: [],
      conversation: undefined,
      waitsForOwnerUntil: undefined,
      priority: 0,
      dueAt: Infinity,
      since: ticket.acceptedAt ?? origin + now,
      state: "queued",
    };
    this.tickets.set(ticket.id, held);
    this.#applyRules(held, () => ticket.task);
    const holder = holderOf(ticket);
    if (holder === undefined) {
      this.requeue(held);
    } else {
      const agent = this.roster.findOrAdd(holder);
      this.#match(this.#assign(held, agent, "accepted"), this.roster.free);
      this.rematch(agent);
    }
    this.#showToOwner(held.conversation);
    return held;
  }

  /** Forgets the ticket, in whatever state. Its outcome says who is to have the customer's next mail. */
  remove(held: HeldTicket, outcome?: Outcome): void {
    if (this.tickets.get(held.ticket.id) !== held) return;
    this.tickets.delete(held.ticket.id);
    const { conversation, agentId = "" } = held;
    const wasFor = this.backlog.audienceOf(held)?.only;
    const moved = this.#changeOwner(conversation, (changed) => {
      const at = this.#host.clock.elapsed();
      changed.open.delete(held);
      changed.taken.delete(held);
      if (outcome?.type === "closed") this.conversations.addFinished(changed, taskOf(held), { agentId, at });
      if (outcome?.type !== "returned") return;
      if (outcome.forAgent !== undefined) changed.last = { agentId: outcome.forAgent, at };
      else if (changed.last?.agentId === agentId) changed.last = undefined;
    });
    const agent = this.#detach(held);
    if (moved.length > 0) this.#match([...moved, ...this.backlog.bucketsFor(agentId)], this.roster.free);
    if (agent) this.rematch(agent);
    this.#showTo(wasFor);
    this.#showToOwner(conversation);
  }

  requeue(held: HeldTicket): void {
    const wasFor = this.backlog.audienceOf(held);
    const agent = this.#detach(held);
    const buckets = this.#putBack(held);
    this.#match(agent ? [...buckets, ...this.backlog.bucketsFor(agent.id)] : buckets, this.roster.free);
    // A desk lists what is parked there.
    for (const audience of [wasFor, buckets[0]?.audience])
      if (audience?.claim === "parked") this.#showTo(audience.only);
  }

  /** A new priority leaves an offer open, and a named agent does not. */
  direct(held: HeldTicket, direction: Pick<Direction, "priority" | "forAgent">): void {
    const isNamed = direction.forAgent !== undefined;
    Object.assign(held.ticket, direction, isNamed && { notBefore: undefined });
    if (isNamed) held.waitsSince.namedAgent = this.#host.clock.elapsed();
    if (isNamed) this.roster.find(held.agentId)?.noteDeparture({ ticketId: held.ticket.id, reason: "taken-away" });
    if (isNamed || held.state === "queued") this.requeue(held);
  }

  parkedBy(agentId: string): HeldTicket[] {
    return this.backlog
      .keptFor(agentId)
      .flatMap(({ audience, tickets }) => (audience.claim === "parked" ? [...tickets] : []));
  }

  /** From the history. */
  remember({ task, agentId, scriptSelector, groupSelector, at }: PastTask): void {
    const customer =
      this.queues.chosenBy(scriptSelector, groupSelector).conversations && this.#host.tasks?.customerOf(task);
    if (customer === undefined) return;
    const owner = { agentId, at: at - this.#time().origin };
    const moved = this.#changeOwner(this.conversations.of(customer), (each) =>
      this.conversations.addFinished(each, task, owner),
    );
    if (moved.length > 0) this.#match(moved, this.roster.free);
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
      Object.assign(held, this.queues.classify(held.ticket, this.#host.groupSelectorOf(id)));
      this.#applyRules(held, () => taskOf(held));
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
    if (open.size === 0) return;
    const moved: Bucket[] = [];
    for (let next = mostUrgent(open); next; next = mostUrgent(open)) {
      const agent = bestAgent(agents, next.head, next.bucket.audience);
      if (!agent) for (const bucket of open) if (!hasTaker(bucket)) open.delete(bucket);
      for (const bucket of agent ? this.#offer(next.head, agent) : []) {
        open.add(bucket);
        moved.push(bucket);
      }
    }
    // The customer's other tasks may now be for agents who were not asked.
    if (moved.length > 0 && agents !== this.roster.free) this.#match(moved, this.roster.free);
  }

  #time(): FloorTime {
    const { clock } = this.#host;
    const now = clock.elapsed();
    return { now, origin: clock.now() - now };
  }

  /** What follows from its queue and its group, by the config as it is now. It must be in no bucket. */
  #applyRules(held: HeldTicket, readTask: () => Task): void {
    const { ticket, queue, waitsSince, agentId } = held;
    const { tasks } = this.#host;
    const { now, origin } = this.#time();
    const hours = tasks?.hoursOf(ticket.id);
    held.waitsForOwnerUntil = undefined;
    held.calendar = hours?.calendar ?? ALWAYS_OPEN;
    held.dueAt = ticket.dueAt ?? hours?.dueAt(ticket.startsAt ?? ticket.receivedAt) ?? Infinity;
    held.stagesAt = queue.stages.map(({ after }) =>
      after === 0 ? -Infinity : afterOpen(held, waitsSince.escalation, after, origin),
    );

    const customer = queue.conversations && tasks?.customerOf(readTask());
    if (customer !== undefined) this.conversations.tidy(now, this.queues.rememberMs);
    const conversation = customer === undefined ? undefined : this.conversations.of(customer);
    if (conversation === held.conversation) return;
    held.conversation?.open.delete(held);
    held.conversation?.taken.delete(held);
    held.conversation = conversation;
    conversation?.open.add(held);
    if (agentId !== undefined) conversation?.taken.set(held, { agentId, at: held.since - origin });
  }

  /** If the change gives the customer another agent, their waiting tasks are queued anew. Gives those tasks' buckets. */
  #changeOwner(conversation: Conversation | undefined, change: (conversation: Conversation) => unknown): Bucket[] {
    if (!conversation) return [];
    const before = ownerOf(conversation);
    change(conversation);
    const after = ownerOf(conversation);
    if (after === before || isFlood(conversation)) return [];
    const isMoved = (held: HeldTicket) => after?.agentId !== before?.agentId || held.waitsForOwnerUntil === undefined;
    const waiting = [...conversation.open].filter((held) => this.backlog.audienceOf(held) && isMoved(held));
    return [...new Set(waiting.map((held) => (this.#detach(held), this.#enqueue(held))))];
  }

  #showTo(agentId: string | undefined): void {
    const agent = this.roster.find(agentId);
    if (agent) this.roster.changed(agent);
  }

  /** A card lists its customer's other tasks. */
  #showToOwner(conversation: Conversation | undefined): void {
    for (const { agentId } of conversation?.taken.values() ?? []) this.#showTo(agentId);
  }

  /** These two give the buckets to which the customer's other tasks have moved. */
  #offer(held: HeldTicket, agent: Agent): Bucket[] {
    const { clock } = this.#host;
    const ms = this.settings.offerTimeout;
    this.#detach(held);
    held.since = clock.now();
    const moved = this.#assign(held, agent, "offered");
    if (held.queue.assign && held.assigning !== "failed") this.#on.assigned(held, agent);
    else {
      held.offer = { endsAt: clock.elapsed() + ms, ms };
      held.stopTimer = clock.after(ms, () => this.#on.noAnswer(held, agent));
    }
    return moved;
  }

  #assign(held: HeldTicket, agent: Agent, state: "offered" | "accepted"): Bucket[] {
    held.state = state;
    held.agentId = agent.id;
    agent.work.add(held);
    this.roster.restartIdleTime(agent);
    return this.#changeOwner(held.conversation, ({ taken }) =>
      taken.set(held, { agentId: agent.id, at: held.since - this.#time().origin }),
    );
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

  /** Gives its own bucket first. */
  #putBack(held: HeldTicket): Bucket[] {
    const moved = this.#changeOwner(held.conversation, ({ taken }) => taken.delete(held));
    return [this.#enqueue(held), ...moved];
  }

  #enqueue(held: HeldTicket): Bucket {
    const time = this.#time();
    const { audience, until } = audienceOf(held, this.roster, time, this.settings);
    held.state = "queued";
    held.priority = priorityOf(held, audience.stage);
    if (until < Infinity && this.#phase !== "closed") {
      held.stopTimer = this.#host.clock.after(Math.ceil(until - time.now), () => this.requeue(held));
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
      buckets.push(...this.#putBack(held));
    }
    return buckets;
  }
}
