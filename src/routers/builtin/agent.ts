import { foldName } from "../../task/mail-text.ts";
import type { AgentTime } from "../managed.ts";
import type { HeldTicket } from "./held-ticket.ts";
import type { AgentSettings } from "./settings.ts";
import type { Departure } from "./views.ts";
import { OTHER_CHANNELS } from "./words.ts";

const DEPARTURES_KEPT = 20;

export class Agent {
  readonly id: string;
  /** Their id, folded. */
  readonly key: string;
  /** Undefined for one who is gone from the team but still holds tasks. */
  settings: AgentSettings | undefined;
  ready = false;
  /** Why the router made them not ready. */
  reason: "no-answer" | "page-closed" | "held-too-long" | undefined;
  /** Why they are not ready, in their own or a supervisor's words. */
  note: string | undefined;
  /** The time of day at which they last went ready or not ready. */
  since: number | undefined;
  /** They work at the page, not through the API, and so are gone when it is closed. */
  onPage = false;
  departures: Departure[] = [];
  /** The lower, the longer since they went ready, or were given or rid of a task. */
  idleRank = 0;
  /** Their offers and their accepted tasks: both take up capacity. */
  readonly work = new Set<HeldTicket>();
  #skills = new Set<string>();
  #hasSkills = new WeakMap<string[][], boolean>();
  #capacity = new Map<string, number>();

  #time: AgentTime = { readyMs: 0, busyMs: 0 };
  #counted = { upTo: 0, wasReady: false, wasBusy: false };

  constructor(id: string) {
    this.id = id;
    this.key = foldName(id);
  }

  configure(settings: AgentSettings | undefined): void {
    this.settings = settings;
    this.#skills = new Set(settings?.skills);
    this.#hasSkills = new WeakMap();
    this.#capacity = new Map(Object.entries(settings?.capacity ?? {}).map(([name, most]) => [foldName(name), most]));
    if (!settings) this.ready = false;
  }

  /** Call it after each change, with the elapsed time. */
  countTime(now: number): void {
    const { upTo, wasReady, wasBusy } = this.#counted;
    if (wasReady) this.#time.readyMs += now - upTo;
    if (wasReady && wasBusy) this.#time.busyMs += now - upTo;
    let isBusy = false;
    for (const { state } of this.work) isBusy ||= state === "accepted";
    this.#counted = { upTo: now, wasReady: this.ready, wasBusy: isBusy };
  }

  takeTime(now: number): AgentTime {
    this.countTime(now);
    const time = this.#time;
    this.#time = { readyMs: 0, busyMs: 0 };
    return time;
  }

  noteDeparture(departure: Departure): void {
    const others = this.departures.filter(({ ticketId }) => ticketId !== departure.ticketId);
    this.departures = [...others, departure].slice(-DEPARTURES_KEPT);
  }

  hasSkills(skillSets: string[][]): boolean {
    let has = this.#hasSkills.get(skillSets);
    if (has === undefined) {
      has = skillSets.some((skills) => skills.every((skill) => this.#skills.has(skill)));
      this.#hasSkills.set(skillSets, has);
    }
    return has;
  }

  capacityFor(channel: string): number {
    return this.#capacity.get(this.#capacityKey(channel)) ?? 0;
  }

  /** Below 0 when a capacity was lowered under them. */
  spareCapacityFor(channel: string): number {
    const capacityKey = this.#capacityKey(channel);
    let spare = this.capacityFor(channel);
    for (const held of this.work) if (this.#capacityKey(held.channel) === capacityKey) spare--;
    return spare;
  }

  isFree(): boolean {
    if (this.ready) for (const channel of this.#capacity.keys()) if (this.spareCapacityFor(channel) > 0) return true;
    return false;
  }

  #capacityKey(channel: string): string {
    return this.#capacity.has(channel) ? channel : OTHER_CHANNELS;
  }
}
