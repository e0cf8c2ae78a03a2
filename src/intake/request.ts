// What a request asks for, whether it came over HTTP or as a dropped file.
import { forEachGently } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import { decodeText, printable, shorten } from "../base/text.ts";
import { mendCharacters } from "../siebel/characters.ts";
import { readEnvelope, type Envelope } from "../soap/envelope.ts";
import { readTaskRecords } from "../soap/task-records.ts";
import type { XmlElement } from "../soap/xml.ts";
import { readMediaUrl, readTask, TASK_FIELDS, type Task } from "../task/task.ts";
import type { Inbox, Origin } from "../workflow/inbox.ts";
import { readJsonRecords } from "./json-records.ts";
import type { IntakeReceipt } from "./replies.ts";

/** `problems` name each invalid record and why. They hold no subject, so they may be logged. */
export type Request = { tasks: Task[]; removals: string[]; problems: string[] };

/** In bytes. */
export const LARGEST_REQUEST = 32 * 1024 * 1024;
export const MOST_TASKS = 20_000;
/** Enough to share a folder sync, and few enough to leave file handles and turns for other requests. */
const HANDED_IN_AT_ONCE = 64;

const SPELLINGS = new Map(TASK_FIELDS.map((field) => [field.toLowerCase(), field]));

export class TooLarge extends BadInput {}

export function checkSize(bytes: number): void {
  if (bytes <= LARGEST_REQUEST) return;
  throw new TooLarge(`the request is larger than ${LARGEST_REQUEST / 2 ** 20} MiB: send fewer tasks at a time`);
}

const isXml = (text: string) => /^\s*</.test(text);

/** Throws BadInput. */
export function decodeRequest(bytes: Uint8Array, charset?: string): string {
  const text = decodeText(bytes, charset);
  return isXml(text) ? mendCharacters(text) : text;
}

function nameOf(record: unknown, index: number): string {
  const id = (record as { MediaURL?: unknown } | null)?.MediaURL;
  const known = typeof id === "string" && id.trim();
  return `task ${index + 1}${known ? ` (${printable(shorten(known, 60))})` : ""}`;
}

function readEach<T>(records: unknown[], read: (record: unknown) => T): { valid: T[]; problems: string[] } {
  if (records.length > MOST_TASKS) {
    throw new TooLarge(`the request has ${records.length} tasks and the limit is ${MOST_TASKS}: send fewer at a time`);
  }
  const valid: T[] = [];
  const problems: string[] = [];
  for (const [index, record] of records.entries()) {
    try {
      valid.push(read(record));
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      problems.push(`${nameOf(record, index)}: ${error.message}`);
    }
  }
  return { valid, problems };
}

/** Unknown fields are dropped, but dropping a miscased MCA_RouteTimeStamp would route the task too early. */
function checkSpelling(record: unknown): void {
  if (typeof record !== "object" || record === null) return;
  for (const name in record) {
    const field = SPELLINGS.get(name.toLowerCase());
    if (field && !(field in record)) throw new BadInput(`write the field ${name} as ${field}`);
  }
}

function newTasks(records: unknown[], timeZone: string): Request {
  const { valid, problems } = readEach(records, (record) => {
    checkSpelling(record);
    return readTask(record, timeZone);
  });
  return { tasks: valid, removals: [], problems };
}

/** Whether a wrapper holds something other than records, which would otherwise be acknowledged and never routed. */
function hasStrays({ text, children }: XmlElement): boolean {
  return text.trim() !== "" || children.some((each) => each.name !== "RoutingAdapterTask" && hasStrays(each));
}

/** Throws BadInput. */
export function readSoapRequest({ body, content: operation }: Envelope, timeZone: string): Request {
  if (operation.name !== "NewTask" && operation.name !== "RemoveTask") {
    throw new BadInput(`the operation ${shorten(operation.name, 60)} is unknown: send NewTask or RemoveTask`);
  }
  if (body.children.length > 1) throw new BadInput("the SOAP Body holds several operations: send one in each request");
  if (hasStrays(operation)) {
    throw new BadInput(`${operation.name} holds data outside a record: put each task in tasks/RoutingAdapterTask`);
  }
  const records = readTaskRecords(operation);
  if (operation.name === "NewTask") return newTasks(records, timeZone);
  const { valid, problems } = readEach(records, readMediaUrl);
  return { tasks: [], removals: valid, problems };
}

/** Throws BadInput. */
export function readJsonRequest(text: string, timeZone: string): Request {
  return newTasks(readJsonRecords(text), timeZone);
}

/** A dropped file: a SOAP request or JSON tasks. Throws BadInput if it cannot be read as a whole. */
export function readRequest(bytes: Uint8Array, timeZone: string): Request {
  checkSize(bytes.length);
  const text = decodeRequest(bytes);
  if (isXml(text)) return readSoapRequest(readEnvelope(text), timeZone);
  if (/^\s*[[{]/.test(text)) return readJsonRequest(text, timeZone);
  if (!text.trim()) throw new BadInput("the file is empty");
  throw new BadInput("the file is neither a SOAP request nor JSON tasks: it must start with <, { or [");
}

/** Resolves once all of it is on disk. After a DiskFault some of it may be; handing it in again is harmless. */
export async function handIn({ tasks, removals }: Request, inbox: Inbox, options: Origin): Promise<IntakeReceipt> {
  const receipt = { stored: 0, repeats: 0, removed: removals.length };
  const accept = async (task: Task) => {
    const result = await inbox.accept(task, options);
    receipt[result === "stored" ? "stored" : "repeats"] += 1;
  };
  await forEachGently(tasks, accept, { width: HANDED_IN_AT_ONCE });
  await forEachGently(removals, (id) => inbox.remove(id, { source: options.source }), { width: HANDED_IN_AT_ONCE });
  return receipt;
}
