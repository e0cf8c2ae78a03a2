/** A Clock that moves only when told to. */
export function fakeClock(start = Date.UTC(2026, 0, 5, 9)) {
  let elapsed = 0;
  let offset = start;
  const timers = new Set();
  const settle = () => new Promise((resolve) => setImmediate(resolve));
  function first(end) {
    let next;
    for (const timer of timers) if (timer.at <= end && (!next || timer.at < next.at)) next = timer;
    return next;
  }
  function fire(timer) {
    timers.delete(timer);
    elapsed = Math.max(elapsed, timer.at);
    timer.action();
  }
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
