import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import type { Problem } from "../base/notices.ts";
import type { Broker } from "./broker.ts";
import { connect } from "./client/connect.ts";
import { Gaps } from "./gaps.ts";
import { lagOf, type KafkaHealth } from "./health.ts";
import { addKafkaEventTypes, type KafkaHost } from "./event-types.ts";
import { KAFKA } from "./outbox.ts";
import type { KafkaSettings } from "./settings.ts";
import { Subscription } from "./subscription.ts";

const MISSING_TOPIC = "Create it, let this user read it, or mend kafka.topics. It is taken up when it appears.";
const LOOK_EVERY = 5000;

export type Kafka = {
  /** Call it after the engine has started. It waits for no broker. */
  start(): void;
  /** Call it before the drain. */
  stopConsuming(): Promise<void>;
  /** Call it after the drain. */
  close(): Promise<void>;
  /** As of the last look. */
  health(this: void): KafkaHealth;
};

/** Call it before the engine starts. */
export async function createKafka(
  settings: KafkaSettings,
  engine: KafkaHost,
  context: Context,
  open: (settings: KafkaSettings, context: Context) => Broker = connect,
): Promise<Kafka> {
  const { clock, log, notices } = context;
  const { scheduler, spool } = engine.parts;
  const broker = open(settings, context);
  const store = await addKafkaEventTypes(settings, engine, broker);
  const compareWithSiebel = () => engine.reconciliation.compareNow();
  const gaps = await new Gaps({
    ...context,
    store: spool.store,
    group: settings.consumerGroup,
    compareWithSiebel,
  }).load();
  const destination = scheduler.destinations.get(KAFKA);
  destination.probe = async () => void (await broker.topics());

  const wanted = settings.topics.map(({ name }) => name);
  const stopping = new AbortController();
  const { signal } = stopping;
  let seen: KafkaHealth = { brokers: "down", cause: "no broker has answered yet", lag: [] };
  let current: { topics: string[]; subscription: Subscription } | undefined;
  let missingTopics: Problem | undefined;
  notices.addSource(() => gaps.problems);
  notices.addSource(() => {
    if (seen.brokers === "up") return [missingTopics, ...(current?.subscription.problems ?? [])];
    const message = `Kafka's brokers are down: ${seen.cause ?? "they do not answer"}`;
    return [{ level: "problem", code: "kafka-down", message, remedy: "Messages wait in Kafka until they answer." }];
  });

  /** A topic that is missing holds up no other, and is taken up when it appears. */
  async function subscribe(topics: string[], missing: string | undefined): Promise<void> {
    if (current?.topics.join() === topics.join()) return;
    missingTopics = undefined;
    if (missing) {
      const trouble = { code: "kafka-topic", message: `Kafka: ${missing}.`, remedy: MISSING_TOPIC };
      log.error(trouble.message);
      notices.emit({ type: "trouble", ...trouble });
      missingTopics = { level: "notice", ...trouble };
    }
    await current?.subscription.stop();
    if (!signal.aborted) current = { topics, subscription: new Subscription(topics, { broker, store, gaps }, context) };
  }

  async function look(): Promise<KafkaHealth> {
    let existing: string[];
    try {
      existing = await broker.topics();
    } catch (error) {
      if (!signal.aborted) destination.failed(messageOf(error));
      return { brokers: "down", cause: messageOf(error), lag: seen.lag };
    }
    const topics = wanted.filter((name) => existing.includes(name));
    const absent = wanted.filter((name) => !topics.includes(name));
    const missing = absent.length > 0 ? `there is no topic ${absent.join(", ")}` : undefined;
    await subscribe(topics, missing);
    try {
      return { brokers: "up", cause: missing, lag: signal.aborted ? seen.lag : lagOf(await broker.offsets(topics)) };
    } catch (error) {
      return { brokers: "up", cause: missing ?? `the lag is unknown: ${messageOf(error)}`, lag: seen.lag };
    }
  }

  async function keepLooking(): Promise<void> {
    while (!signal.aborted) {
      seen = await look();
      if (!signal.aborted) await gaps.save();
      await sleep(clock, LOOK_EVERY, signal);
    }
  }

  async function stopConsuming(): Promise<void> {
    stopping.abort();
    await current?.subscription.stop();
    await gaps.save();
  }

  return {
    start: () => void keepLooking(),
    stopConsuming,
    async close() {
      await stopConsuming();
      await broker.close();
    },
    health: () => ({ ...seen, cause: (seen.brokers === "up" && current?.subscription.cause) || seen.cause }),
  };
}
