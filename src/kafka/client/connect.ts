// Only this folder knows which Kafka client is used.
import { Admin } from "@platformatic/kafka";
import type { Context } from "../../base/context.ts";
import { resumeAt, type Broker } from "../broker.ts";
import type { KafkaSettings } from "../settings.ts";
import { Clients, reopening } from "./clients.ts";
import { outage, readRefusalIn } from "./faults.ts";
import { consume } from "./member.ts";
import { byLeader, fetchFrom, offsetsOf, readerFor } from "./partitions.ts";
import { Publisher } from "./publisher.ts";

const orOutage = <T>(work: Promise<T>): Promise<T> => work.catch((error) => Promise.reject(outage(error)));

/** Opens no connection until it is used. */
export function connect(settings: KafkaSettings, context: Context): Broker {
  const clients = new Clients(settings, context);
  const withAdmin = reopening(clients, (options) => new Admin(options));
  const withReader = reopening(clients, readerFor(settings.consumerGroup));
  const publishers = new Map<string, Publisher>();

  return {
    send(message) {
      const publisher = publishers.get(message.topic) ?? new Publisher(clients, message.topic);
      publishers.set(message.topic, publisher);
      return publisher.send(message);
    },

    consume: (topics, recipient, signal) => consume(clients, topics, recipient, signal),

    topics: () => orOutage(withAdmin((admin) => admin.listTopics())),

    offsets: (topics) =>
      orOutage(withReader(async (reader) => (await Promise.all(topics.map((each) => offsetsOf(reader, each)))).flat())),

    async whyUnreadable(topic) {
      try {
        await withReader(async (reader) => {
          const cursors = (await offsetsOf(reader, topic)).map((each) => ({ ...each, next: resumeAt(each) }));
          const leaders = await byLeader(reader, topic, cursors);
          await Promise.all(leaders.map((led) => fetchFrom(reader, led)));
        });
        return undefined;
      } catch (error) {
        return readRefusalIn(error) ?? Promise.reject(outage(error));
      }
    },

    close: () => clients.closeAll(),
  };
}
