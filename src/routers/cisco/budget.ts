// Keeps all requests to CCP inside its hourly limit, and shares that limit between polls and the workflow's calls.
import type { Clock } from "../../base/clock.ts";

export type RequestKind = "poll" | "call";

/** Of the hourly limit. What the two leave over pays for the savings that each start begins with. */
const EARNED = 0.97;
const SAVED = 0.02;
const SAVED_AT_START = 0.002;

/** When both kinds wait, they are served in this order. */
const TURNS: RequestKind[] = ["poll", "poll", "call"];
const POLL_SHARE = 2 / 3;

/** The polls' share gets round this many tasks in about 3 minutes; a URL lapses after 5. CCP holds 10,000 at most. */
export function mostInFlight(requestsPerHour: number): number {
  return Math.min(10_000, Math.floor(requestsPerHour / 30));
}

export class Budget {
  readonly pollsPerSecond: number;
  readonly #clock: Clock;
  readonly #perMs: number;
  readonly #capacity: number;
  readonly #waiting: Record<RequestKind, Set<() => void>> = { poll: new Set(), call: new Set() };
  #saved: number;
  #countedAt: number;
  #turn = 0;
  #cancelTimer = () => {};

  constructor(requestsPerHour: number, clock: Clock) {
    this.#clock = clock;
    this.#perMs = (requestsPerHour * EARNED) / 3_600_000;
    this.#capacity = requestsPerHour * SAVED;
    this.#saved = requestsPerHour * SAVED_AT_START;
    this.#countedAt = clock.elapsed();
    this.pollsPerSecond = this.#perMs * 1000 * POLL_SHARE;
  }

  /** How many calls a second get through without queueing: any number while savings last. */
  get callsPerSecond(): number {
    return this.#balance() >= 2 ? Infinity : this.#perMs * 1000 * (1 - POLL_SHARE);
  }

  /** Resolves when one request may be sent, or as soon as `signal` aborts. */
  take(kind: RequestKind, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      if (signal.aborted) return resolve();
      const leave = () => {
        this.#waiting[kind].delete(leave);
        signal.removeEventListener("abort", leave);
        if (signal.aborted) this.#serve();
        resolve();
      };
      signal.addEventListener("abort", leave);
      this.#waiting[kind].add(leave);
      this.#serve();
    });
  }

  #balance(): number {
    const now = this.#clock.elapsed();
    this.#saved = Math.min(this.#capacity, this.#saved + (now - this.#countedAt) * this.#perMs);
    this.#countedAt = now;
    return this.#saved;
  }

  #serve(): void {
    this.#cancelTimer();
    while (this.#waiting.poll.size + this.#waiting.call.size > 0) {
      const missing = 1 - this.#balance();
      if (missing > 0) {
        this.#cancelTimer = this.#clock.after(Math.ceil(missing / this.#perMs), () => this.#serve());
        return;
      }
      const [next] = this.#waiting[TURNS[this.#turn++ % TURNS.length] ?? "poll"];
      if (next) this.#saved -= 1;
      next?.();
    }
  }
}
