import { foldName } from "../../task/mail-text.ts";
import type { HeldTicket } from "./held-ticket.ts";
import type { AgentSettings } from "./settings.ts";
import type { Departure } from "./views.ts";
import { OTHER_CHANNELS } from "./words.ts";

const DEPARTURES_KEPT = 20;

export class Agent {
  readonly id: string;
  /** Undefined for one who is gone from the team but still holds tasks. */
  settings: AgentSettings | undefined;
  ready = false;
  /** Why the router made them not ready. */
  reason: "no-answer" | "page-closed" | undefined;
  /** They work at the page, not through the API, and so are gone when it is closed. */
  onPage = false;
  departures: Departure[] = [];
  /** The lower, the longer since they went ready, or were given or rid of a task. */
  idleRank = 0;
  /** Their offers and their accepted tasks: both take up capacity. */
  readonly work = new Set<HeldTicket>();
  #skills = new Set<string>();
  #capacity = new Map<string, number>();

  constructor(id: string) {
    this.id = id;
  }

  configure(settings: AgentSettings | undefined): void {
    this.settings = settings;
    this.#skills = new Set(settings?.skills);
    this.#capacity = new Map(Object.entries(settings?.capacity ?? {}).map(([name, most]) => [foldName(name), most]));
    if (!settings) this.ready = false;
  }

  noteDeparture(departure: Departure): void {
    const others = this.departures.filter(({ ticketId }) => ticketId !== departure.ticketId);
    this.departures = [...others, departure].slice(-DEPARTURES_KEPT);
  }

  hasSkills(skillSets: string[][]): boolean {
    return skillSets.some((skills) => skills.every((skill) => this.#skills.has(skill)));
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
    return this.ready && [...this.#capacity.keys()].some((channel) => this.spareCapacityFor(channel) > 0);
  }

  #capacityKey(channel: string): string {
    return this.#capacity.has(channel) ? channel : OTHER_CHANNELS;
  }
}
