import { backoff, sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { DiskFault, messageOf } from "../base/errors.ts";
import type { Problem } from "../base/notices.ts";
import type { Broker, Incoming } from "./broker.ts";
import type { StoreMessages } from "./event-types.ts";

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

/** Keeps a consumer going on a list of topics, until it is stopped. */
export class Subscription {
  readonly #broker: Broker;
  readonly #store: StoreMessages;
  readonly #context: Context;
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;
  #failures = 0;
  #failure: string | undefined;
  #diskFault: string | undefined;

  constructor(topics: string[], broker: Broker, store: StoreMessages, context: Context) {
    this.#broker = broker;
    this.#store = store;
    this.#context = context;
    this.#running = topics.length > 0 ? this.#keepConsuming(topics) : Promise.resolve();
  }

  /** Why no messages are being taken. */
  get cause(): string | undefined {
    return this.#diskFault ?? this.#failure;
  }

  get problem(): Problem | undefined {
    return this.cause === undefined ? undefined : { level: "notice", ...FAILING, message: `Kafka: ${this.cause}` };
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
        await this.#broker.consume(topics, (messages) => this.#take(messages, session), session);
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
        await this.#store(messages);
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
