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

/** A partition holds the offsets from `start` to before `end`. The consumer group is to read `committed` next. */
export type Offsets = { topic: string; partition: number; start: bigint; end: bigint; committed?: bigint };

/** The oldest message, unless the partition still has the committed one. */
export const resumeAt = ({ start, end, committed = start }: Offsets): bigint =>
  committed < start || committed > end ? start : committed;

/** What a consumer hands over and tells. */
export type Recipient = {
  /** Gets messages of one partition, in order. They are committed when it resolves. */
  take(messages: Incoming[]): Promise<void>;
  /** Before a partition is read from `resumeAt`, and before that is committed. */
  resuming(offsets: Offsets): void;
  committed(topic: string, partition: number, next: bigint): void;
  /** Why one topic cannot be read, while the others are. Undefined once it can. */
  blocked(topic: string, cause: string | undefined): void;
};

/** All that evtspool asks of a Kafka client. */
export interface Broker extends Producer {
  /** Resolves after `signal` aborts, or to be called again. Rejects when the consumer has failed for good. */
  consume(topics: string[], recipient: Recipient, signal: AbortSignal): Promise<void>;
  /** Those that this user may see. Like the next two, it changes nothing and joins no group. */
  topics(): Promise<string[]>;
  offsets(topics: string[]): Promise<Offsets[]>;
  /** Fetches the next messages. Undefined if that works. */
  whyUnreadable(topic: string): Promise<string | undefined>;
  close(): Promise<void>;
}
