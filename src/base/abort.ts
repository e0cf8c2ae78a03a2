import { setMaxListeners } from "node:events";

/** Rejects as soon as `signal` aborts. What `start` has begun goes on. */
export function unlessAborted<T>(signal: AbortSignal, start: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason);
    // Any number of calls may share one signal.
    setMaxListeners(0, signal);
    signal.addEventListener("abort", abort);
    void start()
      .then(resolve, reject)
      .then(() => signal.removeEventListener("abort", abort));
  });
}
