/** Time, injected so that tests can move it. */
export interface Clock {
  /** Wall-clock milliseconds since 1970. It can jump. */
  now(): number;
  /** Milliseconds from an arbitrary origin. It never jumps: measure durations with it. */
  elapsed(): number;
  /** Calls `action` once after `ms` of elapsed time; the result cancels it. */
  after(ms: number, action: () => void): () => void;
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  after(ms, action) {
    const timer = setTimeout(action, Math.min(ms, LONGEST_TIMER));
    return () => clearTimeout(timer);
  },
};

let latest = { time: NaN, text: "" };

/** In ISO 8601. It is slow to work out, and a busy millisecond asks for it many times. */
export function isoTime(time: number): string {
  if (time !== latest.time) latest = { time, text: new Date(time).toISOString() };
  return latest.text;
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const end = () => {
      cancel();
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const cancel = clock.after(ms, end);
    signal?.addEventListener("abort", end);
  });
}

/** Rejects if `work`, which is called `name`, takes longer than `ms`. */
export function within<T>(clock: Clock, ms: number, name: string, work: T | Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(ms, () => reject(new Error(`${name} passed its deadline of ${ms / 1000} s`)));
    void Promise.resolve(work).then(resolve, reject).then(cancel);
  });
}

/** The delay before try number `failures + 1`: it doubles from `first` up to `longest`. */
export function backoff(failures: number, first: number, longest: number): number {
  return Math.min(longest, first * 2 ** Math.max(0, failures - 1));
}
