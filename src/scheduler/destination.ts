import { callWithin } from "../base/abort.ts";
import { backoff } from "../base/clock.ts";
import type { Call, Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import { Capacity } from "./capacity.ts";
import type { WorkerSettings } from "./settings.ts";

/** In first delays. */
const LONGEST_PROBE_DELAY = 15;
const PROBE_TIMEOUT = 60_000;
/** After an outage one event may call. That doubles with each first delay that brings no failure, and from here on all. */
const FULL_WINDOW = 256;

export type Health = {
  name: string;
  state: "up" | "down" | "paused";
  /** Of an outage: when it began, and the latest error. */
  since?: number;
  cause?: string;
};

const LOOK_FOR_WAITERS_EVERY = 2000;

/** `tests` counts those that have begun. */
type Outage = {
  since: number;
  began: number;
  cause: string;
  tests: number;
  failedTests: number;
  cancelTest?: () => void;
};

type DestinationParts = Context & {
  settings: WorkerSettings;
  stopped: AbortSignal;
  /** It may take more than before. */
  onOpen(): void;
  /** Whether any event waits for it. */
  isAwaited(name: string): boolean;
  /** With `atOnce`, its first test succeeded: the failure may have been the event's own. */
  onRecovery(name: string, atOnce: boolean): void;
};

/** Something that steps call. An outage belongs to it, not to the events that met it. */
export class Destination {
  readonly name: string;
  readonly capacity: Capacity;
  /** A call that changes nothing. Without one, an outage is tested by letting one event through. */
  probe: ((call: Call) => Promise<void>) | undefined;
  listed: "always" | "when down" | "never" = "always";
  paused = false;
  readonly #parts: DestinationParts;
  readonly #firstDelay: number;
  #window = Infinity;
  #outage: Outage | undefined;
  #cancelWidening: (() => void) | undefined;
  #probing: Promise<boolean> | undefined;

  constructor(name: string, parts: DestinationParts) {
    this.name = name;
    this.#parts = parts;
    this.#firstDelay = Math.min(1000, parts.settings.firstRetry);
    this.capacity = new Capacity(parts.settings.concurrency, parts.clock);
  }

  /** Neither down nor paused. */
  get isUsable(): boolean {
    return this.#window > 0 && !this.paused;
  }

  get isInWindow(): boolean {
    return this.capacity.admitted.total < this.#window;
  }

  get health(): Health {
    const outage = this.#outage;
    const state = this.paused ? "paused" : outage ? "down" : "up";
    return { name: this.name, state, ...(outage && { since: outage.since, cause: outage.cause }) };
  }

  /** An event takes (1) or gives up (-1) one of the places that `inFlight` limits. */
  countPlace(group: string, change: 1 | -1): void {
    this.capacity.places.add(group, change);
    this.#parts.onOpen();
  }

  succeeded(): void {
    // A call that began before the outage proves nothing.
    if (this.#window === 0 || this.#window === Infinity) return;
    this.#window++;
    this.#recover();
  }

  failed(cause: string, { isNews = true } = {}): void {
    if (this.#window === 0) return;
    const { name } = this;
    const { clock, log, notices } = this.#parts;
    this.#window = 0;
    this.#cancelWidening?.();
    if (this.#outage) this.#outage.failedTests++;
    else {
      this.#outage = { since: clock.now(), began: clock.elapsed(), cause, tests: 0, failedTests: 0 };
      const state = isNews ? "is down" : "was down when the last run ended";
      log[isNews ? "warn" : "info"](`${name} ${state}; events wait until it answers: ${cause}`, { destination: name });
      if (isNews) notices.emit({ type: "outage", destination: name, cause });
    }
    this.#testLater(this.#outage, cause);
  }

  /** One call that got no answer may be its event's fault. False where no probe can tell. */
  failsProbe(): Promise<boolean> {
    return (this.#probing ??= this.#callProbe()
      .then(
        () => false,
        () => true,
      )
      .finally(() => (this.#probing = undefined)));
  }

  /** If it is down, tests it at once, even while an earlier test hangs. `health` then has the outcome. */
  async testNow(): Promise<void> {
    if (this.#outage && this.#window === 0) await this.#test(this.#outage);
  }

  #testLater(outage: Outage, cause: string): void {
    const { clock, stopped } = this.#parts;
    outage.cause = cause;
    outage.cancelTest?.();
    if (stopped.aborted) return;
    const delay = backoff(outage.failedTests + 1, this.#firstDelay, this.#firstDelay * LONGEST_PROBE_DELAY);
    outage.cancelTest = clock.after(delay, () => void this.#test(outage));
  }

  async #test(outage: Outage): Promise<void> {
    outage.cancelTest?.();
    if (this.paused || this.#parts.stopped.aborted) return this.#testLater(outage, outage.cause);
    const test = ++outage.tests;
    const cause = await this.#callProbe().then(() => undefined, messageOf);
    // Another test has passed meanwhile.
    if (this.#outage !== outage || this.#window > 0) return;
    if (cause !== undefined) {
      if (test < outage.tests) return;
      outage.failedTests++;
      return this.#testLater(outage, cause);
    }
    outage.cancelTest?.();
    // Calls from before the outage may still hang.
    this.#window = this.capacity.admitted.total + 1;
    if (this.probe) return this.#recover();
    this.#parts.onOpen();
    this.#endUnlessAwaited(outage);
  }

  /** With no probe and no event to test it, the outage would be shown for ever. */
  #endUnlessAwaited(outage: Outage): void {
    const { clock, log, stopped } = this.#parts;
    outage.cancelTest = clock.after(LOOK_FOR_WAITERS_EVERY, () => {
      if (this.#outage !== outage || this.#window === 0 || stopped.aborted) return;
      if (this.capacity.admitted.total > 0 || this.#parts.isAwaited(this.name)) return this.#endUnlessAwaited(outage);
      log.info(`No event waits for ${this.name} any more.`, { destination: this.name });
      this.#outage = undefined;
      this.#widenLater();
    });
  }

  async #callProbe(): Promise<void> {
    const { clock, stopped, fence } = this.#parts;
    fence?.check();
    return callWithin({ clock, ms: PROBE_TIMEOUT, name: "the probe", stopped }, (signal) => this.probe?.({ signal }));
  }

  #recover(): void {
    const { name } = this;
    const { clock, log, notices } = this.#parts;
    const outage = this.#outage;
    this.#outage = undefined;
    if (outage) {
      log.info(`${name} answers again.`, { destination: name });
      notices.emit({ type: "recovered", destination: name, downMs: clock.elapsed() - outage.began });
      this.#parts.onRecovery(name, outage.failedTests === 0);
      this.#widenLater();
    }
    this.#parts.onOpen();
  }

  #widenLater(): void {
    this.#cancelWidening = this.#parts.clock.after(this.#firstDelay, () => {
      this.#window = this.#window < FULL_WINDOW ? 2 * this.#window : Infinity;
      if (this.#window < Infinity) this.#widenLater();
      this.#parts.onOpen();
    });
  }
}

/** Every destination by its name. One comes to be when it is first named. */
export class Destinations {
  readonly #all = new Map<string, Destination>();
  readonly #parts: DestinationParts;

  constructor(parts: DestinationParts) {
    this.#parts = parts;
  }

  get(name: string, listed: Destination["listed"] = "always"): Destination {
    let destination = this.#all.get(name);
    if (!destination)
      this.#all.set(name, (destination = Object.assign(new Destination(name, this.#parts), { listed })));
    return destination;
  }

  setPaused(names: string[]): void {
    for (const name of [...this.#all.keys(), ...names]) this.get(name).paused = names.includes(name);
    this.#parts.onOpen();
    this.#parts.notices.emit({ type: "pauses" });
  }

  /** What was down when the last run ended is down until it has passed a test. Without a probe, its events will show. */
  restoreOutages(causes: Record<string, string>): void {
    for (const [name, cause] of Object.entries(causes)) {
      const destination = this.#all.get(name);
      if (!destination?.probe) continue;
      destination.failed(cause, { isNews: false });
      void destination.testNow();
    }
  }

  testNow(): void {
    for (const destination of this.#all.values()) void destination.testNow();
  }

  health(): Health[] {
    const isListed = ({ listed, health }: Destination) =>
      listed === "always" || (listed === "when down" && health.state !== "up");
    return [...this.#all.values()].filter(isListed).map(({ health }) => health);
  }
}
