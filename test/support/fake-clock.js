import { Heap } from "heap-js";

/** A Clock that moves only when told to. */
export function fakeClock(start = Date.UTC(2026, 0, 5, 9)) {
  let elapsed = 0;
  let offset = start;
  let made = 0;
  /** A timer that was canceled has no action, and stays until it is on top. */
  const timers = new Heap((a, b) => a.at - b.at || a.number - b.number);
  const settle = () => new Promise((resolve) => setImmediate(resolve));
  function first(end) {
    while (timers.length > 0 && !timers.peek().action) timers.pop();
    return timers.length > 0 && timers.peek().at <= end ? timers.peek() : undefined;
  }
  function fire(timer) {
    const { at, action } = timer;
    timer.action = undefined;
    elapsed = Math.max(elapsed, at);
    action();
  }
  return {
    now: () => offset + elapsed,
    elapsed: () => elapsed,
    after(ms, action) {
      const timer = { at: elapsed + Math.max(0, ms), number: made++, action };
      timers.push(timer);
      return () => void (timer.action = undefined);
    },
    /** Fires the timers that fall due, in order, and lets promises settle after each. */
    async advance(ms) {
      const end = elapsed + ms;
      for (;;) {
        await settle();
        const next = first(end);
        if (!next) break;
        fire(next);
      }
      elapsed = end;
    },
    /** Goes straight to the next timer and fires it. False if there is none. */
    fireNext() {
      const next = first(Infinity);
      if (next) fire(next);
      return next !== undefined;
    },
    /** Moves the wall clock alone. */
    jump(ms) {
      offset += ms;
    },
  };
}
