import { Heap } from "heap-js";
import type { Clock } from "../base/clock.ts";
import type { Router } from "../routers/router.ts";
import type { Entry } from "../spool/catalog.ts";
import { oldestFirst } from "../spool/names.ts";

/** A little over a second, since the router sees each call slightly later than it is counted here. */
const SECOND = 1050;
/** A task that was called and has not come by then, being paused perhaps, no longer keeps its place. */
const CALL_LAPSES = 2000;

export type RoomParts = { limits(): Router["limits"]; held(): number; wake(entry: Entry): void; clock: Clock };

/** Enforces a router's limits. The excess waits in the spool and is woken oldest first. */
export class Room {
  readonly #parts: RoomParts;
  readonly #heap = new Heap<Entry>(oldestFirst);
  readonly #waiting = new Set<Entry>();
  readonly #called = new Map<Entry, number>();
  /** When the latest calls were made. */
  readonly #calls: number[] = [];
  #counted = false;
  #closed = false;
  #cancelTimer: (() => void) | undefined;

  constructor(parts: RoomParts) {
    this.#parts = parts;
  }

  /** The tickets from before this start have been counted, and their waiters are in line. */
  open(): void {
    this.#counted = true;
    this.callNext();
  }

  close(): void {
    this.#closed = true;
    this.#cancelTimer?.();
  }

  isWaiting(entry: Entry): boolean {
    return this.#waiting.has(entry);
  }

  /** Whether it may call the router now. If not, it is put in line. */
  admits(entry: Entry): boolean {
    const free = this.#free();
    if (free === Infinity) return true;
    const first = this.#first();
    const itsTurn = this.#called.has(entry) || (free > this.#called.size && (!first || entry.id <= first.id));
    if (free > 0 && itsTurn) return true;
    this.#called.delete(entry);
    if (!this.#waiting.has(entry)) this.#heap.push(entry);
    this.#waiting.add(entry);
    if (!this.#cancelTimer) this.#planNextCall();
    return false;
  }

  /** It calls the router now. */
  enter(entry: Entry): void {
    this.leave(entry);
    if (this.#parts.limits()?.perSecond) this.#calls.push(this.#parts.clock.elapsed());
  }

  leave(entry: Entry): void {
    this.#waiting.delete(entry);
    this.#called.delete(entry);
  }

  /** Wakes as many as there is room for. */
  callNext(): void {
    if (this.#waiting.size === 0) return;
    const now = this.#parts.clock.elapsed();
    for (const [entry, at] of this.#called) if (now - at >= CALL_LAPSES) this.#called.delete(entry);
    for (let free = this.#free() - this.#called.size; free > 0; free--) {
      const entry = this.#first();
      if (!entry) return;
      this.#waiting.delete(entry);
      this.#called.set(entry, now);
      this.#parts.wake(entry);
    }
    this.#planNextCall();
  }

  #first(): Entry | undefined {
    while (this.#heap.length > 0 && !this.#waiting.has(this.#heap.peek() as Entry)) this.#heap.pop();
    return this.#heap.peek();
  }

  /** A rate below one a second, or between whole numbers, becomes whole calls in a longer or shorter period. */
  #rate(): { calls: number; period: number } {
    const perSecond = this.#parts.limits()?.perSecond;
    if (!perSecond) return { calls: Infinity, period: 0 };
    const calls = Math.max(1, Math.floor(perSecond));
    return { calls, period: Math.max(1, calls / perSecond) * SECOND };
  }

  #free(): number {
    const { calls, period } = this.#rate();
    const inFlight = this.#parts.limits()?.inFlight ?? Infinity;
    if (calls === Infinity && inFlight === Infinity) return Infinity;
    if (!this.#counted) return 0;
    const since = this.#parts.clock.elapsed() - period;
    while ((this.#calls[0] ?? Infinity) <= since) this.#calls.shift();
    return Math.min(calls - this.#calls.length, inFlight - this.#parts.held());
  }

  #planNextCall(): void {
    this.#cancelTimer?.();
    if (this.#closed) return;
    const { clock } = this.#parts;
    const untilFree = (this.#calls[0] ?? Infinity) + this.#rate().period - clock.elapsed();
    this.#cancelTimer = clock.after(Math.max(1, Math.min(untilFree, CALL_LAPSES / 8)), () => {
      this.#cancelTimer = undefined;
      this.callNext();
    });
  }
}
