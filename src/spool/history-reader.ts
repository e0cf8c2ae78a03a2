import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { isMissing, listIfThere, type Disk } from "./disk.ts";
import type { Fact, Header } from "./event-file.ts";
import { ownPath } from "./layout.ts";
import { encodeKey, parseFileName } from "./names.ts";

/** One line of the history: a finished event, with all that its file held. */
export type Finished = {
  id: string;
  kind: string;
  key: string;
  group: string;
  /** ISO 8601. */
  finished: string;
  result: string;
  /** Where a task was left in Siebel. */
  status?: string;
  /** An update of its status had no answer, and may still take effect. */
  unconfirmed?: true | undefined;
  header: Header;
  facts: Fact[];
};

/** What the index needs of a record. `key` is encoded, and `offset` is where the line begins in its file. */
export type Head = Pick<Finished, "id" | "status" | "unconfirmed"> & {
  key: string;
  simulated: boolean;
  offset: number;
};

const CHUNK = 2 ** 18;
const USUAL_LINE = 4096;
const NEWLINE = 0x0a;

export const historyFolder = (root: string): string => ownPath(root, "history");

/** Oldest first. */
export async function historyFiles(disk: Disk, root: string): Promise<string[]> {
  const names = await listIfThere(disk, historyFolder(root));
  return names.filter((name) => /^\d{4}-\d\d-\d\d\.jsonl$/.test(name)).sort();
}

async function* linesFromEnd(disk: Disk, path: string): AsyncGenerator<string[]> {
  let carried = Buffer.alloc(0);
  for (let end = (await disk.stat(path))?.size ?? 0; end > 0; end -= CHUNK) {
    const start = Math.max(0, end - CHUNK);
    const bytes = Buffer.concat([await disk.read(path, start, end - start), carried]);
    const firstWhole = start === 0 ? 0 : bytes.indexOf(NEWLINE) + 1 || bytes.length;
    carried = bytes.subarray(0, firstWhole);
    yield bytes.toString("utf8", firstWhole).split("\n").reverse();
    await setImmediate();
  }
}

function parseLine(line: string): Finished | undefined {
  try {
    // A power cut can leave zeros before a whole line.
    const record = JSON.parse(line.slice(line.lastIndexOf("\0") + 1)) as Partial<Finished> | null;
    return typeof record?.id === "string" && record.header ? (record as Finished) : undefined;
  } catch {
    return undefined;
  }
}

/** A line as evtspool writes it, up to the fields of the header that all events have. */
const OPENING = /^(\{"id":[^{]*,"header":\{"format":\d+,"event":"[^"]*"(?:,"simulated":true)?)[,}]/;

/** Parses only the opening of a line that has its usual form and end, which takes a fraction of the time. */
function parseOpening(line: string): Omit<Finished, "facts"> | undefined {
  const opening = line.endsWith("}]}") && !line.includes("\0") ? OPENING.exec(line)?.[1] : undefined;
  return parseLine(opening ? `${opening}}}` : line);
}

function headOf(line: string, offset: number): Head | undefined {
  const record = parseOpening(line);
  if (!record) return undefined;
  const { id, kind, status, unconfirmed, header } = record;
  // The record's own `key` is for people, and a long one is shortened.
  const name = parseFileName(`${header.event}.evt`);
  const key = name?.id === id ? name.key : encodeKey(kind, String(record.key));
  return { id, key, status, unconfirmed, simulated: Boolean(header.simulated), offset };
}

/** Visits the records between two places in a day's file, oldest first. Gives the end of the last whole line. */
export async function readHeads(disk: Disk, path: string, from: number, to: number, visit: (head: Head) => void) {
  for (let length = CHUNK; from < to; await setImmediate()) {
    const wanted = Math.min(length, to - from);
    const read = await disk.read(path, from, wanted);
    const bytes = Buffer.from(read.buffer, read.byteOffset, read.length);
    const isLast = from + wanted === to || bytes.length < wanted;
    const take = (start: number, end: number) => {
      const head = end > start && headOf(bytes.toString("utf8", start, end), from + start);
      if (head) visit(head);
    };
    let start = 0;
    for (let end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) take(start, end);
    // A record may have lost nothing but its line break.
    if (isLast) return (take(start, bytes.length), from + start);
    from += start;
    length = start === 0 ? 2 * length : CHUNK;
  }
  return from;
}

/** The record whose line begins at `offset` of a day's file, if there is one. */
export async function readRecordAt(disk: Disk, root: string, day: string, offset: number) {
  try {
    for (let length = USUAL_LINE; ; length *= 8) {
      const bytes = Buffer.from(await disk.read(join(historyFolder(root), day), offset, length));
      const end = bytes.indexOf(NEWLINE);
      if (end >= 0 || bytes.length < length) return parseLine(bytes.toString("utf8", 0, end < 0 ? undefined : end));
    }
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

type Wanted = (line: string) => boolean;

/** Newest first, in bounded memory, without torn lines. `wanted` picks lines before they are parsed. Needs no lock. */
export async function* readDay(disk: Disk, root: string, day: string, wanted?: Wanted): AsyncGenerator<Finished> {
  try {
    for await (const lines of linesFromEnd(disk, join(historyFolder(root), day))) {
      for (const line of lines) {
        const record = line && (wanted?.(line) ?? true) ? parseLine(line) : undefined;
        if (record) yield record;
      }
    }
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
}

/** As `readDay`, for all days. */
export async function* readHistory(disk: Disk, root: string, wanted?: Wanted): AsyncGenerator<Finished> {
  for (const day of (await historyFiles(disk, root)).reverse()) yield* readDay(disk, root, day, wanted);
}
