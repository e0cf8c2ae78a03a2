import { setMaxListeners } from "node:events";

/** Lets `limit()` jobs run at a time, in the order they came. */
export class Gate {
  readonly #limit: () => number;
  readonly #waiting: (() => void)[] = [];
  #running = 0;

  constructor(limit: () => number) {
    this.#limit = limit;
  }

  async run<T>(job: () => Promise<T>): Promise<T> {
    await new Promise<void>((enter) => {
      this.#waiting.push(enter);
      this.#admit();
    });
    try {
      return await job();
    } finally {
      this.#running -= 1;
      this.#admit();
    }
  }

  #admit(): void {
    while (this.#waiting.length > 0 && this.#running < this.#limit()) {
      this.#running += 1;
      this.#waiting.shift()?.();
    }
  }
}

/**
 * Rejects as soon as `signal` aborts, but lets a request that is under way finish: its reply may be a refused login,
 * which has to be counted, and the next update of its row must not overtake it.
 */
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
