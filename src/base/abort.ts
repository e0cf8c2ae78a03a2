import { setMaxListeners } from "node:events";
import { within, type Clock } from "./clock.ts";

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

/** Gives `call` up, and aborts its signal, after `ms` or when `stopped` aborts. */
export async function callWithin<T>(
  { clock, ms, name, stopped }: { clock: Clock; ms: number; name: string; stopped: AbortSignal },
  call: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  const givenUp = new AbortController();
  try {
    return await unlessAborted(stopped, () => within(clock, ms, name, call(givenUp.signal)));
  } catch (error) {
    givenUp.abort(error);
    throw error;
  }
}
