// The history and the audit log are journals: a folder with a file of JSON lines for each day in UTC.
import { setImmediate } from "node:timers/promises";
import { isMissing, listIfThere, type Disk } from "./disk.ts";
import { ownPath } from "./layout.ts";

const JOURNALS = ["audit", "history"] as const;
export type Journal = (typeof JOURNALS)[number];

/** Bytes of a day's file, and where they begin. */
export type Chunk = { start: number; bytes: Uint8Array };

const READ_AT_ONCE = 2 ** 18;
const CHUNK_BYTES = 2 ** 20;
const NEWLINE = 0x0a;

/** The names of its files, oldest first. */
export async function listDays(disk: Disk, root: string, journal: Journal): Promise<string[]> {
  const names = await listIfThere(disk, ownPath(root, journal));
  return names.filter((name) => /^\d{4}-\d\d-\d\d\.jsonl$/.test(name)).sort();
}

/** Those of every journal, as paths in the spool's own folder, which is how a replica names them. */
export async function listAllDays(disk: Disk, root: string): Promise<string[]> {
  const lists = JOURNALS.map(async (each) => (await listDays(disk, root, each)).map((day) => `${each}/${day}`));
  return (await Promise.all(lists)).flat();
}

export async function* readChunks(disk: Disk, path: string, from: number, to: number): AsyncGenerator<Chunk> {
  for (let start = from; start < to; start += CHUNK_BYTES)
    yield { start, bytes: await disk.read(path, start, Math.min(CHUNK_BYTES, to - start)) };
}

export const endOf = ({ start, bytes }: Chunk): number => start + bytes.length;

/** The chunk's bytes, with whatever falls into it of the patches written over them. */
export function patched(chunk: Chunk, patches: Chunk[]): Uint8Array {
  const bytes = Buffer.from(chunk.bytes);
  for (const patch of patches) {
    const [from, to] = [Math.max(patch.start, chunk.start), Math.min(endOf(patch), endOf(chunk))];
    if (from < to) bytes.set(patch.bytes.subarray(from - patch.start, to - patch.start), from - chunk.start);
  }
  return bytes;
}

/** Newest first, some at a time. It ends if the file is deleted. Needs no lock. */
export async function* linesFromEnd(disk: Disk, path: string): AsyncGenerator<string[]> {
  let carried = Buffer.alloc(0);
  try {
    for (let end = (await disk.stat(path))?.size ?? 0; end > 0; end -= READ_AT_ONCE) {
      const start = Math.max(0, end - READ_AT_ONCE);
      const bytes = Buffer.concat([await disk.read(path, start, end - start), carried]);
      const firstWhole = start === 0 ? 0 : bytes.indexOf(NEWLINE) + 1 || bytes.length;
      carried = bytes.subarray(0, firstWhole);
      yield bytes.toString("utf8", firstWhole).split("\n").reverse();
      await setImmediate();
    }
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
}

type LineVisitor = (line: string, offset: number, length: number) => void;

/** Visits the lines between two places in a file, oldest first. Gives the end of the last whole line. */
export async function readLines(disk: Disk, path: string, from: number, to: number, visit: LineVisitor) {
  for (let length = READ_AT_ONCE; from < to; await setImmediate()) {
    const wanted = Math.min(length, to - from);
    const read = await disk.read(path, from, wanted);
    const bytes = Buffer.from(read.buffer, read.byteOffset, read.length);
    const isLast = from + wanted === to || bytes.length < wanted;
    const take = (start: number, end: number) =>
      end > start && visit(bytes.toString("utf8", start, end), from + start, end - start);
    let start = 0;
    for (let end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) take(start, end);
    // A record may have lost nothing but its line break.
    if (isLast) return (take(start, bytes.length), from + start);
    from += start;
    length = start === 0 ? 2 * length : READ_AT_ONCE;
  }
  return from;
}

/** Undefined for a line that is torn. */
export function parseJsonLine(line: string): unknown {
  try {
    // A power cut can leave zeros before a whole line.
    return JSON.parse(line.slice(line.lastIndexOf("\0") + 1));
  } catch {
    return undefined;
  }
}
