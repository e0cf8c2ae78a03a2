import { join } from "node:path";
import type { Clock } from "../base/clock.ts";
import { isFull, isMissing } from "./disk.ts";
import { dayOf, Expiry } from "./history-expiry.ts";
import type { HistoryPlace } from "./history-index.ts";
import { historyFiles, historyFolder, readDay } from "./history-reader.ts";

/** A day's file, and a place in it. */
export type HistoryPosition = { day: string; offset: number };

/** Appends to the history's file of the day, and deletes old days. One call at a time. */
export class HistoryWriter {
  readonly #place: HistoryPlace;
  readonly #clock: Clock;
  readonly #expiry: Expiry;
  readonly #onDays: (days: string[]) => Promise<void>;
  /** The end of the file that is known to exist and to end in a whole line. */
  #end: HistoryPosition | undefined;

  /** `onDays` is told which files hold records, whenever a file is opened. */
  constructor(place: HistoryPlace & { keepMs: number }, clock: Clock, onDays: (days: string[]) => Promise<void>) {
    this.#place = place;
    this.#clock = clock;
    this.#expiry = new Expiry(clock, place.keepMs);
    this.#onDays = onDays;
  }

  /**
   * A run that was killed may have left its last records unsynced. A history with no file gets one, since that can be
   * appended to when the disk has no inode left.
   */
  prepare(newest: string | undefined): Promise<void> {
    const { disk, durable } = this.#place;
    return newest ? disk.append(this.#pathOf(newest), "", true) : durable.write(this.#pathOf(this.#today()), "");
  }

  /** Resolves once on disk, with the place where `text` begins. */
  async append(text: string): Promise<HistoryPosition> {
    const end = this.#end;
    this.#end = undefined;
    const { day, offset, torn } = end?.day === this.#today() ? { ...end, torn: false } : await this.#open();
    const written = torn ? `\n${text}` : text;
    try {
      await this.#place.disk.append(this.#pathOf(day), written, true);
    } catch (error) {
      // An administrator has deleted the file.
      if (end && isMissing(error)) return this.append(text);
      throw error;
    }
    await this.#place.replica?.commitHistory(day, offset, written);
    const start = offset + Number(torn);
    this.#end = { day, offset: start + Buffer.byteLength(text) };
    return { day, offset: start };
  }

  #today(): string {
    return `${dayOf(this.#clock.now())}.jsonl`;
  }

  #pathOf(day: string): string {
    return join(historyFolder(this.#place.root), day);
  }

  async #open(): Promise<HistoryPosition & { torn: boolean }> {
    const { disk } = this.#place;
    const day = await this.#chooseFile();
    const path = this.#pathOf(day);
    const offset = (await disk.stat(path))?.size ?? 0;
    const kept = await this.#deleteOldDays(day);
    await this.#onDays(kept.filter((each) => each !== day || offset > 0));
    return { day, offset, torn: offset > 0 && (await disk.read(path, offset - 1, 1))[0] !== 0x0a };
  }

  /** Today's, or if that cannot be made the newest: events free their inodes only once the history has them. */
  async #chooseFile(): Promise<string> {
    const { disk, durable, root } = this.#place;
    let day = this.#today();
    if (!(await disk.stat(this.#pathOf(day)))) {
      try {
        await durable.write(this.#pathOf(day), "");
        return day;
      } catch (error) {
        const newest = isFull(error) ? (await historyFiles(disk, root)).at(-1) : undefined;
        if (!newest) throw error;
        day = newest;
      }
    }
    await durable.syncFolder(historyFolder(root));
    return day;
  }

  /** Gives the days that are left. */
  async #deleteOldDays(inUse: string): Promise<string[]> {
    const { disk, root } = this.#place;
    const days = new Set(await historyFiles(disk, root));
    const firstKept = this.#expiry.firstKept([...days]);
    const remove = async (day: string) => {
      // It may have stood in for a later day.
      const last = await readDay(disk, root, day).next();
      if (!last.done && last.value.finished >= firstKept) return;
      await disk.remove(this.#pathOf(day));
      days.delete(day);
    };
    for (const day of days) if (day < firstKept && day !== inUse) await remove(day).catch(() => {});
    return [...days];
  }
}
