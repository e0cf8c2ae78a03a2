/** Runs actions with the same key one after another, in the order of the calls. Not re-entrant. */
export class KeyedLock {
  readonly #waiting = new Map<string, (() => void)[]>();

  async run<T>(key: string, action: () => Promise<T>): Promise<T> {
    let queue = this.#waiting.get(key);
    if (queue) await new Promise<void>((resolve) => queue?.push(resolve));
    else this.#waiting.set(key, (queue = []));
    try {
      return await action();
    } finally {
      const next = queue.shift();
      if (next) next();
      else this.#waiting.delete(key);
    }
  }
}
