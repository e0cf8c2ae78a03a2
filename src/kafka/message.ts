// A message from Kafka, as its event file holds it.
import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { Unreadable, type Header } from "../spool/event-file.ts";
import type { Incoming } from "./broker.ts";

/** The kind of event. */
export const MESSAGE = "kafka";

const stored = z.object({
  topic: z.string(),
  partition: z.int(),
  offset: z.string().regex(/^\d+$/),
  timestamp: z.number(),
  key: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  /** Text as it came. Other bytes are in `valueBase64`. */
  value: z.string().optional(),
  valueBase64: z.string().optional(),
});
export type Message = z.output<typeof stored>;

/** Where and when a message was written. */
export type Position = Pick<Message, "topic" | "partition" | "offset" | "timestamp">;

export type Action = "NewTask" | "RemoveTask";

export type MessageFact = { at?: string } &
  /** What the mapping or the handler made of it, if anything. Written before the inbox is called. */
  (
    | { fact: "decided"; action?: Action; mediaUrl?: string; task?: unknown; checked?: true; after: string }
    /** The inbox has taken it, or else a later request about the task has made it void. */
    | { fact: "handed"; superseded?: true }
  );

/** Avro is kept as bytes even where those happen to be UTF-8. */
export function toStored({ key, value, headers = {}, ...position }: Incoming, isAvro = false): Message {
  const bytes = Buffer.from(value ?? []);
  return {
    ...position,
    ...(key && { key: Buffer.from(key).toString(isUtf8(key) ? "utf8" : "base64") }),
    ...(Object.keys(headers).length > 0 && { headers }),
    ...(!isAvro && isUtf8(bytes) ? { value: bytes.toString() } : { valueBase64: bytes.toString("base64") }),
  };
}

export function tryMessage(header: Header): Message | undefined {
  return stored.safeParse(header).data;
}

/** Throws Unreadable. */
export function readMessage(header: Header): Message {
  const { data, error } = stored.safeParse(header);
  if (data) return data;
  throw new Unreadable(`line 1 has no valid ${String(error.issues[0]?.path[0])}`);
}

export function bytesOf({ value, valueBase64 = "" }: Message): Buffer {
  return value === undefined ? Buffer.from(valueBase64, "base64") : Buffer.from(value);
}

export function labelOf({ topic, partition, offset }: Position): string {
  return `${topic}-${partition}-${offset}`;
}

/** Within a partition the offsets tell; between partitions, only the clocks can. */
export function isBefore(a: Position, b: Position): boolean {
  const comparable = a.topic === b.topic && a.partition === b.partition;
  return comparable ? BigInt(a.offset) < BigInt(b.offset) : a.timestamp < b.timestamp;
}
