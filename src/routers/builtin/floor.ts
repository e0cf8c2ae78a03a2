import type { Clock } from "../../base/clock.ts";
import type { Ticket } from "../router.ts";
import type { Agent } from "./agent.ts";
import { audienceOf, bestAgent, mayOffer } from "./audience.ts";
import { Backlog, mostUrgent, type Line } from "./backlog.ts";
import { holderOf, waitsOf, type Entry } from "./entry.ts";
import { Queues } from "./queues.ts";
import type { Roster } from "./roster.ts";
import type { BuiltinSettings } from "./settings.ts";

/**
 * Where every ticket is: in a line, or with an agent. Nothing here waits or writes.
 * Between calls no free agent may have any waiting task, so each change need match only what it touched.
 */
export class Floor {
  readonly entries = new Map<string, Entry>();
  readonly backlog = new Backlog();
  readonly roster: Roster;
  settings: BuiltinSettings;
  queues: Queues;
  readonly #clock: Clock;
  readonly #onNoAnswer: (entry: Entry, agent: Agent) => void;
  #phase: "starting" | "open" | "closed" = "starting";
  #serial = 0;

  constructor(
    settings: BuiltinSettings,
    roster: Roster,
    clock: Clock,
    onNoAnswer: (entry: Entry, agent: Agent) => void,
  ) {
    this.settings = settings;
    this.queues = new Queues(settings);
    this.roster = roster;
    this.#clock = clock;
    this.#onNoAnswer = onNoAnswer;
    roster.configure(settings.agents);
  }

  open(): void {
    if (this.#phase !== "starting") return;
    this.#phase = "open";
    this.#match(this.backlog.lines(), this.roster.free);
  }

  close(): void {
    this.#phase = "closed";
    for (const entry of this.entries.values()) entry.stopTimer?.();
  }

  add(ticket: Ticket): Entry {
    const [now, elapsed] = [this.#clock.now(), this.#clock.elapsed()];
    const asElapsed = (time: number) => elapsed - Math.max(0, now - time);
    const receivedAt = asElapsed(ticket.receivedAt);
    const waits = waitsOf(ticket, now);
    const waitsSince = {
      escalation: asElapsed(waits.escalation),
      preferredAgent: asElapsed(waits.preferredAgent),
      someoneElse: asElapsed(waits.someoneElse),
    };
    const { queue, channel } = this.queues.sort(ticket);
    const entry: Entry = { ticket, serial: this.#serial++, receivedAt, waitsSince, queue, channel, state: "queued" };
    this.entries.set(ticket.id, entry);
    const holder = holderOf(ticket);
    if (holder === undefined) {
      this.requeue(entry);
    } else {
      const agent = this.roster.findOrAdd(holder);
      this.#give(entry, agent, "accepted");
      this.settle(agent);
    }
    return entry;
  }

  /** Forgets the ticket, in whatever state. */
  remove(entry: Entry): void {
    if (this.entries.get(entry.ticket.id) !== entry) return;
    this.entries.delete(entry.ticket.id);
    const agent = this.#lift(entry);
    if (agent) this.settle(agent);
  }

  requeue(entry: Entry): void {
    const agent = this.#lift(entry);
    const line = this.#enqueue(entry);
    this.#match(agent ? [line, ...this.backlog.linesFor(agent.id)] : [line], this.roster.free);
  }

  /** Call it when an agent's readiness or room has changed. */
  settle(agent: Agent): void {
    const lines = this.#takeBackOffers(agent);
    this.roster.changed(agent);
    if (lines.length > 0) this.#match([...lines, ...this.backlog.linesFor(agent.id)], this.roster.free);
    else if (agent.isFree()) this.#match(this.backlog.linesFor(agent.id), [agent]);
  }

  reconfigure(settings: BuiltinSettings): void {
    this.settings = settings;
    this.queues = new Queues(settings);
    this.roster.configure(settings.agents);
    const waiting = [...this.entries.values()].filter(({ state }) => state === "queued");
    for (const entry of waiting) this.#lift(entry);
    for (const entry of this.entries.values()) Object.assign(entry, this.queues.sort(entry.ticket));
    for (const entry of waiting) this.#enqueue(entry);
    for (const agent of this.roster.all()) {
      this.#takeBackOffers(agent);
      this.roster.changed(agent);
    }
    this.#match(this.backlog.lines(), this.roster.free);
  }

  #match(lines: Line[], agents: Iterable<Agent>): void {
    if (this.#phase !== "open") return;
    const hasTaker = ({ audience }: Line) => {
      for (const agent of agents) if (mayOffer(agent, audience)) return true;
      return false;
    };
    const open = new Set(lines.filter(hasTaker));
    for (let next = mostUrgent(open); next; next = mostUrgent(open)) {
      const agent = bestAgent(agents, next.head, next.line.audience);
      if (agent) this.#offer(next.head, agent);
      else open.delete(next.line);
    }
  }

  #offer(entry: Entry, agent: Agent): void {
    const ms = this.settings.offerTimeout;
    this.#lift(entry);
    entry.offer = { endsAt: this.#clock.elapsed() + ms, ms };
    entry.stopTimer = this.#clock.after(ms, () => this.#onNoAnswer(entry, agent));
    this.#give(entry, agent, "offered");
  }

  #give(entry: Entry, agent: Agent, state: "offered" | "accepted"): void {
    entry.state = state;
    entry.agentId = agent.id;
    agent.work.add(entry);
    this.roster.stir(agent);
  }

  /** Takes it out of its line, or from its agent, whom it gives. */
  #lift(entry: Entry): Agent | undefined {
    const agent = this.roster.find(entry.agentId);
    entry.stopTimer?.();
    entry.agentId = entry.offer = entry.stopTimer = undefined;
    this.backlog.remove(entry);
    if (agent?.work.delete(entry)) this.roster.stir(agent);
    return agent;
  }

  #enqueue(entry: Entry): Line {
    const now = this.#clock.elapsed();
    const preferred = this.roster.find(entry.ticket.task.MCA_PreferredAgentID);
    const { audience, until } = audienceOf(entry, preferred, now, this.settings);
    entry.state = "queued";
    if (until < Infinity && this.#phase !== "closed") {
      entry.stopTimer = this.#clock.after(Math.ceil(until - now), () => this.requeue(entry));
    }
    return this.backlog.add(entry, audience);
  }

  /** Those of an agent who is not ready, or has no room for them any more. */
  #takeBackOffers(agent: Agent): Line[] {
    const lines: Line[] = [];
    for (const entry of [...agent.work].toReversed()) {
      if (entry.state !== "offered" || (agent.ready && agent.roomFor(entry.channel) >= 0)) continue;
      this.#lift(entry);
      lines.push(this.#enqueue(entry));
    }
    return lines;
  }
}
