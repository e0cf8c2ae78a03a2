import { crc32 } from "node:zlib";
import { murmur2, Producer, type ProduceResult, type produceV11 } from "@platformatic/kafka";
import { BadInput } from "../../base/errors.ts";
import { bytesToSend } from "../avro/write.ts";
import type { Outgoing, Receipt } from "../broker.ts";
import { reopening, type Clients } from "./clients.ts";
import { causesOf, outage, writeRefusalIn } from "./faults.ts";

/** Well below a topic's usual limit for a batch. A larger message goes alone. */
const BATCH_BYTES = 128 * 2 ** 10;

type Queued = {
  message: Outgoing;
  partition: number;
  value: Buffer;
  /** Its batch was refused, perhaps for another's fault. */
  alone?: true;
  resolve(receipt: Receipt): void;
  reject(error: unknown): void;
};

/** The one that Java's producer would choose, unless the message names those to choose from. */
function partitionFor({ id, key, partitions }: Outgoing, count: number): number {
  if (!partitions) return key === undefined ? crc32(id) % count : (murmur2(Buffer.from(key)) & 0x7fffffff) % count;
  const absent = partitions.find((each) => each >= count);
  if (absent !== undefined) throw new BadInput(`the topic has no partition ${absent}`);
  return partitions[crc32(key ?? id) % partitions.length] as number;
}

/** The partitions that took their messages although the request failed. */
function takenDespite(error: unknown): { partition: number; offset: bigint }[] {
  type Partly = { produced?: ProduceResult; response?: Partial<produceV11.ProduceResponse> } | undefined;
  return (causesOf(error) as Partly[]).flatMap((each) => [
    ...(each?.produced?.offsets ?? []),
    ...(each?.response?.responses ?? [])
      .flatMap(({ partitionResponses }) => partitionResponses)
      .flatMap(({ errorCode, index, baseOffset }) => (errorCode === 0 ? { partition: index, offset: baseOffset } : [])),
  ]);
}

/**
 * One topic's idempotent producer. One request is on its way at a time, and all who wait share the next: a failure
 * resets the library's sequence numbers, and the broker could take a request beside it for a repeat.
 */
export class Publisher {
  readonly #clients: Clients;
  readonly #topic: string;
  readonly #use;
  readonly #queue: Queued[] = [];
  #isSending = false;

  constructor(clients: Clients, topic: string) {
    this.#clients = clients;
    this.#topic = topic;
    this.#use = reopening(clients, (options) => new Producer({ ...options, idempotent: true }));
  }

  async send(message: Outgoing): Promise<Receipt> {
    try {
      const { topics } = await this.#use((producer) => producer.metadata({ topics: [this.#topic] }));
      const count = topics.get(this.#topic)?.partitionsCount;
      if (!count) throw new BadInput("nothing can be written to that topic");
      const partition = partitionFor(message, count);
      const value = bytesToSend(this.#clients.settings.avro, message, partition);
      return await new Promise((resolve, reject) => {
        this.#queue.push({ message, partition, value, resolve, reject });
        if (!this.#isSending) void this.#sendAll();
      });
    } catch (error) {
      if (error instanceof BadInput) throw new Error(`A message cannot be sent to ${this.#topic}: ${error.message}`);
      const refusal = writeRefusalIn(error);
      throw refusal ? new Error(`Kafka refused a message for ${this.#topic}: ${refusal}`) : outage(error);
    }
  }

  async #sendAll(): Promise<void> {
    this.#isSending = true;
    while (this.#queue.length > 0) {
      let bytes = 0;
      const end = this.#queue.findIndex(({ value, alone }) => alone ?? (bytes += value.length) > BATCH_BYTES);
      await this.#sendBatch(this.#queue.splice(0, end < 0 ? Infinity : Math.max(end, 1)));
    }
    this.#isSending = false;
  }

  async #sendBatch(batch: Queued[]): Promise<void> {
    const messages = batch.map(({ message: { id, key }, partition, value }) => ({
      topic: this.#topic,
      partition,
      key: key === undefined ? undefined : Buffer.from(key),
      value,
      headers: new Map([[Buffer.from("evtspool-id"), Buffer.from(id)]]),
    }));
    let failure: unknown = new Error("the broker gave no offset");
    const taken = await this.#use((producer) => producer.send({ messages })).then(
      ({ offsets = [] }) => offsets,
      (error) => takenDespite((failure = error)),
    );
    const offsets = new Map(taken.map(({ partition, offset }) => [partition, offset]));
    const failed = batch.filter(({ partition }) => !offsets.has(partition));
    for (const each of batch) {
      const offset = offsets.get(each.partition);
      if (offset === undefined) continue;
      each.resolve({ partition: each.partition, offset: String(offset) });
      offsets.set(each.partition, offset + 1n);
    }
    if (failed.length === 0) return;
    if (!writeRefusalIn(failure)) for (const each of [...failed, ...this.#queue.splice(0)]) each.reject(failure);
    else if (batch.length > 1) this.#queue.unshift(...failed.map((each) => ({ ...each, alone: true as const })));
    else failed[0]?.reject(failure);
  }
}
