// An event's lines without the customer. Nothing here grows, so a record of the history can keep its place.
import { MESSAGE, tryMessage } from "../kafka/message.ts";
import { readingsOf } from "../kafka/payload.ts";
import type { EventFile } from "../spool/event-file.ts";
import { mailboxesIn } from "../task/addresses.ts";
import { TASK_FIELDS } from "../task/task.ts";
import type { Customer } from "./customer.ts";
import type { ErasureJob } from "./job.ts";

export type Lines = Pick<EventFile, "header" | "facts">;
/** As they are found, which may be after an edit by hand. */
type Loose = Record<string, unknown>;

const FREE_FIELD = new Set<string>(TASK_FIELDS.filter((field) => /^(TypeSpecific|Key|Value)/.test(field)));
const EMPTIED = new Set(["Sender", "Subject", "cause", "text", "value"]);
const DROPPED = new Set([...FREE_FIELD, "headers", "valueBase64"]);
/** Ids, and the names of our own people. */
const KEPT = new Set(["event", "MediaURL", "mediaUrl", "keys", "ticket", "agentId", "actor", "by"]);
/** A router's reason that is a code, such as REJECT. */
const CODE = /^[A-Z\d_-]{1,30}$/;

/** One of a list, whose display name may have a comma within quotes. */
const MAILBOX = /(?:"[^"]*"|[^",;])+/g;

const withoutName = (mailbox: string) =>
  mailbox.replace(/^(\s*)[^]*<([^<>]*)>[^<>]*$/, "$1$2").replace(/\s*\(.*\)/, "");

const isObject = (value: unknown): value is Loose => typeof value === "object" && value !== null;

/** The task as it came, and all that a step, a mapping or a handler made of it. */
const versionsIn = ({ header, facts }: Lines): Loose[] =>
  [header.task, ...(facts as Loose[]).flatMap((fact) => [fact.fields, fact.task])].filter(isObject);

export const isFrom = (lines: Lines, customer: Customer): boolean =>
  versionsIn(lines).some(({ Sender }) => customer.isIn(Sender));

export const isSentTo = (lines: Lines, customer: Customer): boolean =>
  versionsIn(lines).some(({ Destination }) => customer.isIn(Destination));

/** The tasks that it is, or that a message has asked for. */
export function tasksOf(lines: Lines): string[] {
  const ids = [
    ...versionsIn(lines).map(({ MediaURL }) => MediaURL),
    ...(lines.facts as Loose[]).map((each) => each.mediaUrl),
  ];
  return ids.filter((id) => typeof id === "string");
}

/** What a message from Kafka or to it carries. It may be empty if that does not name the customer. */
export function payloadOf(
  kind: string,
  { header }: Lines,
  { topics, customer }: Pick<ErasureJob, "topics" | "customer">,
): string {
  const message = kind === MESSAGE ? tryMessage(header) : undefined;
  if (!message) return isObject(header.message) ? String(header.message.value) : "";
  const topic = topics.find(({ name }) => name === message.topic);
  return readingsOf(message, topic).find(customer.isNamedIn) ?? "";
}

function rewritten(value: unknown, customer: Customer, isTheirs: boolean, name = ""): unknown {
  if (KEPT.has(name)) return value;
  if (Array.isArray(value)) return value.map((each) => rewritten(each, customer, isTheirs));
  if (isObject(value)) {
    const entries = Object.entries(value).filter(([key]) => !(isTheirs && DROPPED.has(key)));
    return Object.fromEntries(entries.map(([key, inner]) => [key, rewritten(inner, customer, isTheirs, key)]));
  }
  if (typeof value !== "string") return value;
  if (isTheirs && (EMPTIED.has(name) || (name === "reason" && !CODE.test(value)))) return "";
  if (isTheirs && name === "source" && value.startsWith("file ")) return "file";
  if (name !== "Destination") return customer.blotOut(value);
  // The only recipient is one of our own mailboxes, which can be a sender too.
  if (!isTheirs && mailboxesIn(value).length < 2) return value;
  return customer.blotOut(value.replace(MAILBOX, (each) => (customer.isIn(each) ? withoutName(each) : each)));
}

/** Without the sender, the subject, the free fields, a message's payload, and whatever may quote them. */
export const erased = (lines: Lines, customer: Customer): Lines =>
  rewritten({ header: lines.header, facts: lines.facts }, customer, true) as Lines;

/** Someone else's, without the customer's address. */
export const blotted = (lines: Lines, customer: Customer): Lines =>
  rewritten({ header: lines.header, facts: lines.facts }, customer, false) as Lines;

export const isSame = (a: Lines, b: Lines): boolean =>
  JSON.stringify([a.header, a.facts]) === JSON.stringify([b.header, b.facts]);
