import { backoff } from "../../base/clock.ts";
import type { Context } from "../../base/context.ts";
import { messageOf } from "../../base/errors.ts";
import type { Alert } from "./alert.ts";
import type { Channel } from "./channels.ts";
import { writeDigest, type AlertOrigin, type AlertsOfKind } from "./digest.ts";

/** Of each kind, a digest spells out this many and counts the rest. */
const SAMPLES = 20;
/** Alerts that come together, as at a start, go out together. */
const GATHER = 250;
const RETRY = { first: 2000, longest: 60_000 };
/** While a kind goes on, its digests grow further apart, up to this many times `digestEvery`. */
const LONGEST_QUIET = 12;

type Route = { channel: Channel; digestEvery: number };

/** What one channel has yet to be told. Its size is bounded, however long the channel is dead. */
export class Outbox {
  #route: Route;
  #byKind = new Map<string, AlertsOfKind>();
  /** The ids of the parked events among them. */
  #eventIds = new Set<string>();
  readonly #quiet = new Map<string, { until: number; ms: number }>();
  readonly #origin: AlertOrigin;
  readonly #onDelivered: (ids: Set<string>) => void;
  readonly #context: Context;
  #failures = 0;
  #retryAt = -Infinity;
  #cancelTimer: (() => void) | undefined;
  #sending: Promise<void> | undefined;
  #closed = false;

  constructor(route: Route, origin: AlertOrigin, onDelivered: (ids: Set<string>) => void, context: Context) {
    this.#route = route;
    this.#origin = origin;
    this.#onDelivered = onDelivered;
    this.#context = context;
  }

  hears(group: string | undefined): boolean {
    const { groups } = this.#route.channel;
    return groups === undefined || (group !== undefined && groups.includes(group));
  }

  /** The new settings may be the cure, so a failed message is tried again at once. */
  reroute(route: Route): void {
    this.#route = route;
    this.#retryAt = -Infinity;
    this.#plan();
  }

  /** `eventId` is handed to `onDelivered` once the alert has been delivered. */
  add(alert: Alert, eventId?: string): void {
    if (eventId !== undefined) this.#eventIds.add(eventId);
    const isNew = !this.#byKind.has(alert.kind);
    this.#merge(alert.kind, { count: 1, samples: [alert] });
    if (isNew) this.#plan();
  }

  /** Makes a last try at what is pending. Never rejects. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#cancelTimer?.();
    await this.#sending;
    if (this.#byKind.size > 0) await this.#send();
  }

  #merge(kind: string, { count, samples }: AlertsOfKind): void {
    const topic = this.#byKind.get(kind) ?? { count: 0, samples: [] };
    this.#byKind.set(kind, topic);
    topic.count += count;
    topic.samples.push(...samples.slice(0, SAMPLES - topic.samples.length));
  }

  #plan(): void {
    this.#cancelTimer?.();
    if (this.#sending || this.#closed || this.#byKind.size === 0) return;
    const { clock } = this.#context;
    const due = Math.min(...[...this.#byKind.keys()].map((kind) => this.#quiet.get(kind)?.until ?? -Infinity));
    const delay = Math.max(GATHER, due - clock.elapsed(), this.#retryAt - clock.elapsed());
    this.#cancelTimer = clock.after(delay, () => {
      this.#sending = this.#send().then(() => {
        this.#sending = undefined;
        this.#plan();
      });
    });
  }

  async #send(): Promise<void> {
    const { clock, log } = this.#context;
    const { channel } = this.#route;
    const [byKind, eventIds] = [this.#byKind, this.#eventIds];
    [this.#byKind, this.#eventIds] = [new Map(), new Set()];
    const digest = writeDigest(byKind, this.#origin);
    try {
      await channel.send(digest);
    } catch (error) {
      const later = this.#byKind;
      this.#byKind = byKind;
      for (const [kind, topic] of later) this.#merge(kind, topic);
      for (const eventId of eventIds) this.#eventIds.add(eventId);
      this.#retryAt = clock.elapsed() + backoff(++this.#failures, RETRY.first, RETRY.longest);
      const message = `Cannot send an alert; it is tried again: ${messageOf(error)}`;
      return log[this.#failures === 1 ? "warn" : "debug"](message, { to: channel.name });
    }
    this.#failures = 0;
    for (const kind of byKind.keys()) this.#keepQuiet(kind);
    log.info(`Sent an alert: ${digest.subject}`, { to: channel.name });
    if (eventIds.size > 0) this.#onDelivered(eventIds);
  }

  #keepQuiet(kind: string): void {
    const now = this.#context.clock.elapsed();
    const { digestEvery } = this.#route;
    const last = this.#quiet.get(kind);
    // It went out early, along with another kind.
    if (last && now < last.until) return;
    const goesOn = last !== undefined && now < last.until + digestEvery;
    const ms = goesOn ? Math.min(2 * last.ms, LONGEST_QUIET * digestEvery) : digestEvery;
    this.#quiet.set(kind, { until: now + ms, ms });
  }
}
