// The content of an event's file: JSON Lines, the event first and then one fact a line.
import type { Attribution } from "../base/actor.ts";
import { BadInput, codeOf, messageOf } from "../base/errors.ts";
import { decodeText } from "../base/text.ts";
import type { Disk } from "./disk.ts";

export const FORMAT = 1;
export const LARGEST_FILE = 64 * 2 ** 20;

/** `event` is the file's name without its state. The other fields belong to the event's kind. */
export type Header = { format: number; event: string; simulated?: true } & Record<string, unknown>;
/** `at` is an ISO 8601 time, added when the fact is written. */
export type Fact = { fact: string; at?: string };

export type EventFile = {
  header: Header;
  facts: Fact[];
  /** The bytes are not plain JSON Lines, or end in a torn line: the file is written anew before it grows. */
  untidy: boolean;
  /** So many of the last facts are in memory alone, until the next append. */
  unwritten?: number;
};

/** No retry will help until someone changes the file. */
export class Unreadable extends Error {}

/** The file is for another release, or another kind of run, and is left untouched. */
export class NotOurs extends Error {}

/** The facts that the spool and the scheduler write, for every kind of event. */
export type RunFact = { at?: string } &
  /** `cause` is absent when the whole daemon died. */
  (
    | { fact: "strike"; strike: 1 | 2; step?: string; cause?: string }
    /** The strikes no longer count: it ran to a safe point, or an administrator requeued it. */
    | { fact: "cleared" }
    | ({ fact: "requeued" } & Attribution)
    | { fact: "error"; step: string; cause: string; state: "error" | "paused"; nextTry: string; timeout?: true }
  );

export function strikesOf({ facts }: EventFile): number {
  const last = (facts as RunFact[]).findLast(({ fact }) => ["strike", "cleared", "requeued"].includes(fact));
  return last?.fact === "strike" ? last.strike : 0;
}

export function writeLines(values: object[]): string {
  return values.map((value) => `${JSON.stringify(value)}\n`).join("");
}

/** Cuts text into its top-level objects, wherever an editor has broken the lines. `rest` is an unfinished one. */
function splitObjects(text: string): { objects: string[]; rest: string } {
  const objects = [];
  let [depth, start, inString] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (inString) {
      if (character === "\\") at++;
      else if (character === '"') inString = false;
    } else if (character === '"') inString = true;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) objects.push(text.slice(start, (start = at + 1)));
  }
  return { objects, rest: text.slice(start).trimStart() };
}

function parseRecord(text: string, index: number): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message would quote the customer's text.
    throw new Unreadable(`record ${index + 1} is not valid JSON`);
  }
}

/** A file as evtspool writes it, or undefined. */
function readTidy(text: string): unknown[] | undefined {
  if (!text.endsWith("}\n") || text.includes("\ufffd")) return undefined;
  try {
    return text.slice(0, -1).split("\n").map(parseRecord);
  } catch {
    return undefined;
  }
}

/** A file that an editor has saved, or that a power cut has left with a torn or zeroed end. */
function readUntidy(bytes: Buffer): unknown[] {
  const ours = bytes[0] === 0x7b && bytes[1] === 0x22;
  const whole = ours && bytes.includes(0) ? bytes.subarray(0, bytes.indexOf(0)) : bytes;
  // A torn line may stop within a character; whole records end in ASCII.
  const end = ours ? whole.findLastIndex((byte) => byte < 0x80) + 1 : whole.length;
  const { objects, rest } = splitObjects(decodeText(whole.subarray(0, end)));
  // An append that was cut short has no line break. Anything else was typed, and is not ours to drop.
  if (rest.includes("\n")) throw new Unreadable(`record ${objects.length + 1} is not valid JSON`);
  return objects.map(parseRecord);
}

function has(value: unknown, field: string, type: string): boolean {
  return typeof (value as Record<string, unknown> | null | undefined)?.[field] === type;
}

/** Throws Unreadable or NotOurs. */
export function parseEventFile(content: Uint8Array): EventFile {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.length);
  const text = bytes.toString();
  // Looked at first, since a later format need not be JSON Lines after its opening.
  checkFormat(Number(/^\{"format":(\d+)/.exec(text)?.[1]));
  const tidy = readTidy(text);
  try {
    const [header, ...facts] = tidy ?? readUntidy(bytes);
    if (has(header, "format", "number")) checkFormat((header as Header).format);
    if (!has(header, "format", "number") || !has(header, "event", "string")) {
      throw new Unreadable(bytes.length === 0 ? "the file is empty" : "the file does not start with an event");
    }
    const odd = facts.findIndex((fact) => !has(fact, "fact", "string"));
    if (odd >= 0) throw new Unreadable(`record ${odd + 2} has no "fact"`);
    return { header: header as Header, facts: facts as Fact[], untidy: !tidy };
  } catch (error) {
    throw error instanceof BadInput ? new Unreadable(error.message) : error;
  }
}

function checkFormat(format: number): void {
  if (format > FORMAT) throw new NotOurs(`it has format ${format}, which needs a later release of evtspool`);
}

/** Throws Unreadable for what is the file's fault, and the disk's own error for the rest. */
export async function readBytes(disk: Disk, path: string): Promise<Uint8Array> {
  try {
    const bytes = await disk.read(path, 0, LARGEST_FILE + 1);
    if (bytes.length > LARGEST_FILE) throw new Unreadable(`the file is larger than ${LARGEST_FILE / 2 ** 20} MiB`);
    return bytes;
  } catch (error) {
    throw ["EACCES", "EISDIR", "ESPIPE"].includes(codeOf(error) as string) ? new Unreadable(messageOf(error)) : error;
  }
}
