import { join } from "node:path";
import { linesFromEnd, listDays, parseJsonLine, readLines } from "./days.ts";
import { isMissing, type Disk } from "./disk.ts";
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

const USUAL_LINE = 4096;
const NEWLINE = 0x0a;

export const historyFolder = (root: string): string => ownPath(root, "history");

/** Oldest first. */
export const historyFiles = (disk: Disk, root: string): Promise<string[]> => listDays(disk, root, "history");

export function parseLine(line: string): Finished | undefined {
  const record = parseJsonLine(line) as Partial<Finished> | null | undefined;
  return typeof record?.id === "string" && record.header ? (record as Finished) : undefined;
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
export function readHeads(disk: Disk, path: string, from: number, to: number, visit: (head: Head) => void) {
  return readLines(disk, path, from, to, (line, offset) => {
    const head = headOf(line, offset);
    if (head) visit(head);
  });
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
  for await (const lines of linesFromEnd(disk, join(historyFolder(root), day))) {
    for (const line of lines) {
      const record = line && (wanted?.(line) ?? true) ? parseLine(line) : undefined;
      if (record) yield record;
    }
  }
}

/** As `readDay`, for all days. */
export async function* readHistory(disk: Disk, root: string, wanted?: Wanted): AsyncGenerator<Finished> {
  for (const day of (await historyFiles(disk, root)).reverse()) yield* readDay(disk, root, day, wanted);
}
