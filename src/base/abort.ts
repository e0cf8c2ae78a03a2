type Reject = (reason: unknown) => void;

/** Those that wait on each signal. They share one listener, since adding and removing one is slow. */
const waiting = new WeakMap<AbortSignal, Set<Reject>>();

function waitingOn(signal: AbortSignal): Set<Reject> {
  const known = waiting.get(signal);
  if (known) return known;
  const rejects = new Set<Reject>();
  waiting.set(signal, rejects);
  signal.addEventListener("abort", () => rejects.forEach((reject) => reject(signal.reason)));
  return rejects;
}

/** Rejects as soon as `signal` aborts. What `start` has begun goes on. */
export function unlessAborted<T>(signal: AbortSignal, start: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const rejects = waitingOn(signal).add(reject);
    void start()
      .then(resolve, reject)
      .then(() => rejects.delete(reject));
  });
}
