// What a request asks for, whether it came over HTTP or as a dropped file.
import { forEachGently, walk } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import { PackedList } from "../base/packed-list.ts";
import { decodePieces } from "../base/pieces.ts";
import { printable, shorten, strictDecoder } from "../base/text.ts";
import type { XmlSource } from "../soap/xml-stream.ts";
import { checkIdIsWhole, noteOnLostText, readMediaUrl, readTask, TASK_FIELDS, type Task } from "../task/task.ts";
import type { TimeStyle } from "../task/time.ts";
import type { Inbox, Origin } from "../workflow/inbox.ts";
import { readJsonRecords } from "./json-records.ts";
import type { IntakeReceipt } from "./replies.ts";
import { readSoapRecords, type EnvelopeWatcher, type SoapOperation } from "./soap-records.ts";

/** `problems` name each invalid record and why. They hold no subject, so they may be logged. */
export type Request = { tasks: Iterable<Task>; removals: string[]; problems: string[] };

/** In bytes. */
export const LARGEST_REQUEST = 32 * 1024 * 1024;
export const MOST_TASKS = 20_000;
/** Enough to share a folder sync, and few enough to leave file handles and turns for other requests. */
const HANDED_IN_AT_ONCE = 64;
const MOST_PROBLEMS_NAMED = 10;

const FIELDS = new Set<string>(TASK_FIELDS);
const SPELLINGS = new Map(TASK_FIELDS.map((field) => [field.toLowerCase(), field]));

export class TooLarge extends BadInput {}

export function checkSize(bytes: number): void {
  if (bytes <= LARGEST_REQUEST) return;
  throw new TooLarge(`the request is larger than ${LARGEST_REQUEST / 2 ** 20} MiB: send fewer tasks at a time`);
}

export const nameProblems = (problems: string[]) => problems.slice(0, MOST_PROBLEMS_NAMED).join("; ");

function nameOf(record: unknown, index: number): string {
  const id = (record as { MediaURL?: unknown } | null)?.MediaURL;
  const known = typeof id === "string" && id.trim();
  return `task ${index + 1}${known ? ` (${printable(shorten(known, 60))})` : ""}`;
}

/** Unknown fields are dropped, but dropping a miscased MCA_RouteTimeStamp would route the task too early. */
function checkSpelling(record: unknown): void {
  if (typeof record !== "object" || record === null) return;
  for (const name in record) {
    if (FIELDS.has(name)) continue;
    const field = SPELLINGS.get(name.toLowerCase());
    if (field && !(field in record)) throw new BadInput(`write the field ${name} as ${field}`);
  }
}

/** Checks records as they come. Nothing may be stored before the request has ended well, so the valid ones wait here. */
class Gatherer {
  readonly #timeStyle: TimeStyle;
  readonly #tasks = new PackedList<Task>();
  readonly #removals = new PackedList<string>();
  readonly #problems = new PackedList<string>();
  #count = 0;

  constructor(timeStyle: TimeStyle) {
    this.#timeStyle = timeStyle;
  }

  readonly add = (record: unknown, operation: SoapOperation = "NewTask"): void => {
    const index = this.#count++;
    if (index === MOST_TASKS) {
      throw new TooLarge(`the request has too many tasks: the limit is ${MOST_TASKS}, so send fewer at a time`);
    }
    try {
      checkIdIsWhole(record);
      if (operation === "RemoveTask") return this.#removals.push(readMediaUrl(record));
      checkSpelling(record);
      this.#tasks.push(readTask(record, this.#timeStyle));
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      this.#problems.push(`${nameOf(record, index)}: ${error.message}`);
    }
  };

  request(): Request {
    return { tasks: this.#tasks, removals: [...this.#removals], problems: [...this.#problems] };
  }
}

/** Throws BadInput. */
export async function readSoapRequest(
  source: XmlSource,
  timeStyle: TimeStyle,
  watcher: EnvelopeWatcher = {},
): Promise<{ operation: SoapOperation; request: Request }> {
  const gatherer = new Gatherer(timeStyle);
  const operation = await readSoapRecords(source, gatherer.add, watcher);
  return { operation, request: gatherer.request() };
}

/** Throws BadInput. */
export async function readJsonRequest(text: AsyncIterable<string>, timeStyle: TimeStyle): Promise<Request> {
  const gatherer = new Gatherer(timeStyle);
  await readJsonRecords(text, gatherer.add);
  return gatherer.request();
}

/** Checks new tasks that are parsed already. Throws BadInput. */
export async function checkRecords(records: unknown[], timeStyle: TimeStyle): Promise<Request> {
  const gatherer = new Gatherer(timeStyle);
  await walk(records, gatherer.add);
  return gatherer.request();
}

async function firstCharacter(text: AsyncIterable<string>): Promise<string | undefined> {
  for await (const piece of text) if (piece.trim()) return piece.trimStart()[0];
  return undefined;
}

/** A file: a SOAP request or JSON tasks. Throws BadInput if it cannot be read as a whole. */
export async function readRequest(bytes: Uint8Array, timeStyle: TimeStyle): Promise<Request> {
  checkSize(bytes.length);
  const text = () => decodePieces([bytes], strictDecoder);
  const first = await firstCharacter(text());
  if (first === "<") return (await readSoapRequest({ text: text() }, timeStyle)).request;
  if (first === "[" || first === "{") return readJsonRequest(text(), timeStyle);
  if (first === undefined) throw new BadInput("the file is empty");
  throw new BadInput("the file is neither a SOAP request nor JSON tasks: it must start with <, { or [");
}

/** Resolves once all of it is on disk. After a DiskFault some of it may be; handing it in again is harmless. */
export async function handIn({ tasks, removals }: Request, inbox: Inbox, options: Origin): Promise<IntakeReceipt> {
  const receipt = { stored: 0, repeats: 0, removed: removals.length };
  const accept = async (task: Task) => {
    const note = noteOnLostText(task);
    const result = await inbox.accept(task, note ? { ...options, note } : options);
    receipt[result === "stored" ? "stored" : "repeats"] += 1;
  };
  await forEachGently(tasks, accept, { width: HANDED_IN_AT_ONCE });
  const remove = (id: string) => inbox.remove(id, { source: options.source, by: options.by });
  if (removals.length > 0) await forEachGently(removals, remove, { width: HANDED_IN_AT_ONCE });
  return receipt;
}
