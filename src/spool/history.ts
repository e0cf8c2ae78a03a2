import type { Clock } from "../base/clock.ts";
import { DayWriter, type DayPosition } from "./day-writer.ts";
import type { Chunk } from "./days.ts";
import { writeLines } from "./event-file.ts";
import { HistoryIndex, type HistoryPlace } from "./history-index.ts";
import { historyFiles, readRecordAt, type Finished } from "./history-reader.ts";
import { HistoryTable, idMark, isId, keyMark, MOST_ROWS, type Traits } from "./history-table.ts";
import { oldestFirst } from "./names.ts";
import { sharedWork } from "./shared-work.ts";

/** `number` counts the events finished in this run, and is 0 for those of earlier runs. */
export type Recent = Traits & { id: string; number: number };
export type Known = Recent & DayPosition;

/** `firstNumber` is that of the table's first row, and 0 if an earlier run wrote its records. */
type Part = { day: string; table: HistoryTable; firstNumber: number };

/** About the most records that a start must read from the days' files, since no index has them yet. */
const INDEX_EVERY = 10_000;

function knownAt({ day, table, firstNumber }: Part, row: number): Known {
  return { day, number: firstNumber && firstNumber + row, ...table.row(row) };
}

/** The days' names tell no order after the clock was set back. A key's ids rise whatever the clock says. */
function isLater(a: Known, b: Known): boolean {
  if (a.number !== b.number) return a.number > b.number;
  return a.day === b.day ? a.offset > b.offset : a.id >= b.id;
}

/** Writes finished events to a file a day, and knows every event in those files. */
export class History {
  readonly #place: HistoryPlace;
  readonly #index: HistoryIndex;
  readonly #writer: DayWriter;
  readonly #flush = sharedWork(() => this.#write());
  #parts: Part[] = [];
  #count = 0;
  #unwritten: { record: Finished; key: string }[] = [];

  constructor(place: HistoryPlace & { keepMs: number }, clock: Clock) {
    this.#place = place;
    this.#index = new HistoryIndex(place);
    this.#writer = new DayWriter({ ...place, journal: "history" }, clock, (days) => this.#keepOnly(days));
  }

  /** Events finished in this run so far. */
  get count(): number {
    return this.#count;
  }

  /** The key's event that finished last. */
  latest(key: string): Known | undefined {
    const mark = keyMark(key);
    let latest: Known | undefined;
    for (const part of this.#parts) {
      const row = part.table.findKey(mark);
      const known = row < 0 ? undefined : knownAt(part, row);
      if (known && (!latest || isLater(known, latest))) latest = known;
    }
    return latest;
  }

  has(id: string): boolean {
    if (!isId(id)) return false;
    const mark = idMark(id);
    return this.#parts.some(({ table }) => table.hasId(mark));
  }

  /** The key's events, oldest first; with `since`, only those that finished after `count` was that. */
  all(key: string, since = -1): Known[] {
    const mark = keyMark(key);
    const found: Known[] = [];
    for (const part of this.#parts) {
      for (let row = part.table.findKey(mark); row >= 0; row = part.table.findKey(mark, row)) {
        const known = knownAt(part, row);
        if (known.number <= since) break;
        found.push(known);
      }
    }
    return found.sort(oldestFirst);
  }

  /** Undefined if its day has been deleted or edited meanwhile. */
  async read({ id, day, offset }: Known): Promise<Finished | undefined> {
    const record = await readRecordAt(this.#place.disk, this.#place.root, day, offset);
    return record?.id === id ? record : undefined;
  }

  /** Call it before the first `add`. */
  async load(): Promise<void> {
    const days = await historyFiles(this.#place.disk, this.#place.root);
    const parts: Part[] = [];
    for (const day of days) {
      for (const table of await this.#index.read(day)) parts.push({ day, table, firstNumber: 0 });
    }
    this.#parts = parts;
    // If this fails, the first record does the same.
    await this.#writer.prepare(days.at(-1)).catch(() => {});
  }

  /** Resolves once on disk. */
  add(record: Finished, key: string): Promise<void> {
    this.#unwritten.push({ record, key });
    return this.#flush();
  }

  /** How much of a day's file is sure to last. */
  sizeOf(day: string): Promise<number> {
    return this.#writer.sizeOf(day);
  }

  /** Each patch is a whole record of the same length, with the same id and ending. It needs no `load`. */
  async patch(day: string, patches: Chunk[]): Promise<void> {
    await this.#writer.patch(day, patches);
    this.#index.refresh(day);
  }

  /** Resolves when no index is being written. A stop need not wait for that. */
  idle(): Promise<void> {
    return this.#index.idle();
  }

  async #write(): Promise<void> {
    const lines = this.#unwritten.splice(0).map(({ record, key }) => ({ record, key, text: writeLines([record]) }));
    let { day, offset } = await this.#writer.append(lines.map(({ text }) => text).join(""));
    for (const { record, key, text } of lines) {
      this.#tableFor(day).push(key, { id: record.id, offset, status: record.status, unconfirmed: record.unconfirmed });
      offset += Buffer.byteLength(text);
      if (++this.#count % INDEX_EVERY === 0) this.#index.refresh(day);
    }
  }

  #tableFor(day: string): HistoryTable {
    const last = this.#parts.at(-1);
    if (last?.firstNumber) {
      const isNext = last.day === day && last.firstNumber + last.table.size === this.#count + 1;
      if (isNext && last.table.size < MOST_ROWS) return last.table;
      last.table.trim();
      this.#index.refresh(last.day);
    }
    const table = new HistoryTable();
    this.#parts.push({ day, table, firstNumber: this.#count + 1 });
    return table;
  }

  #keepOnly(days: string[]): Promise<void> {
    const kept = new Set(days);
    this.#parts = this.#parts.filter(({ day }) => kept.has(day));
    return this.#index.keepOnly(days);
  }
}
