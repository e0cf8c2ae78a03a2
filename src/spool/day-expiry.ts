// Which days of a journal may go. A clock that has jumped ahead looks just like a long stop, so the date is believed
// only as far as something else bears it out.
import type { Clock } from "../base/clock.ts";

const DAY = 86_400_000;
/** A date is believed after this many days with a file of their own, or of running without a jump. */
const DAYS_TO_BELIEVE = 7;
const SMALLEST_JUMP = 3_600_000;

export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

export class Expiry {
  readonly #clock: Clock;
  readonly #keepMs: number;
  /** Since this elapsed time, the wall clock has been `origin` ahead of it. */
  #steady: { since: number; origin: number };

  constructor(clock: Clock, keepMs: number) {
    this.#clock = clock;
    this.#keepMs = keepMs;
    this.#steady = { since: clock.elapsed(), origin: clock.now() - clock.elapsed() };
  }

  /** The first day to keep, given the names of the days' files, oldest first. */
  firstKept(names: string[]): string {
    return dayOf(Math.max(0, this.#believedTime(names) - this.#keepMs));
  }

  #believedTime(names: string[]): number {
    const [now, elapsed] = [this.#clock.now(), this.#clock.elapsed()];
    if (Math.abs(now - elapsed - this.#steady.origin) >= SMALLEST_JUMP) {
      this.#steady = { since: elapsed, origin: now - elapsed };
    }
    if (elapsed - this.#steady.since >= DAYS_TO_BELIEVE * DAY) return now;
    const days = names.map((name) => Date.parse(name.slice(0, 10))).filter((day) => day <= now);
    const witnesses = days.slice(-DAYS_TO_BELIEVE);
    const shown = (witnesses[0] ?? 0) + (witnesses.length - 1) * DAY;
    // After a gap, the newest file may be the work of a jump, and stand for no day that has passed.
    return now < shown + DAY ? now : shown - DAY;
  }
}
