import { z } from "zod";
import type { Store } from "../../base/context.ts";
import { messageOf } from "../../base/errors.ts";
import type { Log } from "../../base/log.ts";

const NAME = "alerts-told";
const stored = z.record(z.string(), z.array(z.string())).catch({});

/** Which channel has been told of which `.crash` and `.failed` files. Losing this only repeats an alert. */
export class SentAlerts {
  readonly #ids = new Map<string, Set<string>>();
  readonly #store: Store;
  readonly #log: Log;

  constructor(store: Store, log: Log) {
    this.#store = store;
    this.#log = log;
  }

  async load(): Promise<void> {
    const channels = stored.parse(await this.#store.read(NAME));
    for (const [channel, ids] of Object.entries(channels)) this.#ids.set(channel, new Set(ids));
  }

  has(channel: string, id: string): boolean {
    return this.#ids.get(channel)?.has(id) ?? false;
  }

  add(channel: string, ids: Iterable<string>): Promise<void> {
    this.#ids.set(channel, new Set([...(this.#ids.get(channel) ?? []), ...ids]));
    return this.#save();
  }

  all(): string[] {
    return [...this.#ids.values()].flatMap((ids) => [...ids]);
  }

  async forget(gone: string[]): Promise<void> {
    let changed = false;
    for (const ids of this.#ids.values()) for (const id of gone) changed = ids.delete(id) || changed;
    if (changed) await this.#save();
  }

  async #save(): Promise<void> {
    try {
      await this.#store.write(NAME, Object.fromEntries([...this.#ids].map(([channel, ids]) => [channel, [...ids]])));
    } catch (error) {
      this.#log.warn(`Cannot note which alerts were sent, so they may be sent again: ${messageOf(error)}`);
    }
  }
}
