import type { Clock } from "../base/clock.ts";
import { KeyedLock } from "../base/keyed-lock.ts";
import { dayOf, Expiry } from "./day-expiry.ts";
import { endOf, linesFromEnd, listDays, patched, readChunks, type Chunk, type Journal } from "./days.ts";
import { isFull, isMissing, type Disk } from "./disk.ts";
import type { Durable } from "./durable.ts";
import { ownPath } from "./layout.ts";
import type { Replica } from "./replica.ts";

/** A day's file, and a place in it. */
export type DayPosition = { day: string; offset: number };

export type JournalPlace = {
  disk: Disk;
  durable: Durable;
  root: string;
  journal: Journal;
  keepMs: number;
  replica?: Replica | undefined;
};

/** The first time in a line of either journal is when it was written. */
const WRITTEN_AT = /"(?:finished|at)":"([^"]+)"/;

/** Appends to a journal's file of the day, and deletes old days. */
export class DayWriter {
  readonly #place: JournalPlace;
  readonly #clock: Clock;
  readonly #expiry: Expiry;
  readonly #onDays: ((days: string[]) => Promise<void>) | undefined;
  readonly #lock = new KeyedLock();
  /** The end of the file that is known to exist and to end in a whole line. */
  #end: DayPosition | undefined;

  /** `onDays` is told which files hold records, whenever a file is opened. */
  constructor(place: JournalPlace, clock: Clock, onDays?: (days: string[]) => Promise<void>) {
    this.#place = place;
    this.#clock = clock;
    this.#expiry = new Expiry(clock, place.keepMs);
    this.#onDays = onDays;
  }

  /**
   * A run that was killed may have left its last records unsynced. A journal with no file gets one, since that can be
   * appended to when the disk has no inode left.
   */
  prepare(newest: string | undefined): Promise<void> {
    const { disk, durable } = this.#place;
    return newest ? disk.append(this.#pathOf(newest), "", true) : durable.write(this.#pathOf(this.#today()), "");
  }

  /** Resolves once on disk, with the place where `text` begins. */
  append(text: string): Promise<DayPosition> {
    return this.#lock.run("", () => this.#append(text));
  }

  /** Without an append that is under way, which a crash could still undo. */
  sizeOf(day: string): Promise<number> {
    return this.#lock.run("", async () => (await this.#place.disk.stat(this.#pathOf(day)))?.size ?? 0);
  }

  /**
   * Writes over parts of a day, whose records all keep their places. A copy takes the file's place, since a power cut
   * could tear a line that is changed where it lies. Appends wait only for the copy's last part.
   */
  async patch(day: string, patches: Chunk[]): Promise<void> {
    const { disk, durable, journal, replica } = this.#place;
    const path = this.#pathOf(day);
    // The replica must have the lines, and goes first: it can mend the file, but not the other way round.
    await this.#lock.run("", async () => {});
    await replica?.commitPatches(`${journal}/${day}`, patches);
    let copied = 0;
    async function copyOn(temporary: string): Promise<boolean> {
      const file = await disk.stat(path);
      for await (const chunk of readChunks(disk, path, copied, file?.size ?? 0)) {
        await disk.append(temporary, patched(chunk, patches), true);
        copied = endOf(chunk);
      }
      return file !== undefined;
    }
    await durable.withTemporary("", async (temporary) => {
      await copyOn(temporary);
      await this.#lock.run("", async () => {
        // The next append then makes sure of the new file's name, even if this fails to.
        this.#end = undefined;
        await ((await copyOn(temporary)) ? durable.install(temporary, path) : disk.remove(temporary));
      });
    });
  }

  async #append(text: string): Promise<DayPosition> {
    const { disk, journal, replica } = this.#place;
    const end = this.#end;
    this.#end = undefined;
    const { day, offset, torn } = end?.day === this.#today() ? { ...end, torn: false } : await this.#open();
    const written = torn ? `\n${text}` : text;
    try {
      await disk.append(this.#pathOf(day), written, true);
    } catch (error) {
      // An administrator has deleted the file.
      if (end && isMissing(error)) return this.#append(text);
      throw error;
    }
    await replica?.commitLines(`${journal}/${day}`, offset, written);
    const start = offset + Number(torn);
    this.#end = { day, offset: start + Buffer.byteLength(text) };
    return { day, offset: start };
  }

  #today(): string {
    return `${dayOf(this.#clock.now())}.jsonl`;
  }

  #pathOf(day: string): string {
    return ownPath(this.#place.root, this.#place.journal, day);
  }

  async #open(): Promise<DayPosition & { torn: boolean }> {
    const { disk } = this.#place;
    const day = await this.#chooseFile();
    const path = this.#pathOf(day);
    const offset = (await disk.stat(path))?.size ?? 0;
    const kept = await this.#deleteOldDays(day);
    await this.#onDays?.(kept.filter((each) => each !== day || offset > 0));
    return { day, offset, torn: offset > 0 && (await disk.read(path, offset - 1, 1))[0] !== 0x0a };
  }

  /** Today's, or if that cannot be made the newest: events free their inodes only once the history has them. */
  async #chooseFile(): Promise<string> {
    const { disk, durable, root, journal } = this.#place;
    let day = this.#today();
    if (!(await disk.stat(this.#pathOf(day)))) {
      try {
        await durable.write(this.#pathOf(day), "");
        return day;
      } catch (error) {
        const newest = isFull(error) ? (await listDays(disk, root, journal)).at(-1) : undefined;
        if (!newest) throw error;
        day = newest;
      }
    }
    await durable.syncFolder(ownPath(root, journal));
    return day;
  }

  async #lastWritten(day: string): Promise<string> {
    for await (const lines of linesFromEnd(this.#place.disk, this.#pathOf(day))) {
      const time = WRITTEN_AT.exec(lines.find((line) => WRITTEN_AT.test(line)) ?? "")?.[1];
      if (time) return time;
    }
    return "";
  }

  /** Gives the days that are left. */
  async #deleteOldDays(inUse: string): Promise<string[]> {
    const { disk, root, journal } = this.#place;
    const days = new Set(await listDays(disk, root, journal));
    const firstKept = this.#expiry.firstKept([...days]);
    const remove = async (day: string) => {
      // It may have stood in for a later day.
      if ((await this.#lastWritten(day)) >= firstKept) return;
      await disk.remove(this.#pathOf(day));
      days.delete(day);
    };
    for (const day of days) if (day < firstKept && day !== inUse) await remove(day).catch(() => {});
    return [...days];
  }
}
