import { backoff } from "../base/clock.ts";
import type { Call, Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";

const LONGEST_PROBE_DELAY = 15_000;
const PROBE_TIMEOUT = 60_000;
/** After an outage, one event may call; each success admits one more, and from here on all. */
const FULL_WINDOW = 256;

export type Probe = (call: Call) => Promise<void>;

export type Health = {
  name: string;
  state: "up" | "down" | "paused";
  /** Of an outage: when it began, and the latest error. */
  since?: number;
  cause?: string;
};

type Outage = { since: number; began: number; cause: string; failedTests: number; cancelTest?: () => void };
type Destination = { name: string; probe?: Probe; window: number; callers: number; outage?: Outage };

/** Which destinations may be called. An outage belongs to the destination, not to the events that met it. */
export class Destinations {
  readonly #all = new Map<string, Destination>();
  readonly #context: Context;
  readonly #firstDelay: number;
  readonly #stopping = new AbortController();
  #paused = new Set<string>();

  /** Some destination may take more calls than before. */
  onOpen: () => void = () => {};
  /** With `atOnce`, its first test succeeded: the failure may have been the event's own. */
  onRecovery: (name: string, atOnce: boolean) => void = () => {};

  constructor(firstDelay: number, context: Context) {
    this.#firstDelay = Math.min(1000, firstDelay);
    this.#context = context;
  }

  /** Without a probe, an outage is tested by letting one event through. */
  register(name: string, probe?: Probe): void {
    this.#get(name).probe = probe;
  }

  hasProbe(name: string): boolean {
    return this.#get(name).probe !== undefined;
  }

  setPaused(names: Iterable<string>): void {
    this.#paused = new Set(names);
    this.onOpen();
  }

  isPaused(name: string): boolean {
    return this.#paused.has(name);
  }

  /** Neither down nor paused. */
  isUsable(name: string): boolean {
    return this.#get(name).window > 0 && !this.#paused.has(name);
  }

  /** Whether one more event may call it. */
  isOpen(name: string | undefined): boolean {
    if (name === undefined) return true;
    const { callers, window } = this.#get(name);
    return callers < window && !this.#paused.has(name);
  }

  /** An event stops being a caller of `from` and becomes one of `to`. */
  shift(from: string | undefined, to: string | undefined): void {
    if (to !== undefined) this.#get(to).callers++;
    if (from !== undefined && this.#get(from).callers-- <= this.#get(from).window) this.onOpen();
  }

  succeeded(name: string): void {
    const destination = this.#get(name);
    // A call that began before the outage proves nothing.
    if (destination.window === 0 || destination.window === Infinity) return;
    destination.window = destination.window < FULL_WINDOW ? destination.window + 1 : Infinity;
    this.#recover(destination);
  }

  failed(name: string, cause: string): void {
    const destination = this.#get(name);
    if (destination.window === 0) return;
    const { clock, log, notices } = this.#context;
    destination.window = 0;
    if (destination.outage) destination.outage.failedTests++;
    else {
      destination.outage = { since: clock.now(), began: clock.elapsed(), cause, failedTests: 0 };
      log.warn(`${name} is down; events wait until it answers: ${cause}`, { destination: name });
      notices.emit({ type: "outage", destination: name, cause });
    }
    this.#testLater(destination, destination.outage, cause);
  }

  /** Tests whatever is down without waiting for the next turn. */
  testNow(): void {
    for (const destination of this.#all.values()) {
      if (destination.outage?.cancelTest) void this.#test(destination, destination.outage);
    }
  }

  health(): Health[] {
    return [...this.#all.values()].map(({ name, outage }) => ({
      name,
      state: this.#paused.has(name) ? "paused" : outage ? "down" : "up",
      ...(outage && { since: outage.since, cause: outage.cause }),
    }));
  }

  close(): void {
    this.#stopping.abort();
    for (const { outage } of this.#all.values()) outage?.cancelTest?.();
  }

  #get(name: string): Destination {
    let destination = this.#all.get(name);
    if (!destination) this.#all.set(name, (destination = { name, window: Infinity, callers: 0 }));
    return destination;
  }

  #testLater(destination: Destination, outage: Outage, cause: string): void {
    outage.cause = cause;
    if (this.#stopping.signal.aborted) return;
    const delay = backoff(outage.failedTests + 1, this.#firstDelay, this.#firstDelay * (LONGEST_PROBE_DELAY / 1000));
    outage.cancelTest = this.#context.clock.after(delay, () => void this.#test(destination, outage));
  }

  async #test(destination: Destination, outage: Outage): Promise<void> {
    outage.cancelTest?.();
    outage.cancelTest = undefined;
    if (this.#paused.has(destination.name)) return this.#testLater(destination, outage, outage.cause);
    try {
      if (destination.probe) await this.#callProbe(destination.probe);
    } catch (error) {
      outage.failedTests++;
      return this.#testLater(destination, outage, messageOf(error));
    }
    destination.window = 1;
    if (destination.probe) this.#recover(destination);
    else this.onOpen();
  }

  async #callProbe(probe: Probe): Promise<void> {
    const timeout = new AbortController();
    const signal = AbortSignal.any([timeout.signal, this.#stopping.signal]);
    const cancel = this.#context.clock.after(PROBE_TIMEOUT, () => timeout.abort(new Error("the probe got no answer")));
    const givenUp = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    await Promise.race([probe({ signal }), givenUp]).finally(cancel);
  }

  #recover(destination: Destination): void {
    const { name, outage } = destination;
    if (outage) {
      const { clock, log, notices } = this.#context;
      destination.outage = undefined;
      log.info(`${name} answers again.`, { destination: name });
      notices.emit({ type: "recovered", destination: name, downMs: clock.elapsed() - outage.began });
      this.onRecovery(name, outage.failedTests === 0);
    }
    this.onOpen();
  }
}
