import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import type { Clock } from "../../base/clock.ts";

const AT_ONCE = 8;

/** Polls each item when its time has come, in the order in which they fell due, so that none is starved. */
export class Poller<Item> {
  readonly #clock: Clock;
  readonly #poll: (item: Item, signal: AbortSignal) => Promise<void>;
  /** An item keeps its timer until its poll starts. */
  readonly #timers = new Map<Item, () => void>();
  readonly #limit = pLimit(AT_ONCE);
  readonly #running = new Set<Promise<void>>();
  readonly #closing = new AbortController();

  /** `poll` must not reject. */
  constructor(clock: Clock, poll: (item: Item, signal: AbortSignal) => Promise<void>) {
    this.#clock = clock;
    this.#poll = poll;
    setMaxListeners(2 * AT_ONCE, this.#closing.signal);
  }

  schedule(item: Item, ms: number): void {
    if (this.#closing.signal.aborted) return;
    this.remove(item);
    const timer = this.#clock.after(ms, () => void this.#limit(() => this.#run(item, timer)));
    this.#timers.set(item, timer);
  }

  remove(item: Item): void {
    this.#timers.get(item)?.();
    this.#timers.delete(item);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    for (const item of this.#timers.keys()) this.remove(item);
    await Promise.all(this.#running);
  }

  async #run(item: Item, timer: () => void): Promise<void> {
    // It was removed or scheduled anew while it waited for its turn.
    if (this.#timers.get(item) !== timer) return;
    this.#timers.delete(item);
    const running = this.#poll(item, this.#closing.signal);
    this.#running.add(running);
    await running;
    this.#running.delete(running);
  }
}
