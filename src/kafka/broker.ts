import type { KafkaHealth } from "./health.ts";

export type Incoming = {
  topic: string;
  partition: number;
  /** In decimal, since it has 64 bits. */
  offset: string;
  /** Milliseconds since 1970, as the producer or the broker set it. */
  timestamp: number;
  key: Uint8Array | null;
  /** Null is a tombstone. */
  value: Uint8Array | null;
  headers?: Record<string, string>;
};

/** `id` is the same on every repeat. With `partitions`, it goes to one of those, chosen by its key. */
export type Outgoing = { id: string; topic: string; partitions?: number[]; key?: string; value: string };

export type Receipt = { partition: number; offset: string };

export interface Producer {
  /** Resolves when every in-sync replica has it. Throws Unavailable for an outage or a refused login. */
  send(message: Outgoing): Promise<Receipt>;
}

/** All that evtspool asks of a Kafka client. */
export interface Broker extends Producer {
  /**
   * Gives `take` messages of one partition at a time, in order, and commits them when it resolves. Resolves after
   * `signal` aborts, and rejects when the consumer has failed for good.
   */
  consume(topics: string[], take: (messages: Incoming[]) => Promise<void>, signal: AbortSignal): Promise<void>;
  /** Those that this user may see. Like `lag`, it changes nothing and joins no group. */
  topics(): Promise<string[]>;
  lag(topics: string[]): Promise<KafkaHealth["lag"]>;
  close(): Promise<void>;
}
