// A round of polls can take 3 of a URL's 5 minutes, so after a restart it must go on where it stopped.
// This is only a hint: without it, every task is still polled.
import { messageOf } from "../../base/errors.ts";
import type { RouterHost } from "../router.ts";

const NAME = "cisco-poll-order";
const SAVE_EVERY = 15_000;

export class PollOrder {
  readonly #host: RouterHost;
  readonly #saved: Promise<Map<unknown, number>>;
  /** Those asked about since this start, longest ago first. */
  readonly #asked = new Set<string>();
  /** The others, with their places before the start. */
  readonly #resumed = new Map<string, number>();
  #savedAt: number;

  constructor(host: RouterHost) {
    this.#host = host;
    this.#savedAt = host.clock.elapsed();
    this.#saved = host.store.read(NAME).then(
      (list) => new Map(Array.isArray(list) ? list.map((reference, place) => [reference, place]) : []),
      () => new Map(),
    );
  }

  /** How many tasks should be polled before this one. One that is not listed was created later than all of them. */
  async resume(reference: string): Promise<number> {
    const saved = await this.#saved;
    const place = saved.get(reference) ?? saved.size;
    if (!this.#asked.has(reference)) this.#resumed.set(reference, place);
    return place;
  }

  moveToEnd(reference: string): void {
    this.forget(reference);
    this.#asked.add(reference);
    const now = this.#host.clock.elapsed();
    if (now - this.#savedAt < SAVE_EVERY) return;
    this.#savedAt = now;
    const resumed = [...this.#resumed].sort(([, a], [, b]) => a - b).map(([each]) => each);
    this.#host.store.write(NAME, [...resumed, ...this.#asked]).catch((error: unknown) => {
      this.#host.log.debug("The order of polls could not be saved", { cause: messageOf(error) });
    });
  }

  forget(reference: string): void {
    this.#asked.delete(reference);
    this.#resumed.delete(reference);
  }
}
