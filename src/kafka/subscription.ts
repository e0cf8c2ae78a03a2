import { backoff, sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { DiskFault, messageOf } from "../base/errors.ts";
import type { Problem } from "../base/notices.ts";
import type { Broker, Incoming, Recipient } from "./broker.ts";
import type { StoreMessages } from "./event-types.ts";
import type { Gaps } from "./gaps.ts";

const FIRST_RETRY = 1000;
const LONGEST_RETRY = 15_000;
/** A consumer that has run this long counts as working, even if no message has come. */
const SETTLED_AFTER = 30_000;
/** Fewer failures in a row than this are a broker's restart or a new leader. */
const ALERT_AFTER = 5;
const FAILING = {
  code: "kafka-consumer",
  remedy: "Messages wait in Kafka until it works. Try: evtspool check <spool> --config FILE",
};

const BLOCKED = {
  code: "kafka-topic",
  remedy: "Its messages wait in Kafka, and other topics are read. It is taken up by itself once that is mended.",
};

export type SubscriptionParts = { broker: Broker; store: StoreMessages; gaps: Gaps };

/** Keeps a consumer going on a list of topics, until it is stopped. */
export class Subscription {
  readonly #parts: SubscriptionParts;
  readonly #context: Context;
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;
  /** Why each of these topics cannot be read. */
  readonly #blocked = new Map<string, string>();
  #failures = 0;
  #failure: string | undefined;
  #diskFault: string | undefined;

  constructor(topics: string[], parts: SubscriptionParts, context: Context) {
    this.#parts = parts;
    this.#context = context;
    this.#running = topics.length > 0 ? this.#keepConsuming(topics) : Promise.resolve();
  }

  /** Why no messages are being taken, or none of some topic. */
  get cause(): string | undefined {
    return this.#diskFault ?? this.#failure ?? [...this.#blocked.values()][0];
  }

  get problems(): Problem[] {
    const ofAll = this.#diskFault ?? this.#failure;
    if (ofAll !== undefined) return [{ level: "notice", ...FAILING, message: `Kafka: ${ofAll}` }];
    return Array.from(this.#blocked, ([about, cause]) => ({
      level: "problem",
      ...BLOCKED,
      about,
      message: `Kafka: ${cause}.`,
    }));
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#running;
  }

  async #keepConsuming(topics: string[]): Promise<void> {
    const { clock, log, notices } = this.#context;
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const ended = new AbortController();
      const session = AbortSignal.any([signal, ended.signal]);
      const cancelSettling = clock.after(SETTLED_AFTER, () => this.#worked());
      try {
        await this.#parts.broker.consume(topics, this.#recipient(session), session);
      } catch (error) {
        const message = `Consuming from Kafka failed, and is tried again: ${messageOf(error)}`;
        this.#failure = `consuming failed: ${messageOf(error)}`;
        log.warn(message);
        if (++this.#failures === ALERT_AFTER) notices.emit({ type: "trouble", ...FAILING, message });
      }
      ended.abort();
      cancelSettling();
      await sleep(clock, backoff(this.#failures, FIRST_RETRY, LONGEST_RETRY), signal);
    }
  }

  #recipient(session: AbortSignal): Recipient {
    const { gaps } = this.#parts;
    return {
      take: (messages) => this.#take(messages, session),
      resuming: (offsets) => gaps.resuming(offsets),
      committed: (topic, partition, next) => gaps.committed(topic, partition, next),
      blocked: (topic, cause) => (cause === undefined ? this.#unblock(topic) : this.#block(topic, cause)),
    };
  }

  #block(topic: string, why: string): void {
    const { log, notices } = this.#context;
    const cause = `topic ${topic} cannot be read: ${why}`;
    const isNews = !this.#blocked.has(topic);
    this.#blocked.set(topic, cause);
    if (!isNews) return;
    log.error(`Kafka: ${cause}.`);
    notices.emit({ type: "trouble", ...BLOCKED, message: `Kafka: ${cause}.` });
  }

  #unblock(topic: string): void {
    if (this.#blocked.delete(topic)) this.#context.log.info(`Kafka: topic ${topic} is read again.`);
    this.#worked();
  }

  #worked(): void {
    this.#failures = 0;
    this.#failure = undefined;
  }

  /** Waits out a full or failing disk, so that the messages stay uncommitted and no more are fetched. */
  async #take(messages: Incoming[], signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#context;
    for (;;) {
      signal.throwIfAborted();
      try {
        await this.#parts.store(messages);
        if (this.#diskFault) log.info("Consuming from Kafka goes on.");
        this.#diskFault = undefined;
        return this.#worked();
      } catch (error) {
        if (!(error instanceof DiskFault)) throw error;
        if (!this.#diskFault) log.error(`Consuming from Kafka is paused: ${messageOf(error)}`);
        this.#diskFault = `consuming is paused: ${messageOf(error)}`;
        await sleep(clock, FIRST_RETRY, signal);
      }
    }
  }
}
