import { BadInput } from "../base/errors.ts";
import { printable, shorten } from "../base/text.ts";
import { explainTime, parseTime, type TimeStyle } from "./time.ts";

export const REQUIRED_FIELDS = ["MediaURL", "ChannelType", "Sender", "Destination", "Subject"] as const;

// prettier-ignore
export const OPTIONAL_FIELDS = [
  "TypeSpecific1", "TypeSpecific2", "TypeSpecific3", "TypeSpecific4", "TypeSpecific5",
  "Key1", "Value1", "Key2", "Value2", "Key3", "Value3", "Key4", "Value4", "Key5", "Value5",
  "MCA_PreferredAgentID", "MCA_RouteTimeStamp", "MCA_RouteStatus",
  "MCA_PreviousTaskID", "MCA_RerouteReason", "MCA_RerouteScript",
] as const;

export const TASK_FIELDS = [...REQUIRED_FIELDS, ...OPTIONAL_FIELDS] as const;
export type TaskField = (typeof TASK_FIELDS)[number];

/** Siebel's task record under its own field names. An optional field is absent when it is empty. */
export type Task = Record<(typeof REQUIRED_FIELDS)[number], string> &
  Partial<Record<(typeof OPTIONAL_FIELDS)[number], string>>;

export const LONGEST_FIELD = 32_768;
export const LONGEST_MEDIA_URL = 1024;

/** Free text keeps the spaces around it; ids, keys and dates lose them. */
const FREE_TEXT = new Set(TASK_FIELDS.filter((field) => /^(Subject|TypeSpecific|Value)/.test(field)));

function readField(record: Record<string, unknown>, field: TaskField): string | undefined {
  // Siebel spells the status field in two ways.
  const value = field === "MCA_RouteStatus" ? record.MCA_RouteStatus || record.MCA_RoutingStatus : record[field];
  if (value === undefined) return undefined;
  if (value === null || value === "") return "";
  if (typeof value !== "string") throw new BadInput(`${field} must be text, given once (in JSON, put it in quotes)`);
  const longest = field === "MediaURL" ? LONGEST_MEDIA_URL : LONGEST_FIELD;
  if (value.length > longest) throw new BadInput(`${field} has ${value.length} characters; the limit is ${longest}`);
  return FREE_TEXT.has(field) ? value : value.trim();
}

function asRecord(raw: unknown): Record<string, unknown> {
  if (typeof raw === "object" && raw !== null && !Array.isArray(raw)) return raw as Record<string, unknown>;
  throw new BadInput("a task must be an object with the record's fields, such as MediaURL");
}

/** All that RemoveTask needs. Throws BadInput. */
export function readMediaUrl(raw: unknown): string {
  const id = readField(asRecord(raw), "MediaURL");
  if (!id) throw new BadInput("MediaURL must have a value");
  // XML cannot carry these, so Siebel could never be told about the task.
  if (/[\p{Cc}\p{Cs}\ufffe\uffff]/u.test(id)) throw new BadInput("MediaURL must not hold control characters");
  return id;
}

const isHit = (value: unknown) => typeof value === "string" && value.includes("\ufffd");

/** For a record that has just arrived: with a damaged id, Siebel could never be told about the task. Throws BadInput. */
export function checkIdIsWhole(raw: unknown): void {
  if (isHit(asRecord(raw).MediaURL)) throw new BadInput("MediaURL has a character that could not be read (U+FFFD)");
}

/** What the task's file says, if some of its text was lost on the way. */
export function noteOnLostText(record: Record<string, unknown>): string | undefined {
  const hit = TASK_FIELDS.filter((field) => isHit(record[field]));
  if (hit.length === 0) return undefined;
  return `In ${hit.join(", ")}, U+FFFD stands for bytes that were not in the encoding, or a character that XML forbids.`;
}

/** Checks a record from any source and gives its one normal form. Unknown fields are dropped. Throws BadInput. */
export function readTask(raw: unknown, timeStyle: TimeStyle): Task {
  const record = asRecord(raw);
  const required = (field: TaskField) => {
    const value = readField(record, field);
    if (value === undefined) throw new BadInput(`${field} is missing; it must be there, though it may be empty`);
    return value;
  };
  const MediaURL = readMediaUrl(record);
  const ChannelType = readField(record, "ChannelType");
  if (!ChannelType) throw new BadInput("ChannelType must have a value");
  const task: Task = {
    MediaURL,
    ChannelType,
    Sender: required("Sender"),
    Destination: required("Destination"),
    Subject: required("Subject"),
  };
  for (const field of OPTIONAL_FIELDS) {
    const value = readField(record, field);
    if (value) task[field] = value;
  }
  const stamp = task.MCA_RouteTimeStamp;
  if (!stamp || parseTime(stamp, timeStyle) !== undefined) return task;
  // Words there may be a customer's, as when a file's columns have shifted.
  const quoted = /^\d/.test(stamp) && !/\p{L}{4}/u.test(stamp) ? ` "${printable(shorten(stamp, 60))}"` : "";
  throw new BadInput(`MCA_RouteTimeStamp${quoted} ${explainTime(stamp, timeStyle)}`);
}

/** When a checked task may be routed, or undefined for "at once". */
export function routeTime({ MCA_RouteTimeStamp: stamp }: Task, timeStyle: TimeStyle): number | undefined {
  if (!stamp) return undefined;
  // A date that only the other order can read was accepted before siebel.dayFirst changed.
  return parseTime(stamp, timeStyle) ?? parseTime(stamp, { timeZone: timeStyle.timeZone });
}

/** A task of which only the id is known. */
export function bareTask(MediaURL: string): Task {
  return { MediaURL, ChannelType: "", Sender: "", Destination: "", Subject: "" };
}
