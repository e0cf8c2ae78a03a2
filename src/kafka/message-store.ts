import { forEachGently } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import type { Entry } from "../spool/catalog.ts";
import { ID_LENGTH, makeName } from "../spool/names.ts";
import type { Parts } from "../workflow/parts.ts";
import { avroFor } from "./avro/settings.ts";
import type { Incoming } from "./broker.ts";
import { idOf } from "./event.ts";
import { mediaUrlOf } from "./mapping.ts";
import type { Memory } from "./memory.ts";
import { labelOf, MESSAGE, toStored, tryMessage, type Message } from "./message.ts";
import { eventOf } from "./payload.ts";
import type { TopicSettings } from "./settings.ts";

/** Files that are written at once, and so share their folder's sync. */
const WIDTH = 64;

/**
 * The record's id, whatever the topic: a site often has one topic for new records and another for removals.
 * Messages that name no record keep the order of their partition.
 */
function keyOf({ key, partition }: Incoming, message: Message, topic: TopicSettings): string {
  let id: string | undefined;
  try {
    const event = eventOf(message, topic);
    id = topic.action ? mediaUrlOf(event, topic) : idOf(event, topic.idField);
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
  }
  return id ?? (key?.length ? Buffer.from(key).toString() : `partition-${partition}`);
}

/** Turns messages into event files. */
export class MessageStore {
  readonly #parts: Pick<Parts, "spool" | "log">;
  readonly #topics: Map<string, TopicSettings>;
  readonly #memory: Memory;
  /** Message files by their names without id and state. */
  readonly #present = new Map<string, Entry>();

  constructor(parts: Pick<Parts, "spool" | "log">, topics: TopicSettings[], memory: Memory) {
    this.#parts = parts;
    this.#topics = new Map(topics.map((topic) => [topic.name, topic]));
    this.#memory = memory;
    const { catalog } = parts.spool;
    const index = (entry: Entry) => {
      if (entry.kind !== MESSAGE) return;
      const name = entry.stem.slice(ID_LENGTH);
      if (catalog.has(entry)) this.#present.set(name, entry);
      else if (this.#present.get(name) === entry) this.#present.delete(name);
    };
    for (const entry of catalog.all()) index(entry);
    parts.spool.onChange(index);
  }

  /** Their offsets may be committed when this resolves. After a DiskFault, call it again with the same messages. */
  async store(messages: Incoming[]): Promise<void> {
    const byRecord = new Map<string, Message[]>();
    for (const incoming of messages.filter(({ value }) => value !== null)) {
      const topic = this.#topicOf(incoming);
      const message = toStored(incoming, avroFor(topic.avro, incoming) !== undefined);
      const key = keyOf(incoming, message, topic);
      if (!byRecord.get(key)?.push(message)) byRecord.set(key, [message]);
    }
    // One record's messages are written in turn, so that a fault or a power cut leaves no gap among them.
    const storeInTurn = async ([key, ofRecord]: [string, Message[]]) => {
      for (const message of ofRecord) await this.#storeOne(key, message);
    };
    await forEachGently(byRecord, storeInTurn, { width: WIDTH });
  }

  #topicOf({ topic }: { topic: string }): TopicSettings {
    return this.#topics.get(topic) as TopicSettings;
  }

  #storeOne(key: string, message: Message): Promise<void> {
    const { spool, log } = this.#parts;
    const label = labelOf(message);
    const { key: encoded, stem } = makeName("", MESSAGE, key, label);
    return spool.withKey(encoded, async (tx) => {
      const entry = this.#present.get(stem);
      const file = entry && (await tx.tryRead(entry));
      if (entry && file && tryMessage(file.header)?.timestamp === message.timestamp) {
        // The run that made the file may have died before its name was on disk.
        if (entry.unverified) await spool.syncGroup(entry.group);
      } else if (await this.#memory.isReplay(encoded, message)) {
        log.info("A message that was done has come again, and is skipped.", { task: key, position: label });
      } else await tx.create({ kind: MESSAGE, key, label, group: this.#topicOf(message).group, body: message });
    });
  }
}
