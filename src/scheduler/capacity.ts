import type { Clock } from "../base/clock.ts";
import type { Need } from "./event-type.ts";

/** A little over a second, since the peer sees each call slightly later than it is counted here. */
const SECOND = 1050;

export type Limits = {
  /** Calls at once for all groups together, and the rows in one. Without it, each group has `worker.concurrency`. */
  sessions?: number;
  batchSize?: number;
  /** For limited steps: how many may begin in a second, and how many places events may hold. */
  perSecond?: number;
  inFlight?: number;
  /** The groups for which places are kept free. */
  groups?: readonly string[];
};

class GroupCounts extends Map<string, number> {
  total = 0;

  of(group: string): number {
    return this.get(group) ?? 0;
  }

  add(group: string, change: number): void {
    this.total += change;
    if (this.set(group, this.of(group) + change).get(group) === 0) this.delete(group);
  }
}

/** Counts what one destination has been given, and says whether it can take more. */
export class Capacity {
  limits: () => Limits = () => ({});
  readonly admitted = new GroupCounts();
  /** Those that events hold, and one for each limited step that is admitted and has not begun. */
  readonly places = new GroupCounts();
  readonly #clock: Clock;
  readonly #concurrency: number;
  readonly #loads = { fresh: { calls: 0, rows: 0 }, check: { calls: 0, rows: 0 }, retry: { calls: 0, rows: 0 } };
  /** When the latest limited steps began. */
  readonly #begun: number[] = [];
  #notBegun = 0;

  constructor(concurrency: number, clock: Clock) {
    this.#concurrency = concurrency;
    this.#clock = clock;
  }

  /** A step is admitted (1) or has ended (-1). */
  count(group: string, { background, batched }: Need, change: 1 | -1): void {
    this.admitted.add(group, change);
    this.#loads[background ?? "fresh"][batched ? "rows" : "calls"] += change;
  }

  /** A limited step is admitted (1), or begins or turns out not to be wanted (-1). */
  reserve(group: string, { limited }: Need, change: 1 | -1): void {
    if (limited === "rate and place") this.places.add(group, change);
    if (limited) this.#notBegun += change;
  }

  countInRate(): void {
    if (this.limits().perSecond) this.#begun.push(this.#clock.elapsed());
  }

  /** `contended`: foreground work waits for this destination. */
  hasSlot(group: string, { background, batched }: Need, contended: boolean): boolean {
    const { sessions, batchSize = 1 } = this.limits();
    const { fresh, check, retry } = this.#loads;
    const slots = sessions ?? this.#concurrency;
    const retries = retry.calls + retry.rows / batchSize;
    const behind = retries + check.calls + check.rows / batchSize;
    // Background work keeps one slot, and leaves one.
    if (background && behind >= 1 && (contended || behind >= slots - 1)) return false;
    if (background === "retry" && retries >= slots / 2) return false;
    if (sessions === undefined) return this.admitted.of(group) < slots;
    // Batches and single calls are each sure of half the sessions. One batch more is ready, so that none goes half full.
    const calls = fresh.calls + check.calls + retry.calls;
    const batches = (fresh.rows + check.rows + retry.rows) / batchSize;
    if (batched) return batches + Math.min(calls, sessions / 2) < sessions + 1;
    return calls + Math.min(Math.ceil(batches), sessions / 2) < sessions;
  }

  /** The milliseconds until the rate allows one more. A fraction becomes whole calls in a longer period. */
  rateDelay(): number {
    const { perSecond } = this.limits();
    if (!perSecond) return 0;
    const calls = Math.max(1, Math.floor(perSecond));
    const period = Math.max(1, calls / perSecond) * SECOND;
    const since = this.#clock.elapsed() - period;
    while ((this.#begun[0] ?? Infinity) <= since) this.#begun.shift();
    return this.#begun.length + this.#notBegun < calls ? 0 : (this.#begun[0] ?? since + period) - since;
  }

  /**
   * A place cannot be taken back, so some are kept free beforehand. Half of them are divided among the groups, and a
   * group that has its part leaves the others theirs.
   */
  hasPlace(group: string, { limited }: Need): boolean {
    if (limited !== "rate and place") return true;
    const { inFlight = Infinity, groups = [] } = this.limits();
    const free = inFlight - this.places.total;
    if (free <= 0 || free > inFlight / 2) return free > 0;
    const part = Math.ceil(inFlight / 2 / groups.length);
    if (this.places.of(group) < part) return true;
    return free > groups.reduce((kept, other) => kept + Math.max(0, part - this.places.of(other)), 0);
  }
}
