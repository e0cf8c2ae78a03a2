import type { Context } from "../base/context.ts";
import { numberText } from "../base/counts.ts";
import { SpoolUnavailable, type Disk } from "./disk.ts";
import type { SpoolSettings } from "./settings.ts";

/** Free space and inodes above the reserve, as a destination. */
export const DISK = "disk";

const MEASURE_EVERY = 1000;
const MEGABYTE = 2 ** 20;

type ReserveSettings = Pick<SpoolSettings, "reserveMegabytes" | "reserveInodes">;

/** `has` goes on from "the disk has". */
export type Shortage = { has: string; remedy: string };

export const FREE_INODES = "Delete files there that are not events: each takes an inode, however small. See: df -i";

/** Undefined if the disk of `path` is above its reserve. */
export async function findShortage(disk: Disk, path: string, limits: ReserveSettings): Promise<Shortage | undefined> {
  const megabytes = Math.floor((await disk.freeBytes(path)) / MEGABYTE);
  const inodes = await disk.freeInodes(path);
  const short = [
    { free: megabytes, reserve: limits.reserveMegabytes, unit: "MB", remedy: "Free some space there." },
    { free: inodes, reserve: limits.reserveInodes, unit: "inodes", remedy: FREE_INODES },
  ].filter(({ free, reserve }) => free < reserve);
  if (short.length === 0) return undefined;
  const amounts = short.map(
    ({ free, reserve, unit }) =>
      `${numberText(free)} ${unit} free, below the reserve of ${numberText(reserve)} ${unit}`,
  );
  return { has: amounts.join(", and "), remedy: short.map(({ remedy }) => remedy).join(" ") };
}

/** Keeps space and inodes free for the events that are already in the spool, so that they can drain. */
export class Reserve {
  readonly #measure: () => Promise<Shortage | undefined>;
  readonly #context: Context;
  readonly #spareBytes: () => Promise<number>;
  #latest: { at: number; shortage: Promise<Shortage | undefined> } | undefined;

  constructor(disk: Disk, root: string, limits: ReserveSettings, context: Context) {
    this.#context = context;
    this.#spareBytes = async () => (await disk.freeBytes(root)) - limits.reserveMegabytes * MEGABYTE;
    let before: Shortage | undefined;
    this.#measure = async () => {
      const shortage = await findShortage(disk, root, limits);
      if (shortage && shortage.remedy !== before?.remedy) {
        const message = `The spool's disk has ${shortage.has}: new tasks are refused.`;
        context.log.error(message);
        const remedy = `Intake opens again by itself when there is room. ${shortage.remedy}`;
        context.notices.emit({ type: "trouble", code: "low-disk", message, remedy });
      }
      if (!shortage && before) context.log.info("The spool's disk has room again.");
      return (before = shortage);
    };
  }

  shortage(): Promise<Shortage | undefined> {
    const at = this.#context.clock.elapsed();
    if (!this.#latest || at - this.#latest.at >= MEASURE_EVERY) this.#latest = { at, shortage: this.#measure() };
    return this.#latest.shortage;
  }

  async isLow(): Promise<boolean> {
    return (await this.shortage()) !== undefined;
  }

  async hasRoomFor(bytes: number): Promise<boolean> {
    return bytes <= (await this.#spareBytes());
  }

  async demand(): Promise<void> {
    const shortage = await this.shortage();
    if (shortage) throw new SpoolUnavailable(DISK, `the spool's disk has ${shortage.has}`);
  }
}
