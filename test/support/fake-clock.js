/** A Clock that moves only when told to. */
export function fakeClock(start = Date.UTC(2026, 0, 5, 9)) {
  let elapsed = 0;
  let offset = start;
  const timers = new Set();
  const settle = () => new Promise((resolve) => setImmediate(resolve));
  return {
    now: () => offset + elapsed,
    elapsed: () => elapsed,
    after(ms, action) {
      const timer = { at: elapsed + Math.max(0, ms), action };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    /** Fires the timers that fall due, in order, and lets promises settle after each. */
    async advance(ms) {
      const end = elapsed + ms;
      for (;;) {
        await settle();
        let next;
        for (const timer of timers) if (timer.at <= end && (!next || timer.at < next.at)) next = timer;
        if (!next) break;
        timers.delete(next);
        elapsed = Math.max(elapsed, next.at);
        next.action();
      }
      elapsed = end;
    },
    /** Moves the wall clock alone. */
    jump(ms) {
      offset += ms;
    },
  };
}
