import { Heap } from "heap-js";
import type { Clock } from "../base/clock.ts";

/** The wall clock can jump, so a long wait is not left to one timer. */
const LONGEST_SLEEP = 1000;

/**
 * Calls `onDue` for each item when `time()` reaches its moment, with one timer for all. When the time is set back, all
 * fall due, so that their owner can work their moments out anew.
 */
export class Timetable<T> {
  readonly #heap = new Heap<{ at: number; item: T }>((a, b) => a.at - b.at);
  readonly #due = new Map<T, number>();
  readonly #clock: Clock;
  readonly #time: () => number;
  readonly #onDue: (item: T) => void;
  #cancel: (() => void) | undefined;
  #latest = -Infinity;

  constructor(clock: Clock, time: () => number, onDue: (item: T) => void) {
    this.#clock = clock;
    this.#time = time;
    this.#onDue = onDue;
  }

  get(item: T): number | undefined {
    return this.#due.get(item);
  }

  set(item: T, at: number): void {
    if (this.#due.get(item) === at) return;
    const first = at < (this.#heap.peek()?.at ?? Infinity);
    this.#due.set(item, at);
    this.#heap.push({ at, item });
    if (first) this.#arm();
  }

  delete(item: T): void {
    this.#due.delete(item);
  }

  clear(): void {
    this.#due.clear();
    this.#heap.clear();
    this.#cancel?.();
  }

  #arm(): void {
    this.#cancel?.();
    const next = this.#heap.peek();
    if (!next) return;
    const now = this.#time();
    this.#latest = Math.max(this.#latest, now);
    this.#cancel = this.#clock.after(Math.min(LONGEST_SLEEP, Math.ceil(next.at - now)), () => this.#fire());
  }

  #fire(): void {
    const now = this.#time();
    const limit = now < this.#latest ? Infinity : now;
    this.#latest = now;
    const due: T[] = [];
    for (let next = this.#heap.peek(); next && next.at <= limit; next = this.#heap.peek()) {
      this.#heap.pop();
      if (this.#due.get(next.item) !== next.at) continue;
      this.#due.delete(next.item);
      due.push(next.item);
    }
    this.#arm();
    for (const item of due) this.#onDue(item);
  }
}
