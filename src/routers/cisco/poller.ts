import { setMaxListeners } from "node:events";
import type { Clock } from "../../base/clock.ts";

const AT_ONCE = 8;

/** Polls each item when its time has come, in the order in which they fell due, so that none is starved. */
export class Poller<Item> {
  readonly #clock: Clock;
  readonly #poll: (item: Item, signal: AbortSignal) => Promise<void>;
  readonly #timers = new Map<Item, () => void>();
  readonly #due = new Set<Item>();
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
    const fallDue = () => {
      this.#timers.delete(item);
      this.#due.add(item);
      this.#run();
    };
    this.#timers.set(item, this.#clock.after(ms, fallDue));
  }

  remove(item: Item): void {
    this.#timers.get(item)?.();
    this.#timers.delete(item);
    this.#due.delete(item);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#due.clear();
    for (const item of this.#timers.keys()) this.remove(item);
    await Promise.all(this.#running);
  }

  #run(): void {
    for (const item of this.#due) {
      if (this.#running.size >= AT_ONCE) return;
      this.#due.delete(item);
      const running = this.#poll(item, this.#closing.signal).finally(() => {
        this.#running.delete(running);
        this.#run();
      });
      this.#running.add(running);
    }
  }
}
