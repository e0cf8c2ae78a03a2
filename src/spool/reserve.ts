import type { Context } from "../base/context.ts";
import { SpoolUnavailable, type Disk } from "./disk.ts";

/** Free space above the reserve, as a destination. */
export const DISK = "disk";

const MEASURE_EVERY = 1000;
const MEGABYTE = 2 ** 20;

/** Keeps space free for the events that are already in the spool, so that they can drain. */
export class Reserve {
  readonly #measure: () => Promise<boolean>;
  readonly #context: Context;
  readonly #megabytes: number;
  #latest: { at: number; low: Promise<boolean> } | undefined;

  constructor(disk: Disk, root: string, megabytes: number, context: Context) {
    this.#context = context;
    this.#megabytes = megabytes;
    let wasLow = false;
    this.#measure = async () => {
      const free = Math.floor((await disk.freeBytes(root)) / MEGABYTE);
      const low = free < megabytes;
      if (low && !wasLow) {
        const message = `The spool's disk has ${free} MB free, below the reserve of ${megabytes} MB: new tasks are refused.`;
        context.log.error(message);
        const remedy = "Free some space there. Intake opens again by itself.";
        context.notices.emit({ type: "trouble", code: "low-disk", message, remedy });
      }
      if (!low && wasLow) context.log.info("The spool's disk has room again.");
      return (wasLow = low);
    };
  }

  isLow(): Promise<boolean> {
    const at = this.#context.clock.elapsed();
    if (!this.#latest || at - this.#latest.at >= MEASURE_EVERY) this.#latest = { at, low: this.#measure() };
    return this.#latest.low;
  }

  async demand(): Promise<void> {
    if (await this.isLow())
      throw new SpoolUnavailable(DISK, `the spool's disk has less than ${this.#megabytes} MB free`);
  }
}
