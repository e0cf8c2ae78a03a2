// A day's tables, kept on disk so that a start need not read the day. An index is only a cache: it is made from the
// day's file alone, and used only while it is whole and that file still begins with what it was made from.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { isMissing, listIfThere, type Disk, type FileFacts } from "./disk.ts";
import type { Durable } from "./durable.ts";
import { historyFolder, readHeads } from "./history-reader.ts";
import { HistoryTable, isId, MOST_ROWS, ROW_BYTES, type Traits } from "./history-table.ts";
import { ownPath } from "./layout.ts";
import type { Replica } from "./replica.ts";

export type HistoryPlace = {
  disk: Disk;
  durable: Durable;
  root: string;
  simulated: boolean;
  replica?: Replica | undefined;
};

/** An index is the SHA-256 of the rest, this as a line of JSON, and the tables' rows. */
type Summary = {
  version: number;
  simulated: boolean;
  /** The bytes of the day's file that it stands for, and the digest of their two ends. */
  covered: number;
  ends: string;
  file: Pick<FileFacts, "size" | "mtimeMs">;
  tables: { rows: number; traits: Traits[] }[];
};

const VERSION = 1;
const DIGEST_BYTES = 32;
const END_BYTES = 4096;
/** Fewer bytes of history than this are read in a few milliseconds, and are not worth an index. */
const WORTH_SAVING = 2 ** 18;

const digestOf = (parts: Uint8Array[]) => parts.reduce((sum, part) => sum.update(part), createHash("sha256")).digest();

export class HistoryIndex {
  readonly #place: HistoryPlace;
  readonly #folder: string;
  #background: Promise<unknown> = Promise.resolve();

  constructor(place: HistoryPlace) {
    this.#place = place;
    this.#folder = ownPath(place.root, "history-index");
  }

  /** The tables of a day's file as it is now. What had to be read from the file is saved in the background. */
  async read(day: string): Promise<HistoryTable[]> {
    const { disk, simulated } = this.#place;
    const path = join(historyFolder(this.#place.root), day);
    try {
      const file = await disk.stat(path);
      if (!file?.size) return [];
      const saved = await this.#readSaved(day, path, file).catch(() => undefined);
      const { tables, covered: from } = saved ?? { tables: [], covered: 0 };
      const covered = await readHeads(disk, path, from, file.size, (head) => {
        if (head.simulated !== simulated || !isId(head.id)) return;
        if ((tables.at(-1)?.size ?? MOST_ROWS) === MOST_ROWS) tables.push(new HistoryTable());
        tables.at(-1)?.push(head.key, head);
      });
      tables.at(-1)?.trim();
      if (covered - from >= WORTH_SAVING) {
        const ends = await this.#endsOf(path, covered);
        this.#later(() => this.#save(day, tables, { covered, ends, file }));
      }
      return tables;
    } catch (error) {
      if (isMissing(error)) return [];
      throw error;
    }
  }

  /** Brings a day's index up to date in the background. */
  refresh(day: string): void {
    this.#later(() => this.read(day));
  }

  /** Resolves when nothing is left to do in the background. */
  async idle(): Promise<void> {
    for (let awaited; awaited !== this.#background;) await (awaited = this.#background);
  }

  /** Deletes the indexes of all other days. */
  async keepOnly(days: string[]): Promise<void> {
    const { disk } = this.#place;
    const wanted = new Set(days.map((day) => this.#pathOf(day)));
    const paths = (await listIfThere(disk, this.#folder).catch(() => [])).map((name) => join(this.#folder, name));
    await Promise.allSettled(paths.filter((path) => !wanted.has(path)).map((path) => disk.remove(path)));
  }

  /** A failure only makes the next start slower. */
  #later(work: () => Promise<unknown>): void {
    this.#background = this.#background.then(work).then(
      () => {},
      () => {},
    );
  }

  #pathOf(day: string): string {
    return join(this.#folder, day.replace(/jsonl$/, "index"));
  }

  async #endsOf(path: string, covered: number): Promise<string> {
    const length = Math.min(END_BYTES, covered);
    const ends = [0, covered - length].map((start) => this.#place.disk.read(path, start, length));
    return digestOf(await Promise.all(ends)).toString("hex");
  }

  async #readSaved(day: string, path: string, file: FileFacts) {
    // A row is far shorter than its line.
    const content = await this.#place.disk.read(this.#pathOf(day), 0, file.size);
    const bytes = Buffer.from(content.buffer, content.byteOffset, content.length);
    if (!digestOf([bytes.subarray(DIGEST_BYTES)]).equals(bytes.subarray(0, DIGEST_BYTES))) return undefined;
    let at = bytes.indexOf("\n", DIGEST_BYTES) + 1;
    const summary = JSON.parse(bytes.toString("utf8", DIGEST_BYTES, at)) as Summary;
    if (summary.version !== VERSION || summary.simulated !== this.#place.simulated) return undefined;
    const onlyGrew = file.size > summary.file.size || file.mtimeMs === summary.file.mtimeMs;
    if (!onlyGrew || summary.ends !== (await this.#endsOf(path, summary.covered))) return undefined;
    const tables = summary.tables.map(
      ({ rows, traits }) => new HistoryTable(bytes.subarray(at, (at += rows * ROW_BYTES)), traits),
    );
    return { tables, covered: summary.covered };
  }

  #save(day: string, tables: HistoryTable[], source: Pick<Summary, "covered" | "ends" | "file">): Promise<void> {
    const { durable, simulated } = this.#place;
    const shapes = tables.map(({ size, traits }) => ({ rows: size, traits }));
    const summary: Summary = { version: VERSION, simulated, ...source, tables: shapes };
    const parts = [Buffer.from(`${JSON.stringify(summary)}\n`), ...tables.map(({ bytes }) => bytes)];
    return durable.write(this.#pathOf(day), Buffer.concat([digestOf(parts), ...parts]));
  }
}
