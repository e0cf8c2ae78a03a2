import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { isMissing, listIfThere, type Disk } from "./disk.ts";
import type { Fact, Header } from "./event-file.ts";
import { ownPath } from "./layout.ts";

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

const CHUNK = 2 ** 20;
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

/** Newest first, in bounded memory, without torn lines. `wanted` picks lines before they are parsed. Needs no lock. */
export async function* readHistory(
  disk: Disk,
  root: string,
  wanted: (line: string) => boolean = () => true,
): AsyncGenerator<Finished> {
  for (const name of (await historyFiles(disk, root)).reverse()) {
    try {
      for await (const lines of linesFromEnd(disk, join(historyFolder(root), name))) {
        for (const line of lines) {
          const record = line && wanted(line) ? parseLine(line) : undefined;
          if (record) yield record;
        }
      }
    } catch (error) {
      if (!isMissing(error)) throw error;
    }
  }
}
