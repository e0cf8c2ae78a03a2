// The only file that knows which Kafka client is used.
import { once } from "node:events";
import { createRequire } from "node:module";
import { crc32 } from "node:zlib";
import kafkajs, { type EachBatchPayload, type KafkaConfig, type KafkaMessage } from "kafkajs";
import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { messageOf, Unavailable } from "../base/errors.ts";
import type { Broker, Incoming } from "./broker.ts";
import { UNPACK } from "./codecs.ts";
import { fetchToken } from "./oauth.ts";
import type { KafkaSettings } from "./settings.ts";

const { CompressionCodecs, CompressionTypes, Kafka, logLevel, Partitioners } = kafkajs;

/** Messages from one commit to the next: the most that a crash can bring again, for each partition. */
const COMMIT_EVERY = 500;
const CONNECT_TIMEOUT = 5000;
const REQUEST_TIMEOUT = 15_000;
/** A broker that hangs must not hold up a shutdown. */
const LEAVE_TIMEOUT = 3000;

for (const [name, decompress] of Object.entries(UNPACK)) {
  CompressionCodecs[CompressionTypes[name as keyof typeof UNPACK]] = () => ({ decompress });
}

// As released, each idle connection sets a timer that fires every millisecond, with a warning from Node 22 on.
type RequestQueue = { pending: unknown[]; scheduleCheckPendingRequests: (this: RequestQueue) => void };
const queue = createRequire(import.meta.url)("kafkajs/src/network/requestQueue").prototype as RequestQueue;
const { scheduleCheckPendingRequests } = queue;
queue.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

/** The broker answered, and the fault lies with the message. */
const REFUSALS: Record<string, string> = {
  UNKNOWN_TOPIC_OR_PARTITION: "there is no such topic; create it",
  TOPIC_AUTHORIZATION_FAILED: "this user may not write to the topic",
  INVALID_TOPIC_EXCEPTION: "nothing can be written to that topic",
  MESSAGE_TOO_LARGE: "the message is larger than the topic's max.message.bytes",
  RECORD_LIST_TOO_LARGE: "the message is larger than the topic's segments",
  INVALID_RECORD: "the broker finds the message invalid; a compacted topic needs an id",
};

class NoSuchPartition extends Error {}

function rootOf(error: unknown): unknown {
  const { cause } = error as Error;
  return cause ? rootOf(cause) : error;
}

/** Hanging up is all that a broker says to a client that lacks TLS or a login. */
const HUNG_UP = "the broker closed the connection; if that lasts, check that kafka.tls and kafka.sasl fit its port";

function outage(error: unknown): Unavailable {
  const cause = messageOf(rootOf(error));
  return new Unavailable(cause === "Closed connection" ? HUNG_UP : cause);
}

/** The client's own OAUTHBEARER takes a refusal, which is any reply that is not empty (RFC 7628), for a success. */
function bearerLogin(getToken: () => Promise<string>): kafkajs.Mechanism["authenticationProvider"] {
  return ({ saslAuthenticate }) => ({
    async authenticate() {
      const greeting = Buffer.from(`n,,\x01auth=Bearer ${await getToken()}\x01\x01`);
      const length = Buffer.alloc(4);
      length.writeInt32BE(greeting.length);
      const refusal = await saslAuthenticate({
        request: { encode: () => Buffer.concat([length, greeting]) },
        response: { decode: (reply) => reply.subarray(length.length), parse: (reply) => reply.toString() },
      });
      if (refusal) throw new Error("the broker refused the token: check its audience, issuer and scope");
    },
  });
}

function saslOf({ sasl, tls }: KafkaSettings): KafkaConfig["sasl"] {
  if (sasl?.mechanism !== "OAUTHBEARER") return sasl && ({ ...sasl, mechanism: sasl.mechanism.toLowerCase() } as never);
  return { mechanism: "oauthbearer", authenticationProvider: bearerLogin(() => fetchToken(sasl, tls?.ca)) };
}

function configOf(settings: KafkaSettings, { log }: Context): KafkaConfig {
  const { brokers, clientId, sasl } = settings;
  // A password goes in the clear only if the config says so.
  const { enabled, ...certificates } = settings.tls ?? { enabled: sasl !== undefined };
  return {
    brokers,
    clientId,
    ssl: enabled && { ...certificates, rejectUnauthorized: true },
    sasl: saslOf(settings),
    connectionTimeout: CONNECT_TIMEOUT,
    requestTimeout: REQUEST_TIMEOUT,
    // Enough to try every broker and to follow a new leader. Longer outages are the caller's to wait out.
    retry: { retries: Math.max(2, brokers.length - 1), initialRetryTime: 150, maxRetryTime: 1000 },
    logLevel: logLevel.WARN,
    logCreator: () => (entry) => log.debug(`Kafka client: ${entry.log.message}`),
  };
}

function toIncoming(topic: string, partition: number, message: KafkaMessage): Incoming {
  const { offset, key, value } = message;
  const headers = Object.entries(message.headers ?? {}).map(([name, text]) => [name, String(text ?? "")] as const);
  const timestamp = Number(message.timestamp);
  return { topic, partition, offset, timestamp, key, value, headers: Object.fromEntries(headers) };
}

/** Connects at first use, and anew after a failure, since a client keeps what it knew of brokers and topics. */
function reconnecting<C extends { connect(): Promise<void>; disconnect(): Promise<void> }>(create: () => C) {
  let current: { client: C; connected: Promise<void>; users: number } | undefined;
  return {
    async use<T>(action: (client: C) => Promise<T>): Promise<T> {
      if (!current) {
        const client = create();
        current = { client, connected: client.connect(), users: 0 };
      }
      const mine = current;
      mine.users++;
      try {
        await mine.connected;
        return await action(mine.client);
      } catch (error) {
        if (current === mine) current = undefined;
        throw error;
      } finally {
        if (--mine.users === 0 && current !== mine) mine.client.disconnect().catch(() => {});
      }
    },
    async close(): Promise<void> {
      const last = current;
      current = undefined;
      if (last?.users === 0) await last.client.disconnect();
    },
  };
}

/** Opens no connection until it is used. */
export function connect(settings: KafkaSettings, context: Context): Broker {
  const { clock } = context;
  const { consumerGroup: groupId, sessionTimeout } = settings;
  const heartbeatInterval = Math.min(3000, sessionTimeout / 3);
  const kafka = new Kafka(configOf(settings, context));
  const admin = reconnecting(() => kafka.admin());
  const producer = reconnecting(() => kafka.producer({ allowAutoTopicCreation: false, createPartitioner }));

  /** Java's partitioner, unless the message names the partitions to choose from. */
  function createPartitioner(): ReturnType<kafkajs.ICustomPartitioner> {
    const likeJava = Partitioners.DefaultPartitioner();
    return (given) => {
      const { among, seed } = given.message as { among?: number[]; seed?: string };
      if (!among) return likeJava(given);
      const absent = among.find((id) => !given.partitionMetadata.some(({ partitionId }) => partitionId === id));
      if (absent !== undefined) throw new NoSuchPartition(`the topic has no partition ${absent}`);
      return among[crc32(seed ?? "") % among.length] as number;
    };
  }

  async function briefly(leaving: Promise<unknown>): Promise<void> {
    const left = new AbortController();
    await Promise.race([leaving.catch(() => {}), sleep(clock, LEAVE_TIMEOUT, left.signal)]);
    left.abort();
  }

  async function takeBatch(payload: EachBatchPayload, take: (messages: Incoming[]) => Promise<void>) {
    const { topic, partition, messages } = payload.batch;
    // A slow or full disk must not look like a dead consumer. A failure here shows again at the commit.
    const beat = () => {
      payload.heartbeat().catch(() => {});
      cancelBeat = clock.after(heartbeatInterval, beat);
    };
    let cancelBeat = clock.after(heartbeatInterval, beat);
    try {
      for (let at = 0; at < messages.length && payload.isRunning(); at += COMMIT_EVERY) {
        const part = messages.slice(at, at + COMMIT_EVERY);
        await take(part.map((message) => toIncoming(topic, partition, message)));
        payload.resolveOffset((part.at(-1) as KafkaMessage).offset);
        await payload.commitOffsetsIfNecessary();
        await payload.heartbeat();
      }
    } finally {
      cancelBeat();
    }
  }

  return {
    async send({ id, topic, partitions, key, value }) {
      const message = { key, value, headers: { "evtspool-id": id }, among: partitions, seed: key ?? id };
      try {
        const [sent] = await producer.use((client) =>
          client.send({ topic, acks: -1, timeout: REQUEST_TIMEOUT - 5000, messages: [message] }),
        );
        if (sent?.baseOffset === undefined) throw new Error("the partition has no leader");
        return { partition: sent.partition, offset: sent.baseOffset };
      } catch (error) {
        const root = rootOf(error);
        const refusal = root instanceof NoSuchPartition ? root.message : REFUSALS[(root as { type: string }).type];
        throw refusal ? new Error(`Kafka refused a message for ${topic}: ${refusal}`) : outage(error);
      }
    },

    async consume(topics, take, signal) {
      const consumer = kafka.consumer({
        groupId,
        sessionTimeout,
        heartbeatInterval,
        maxWaitTimeInMs: Math.min(1000, heartbeatInterval),
        allowAutoTopicCreation: false,
        retry: { retries: 5, restartOnFailure: async () => false },
      });
      const crashed = new Promise((_, reject) => consumer.on("consumer.crash", (event) => reject(event.payload.error)));
      const running = (async () => {
        await consumer.connect();
        await consumer.subscribe({ topics, fromBeginning: true });
        if (signal.aborted) return;
        await consumer.run({
          // Only what `take` has stored is resolved, and only what is resolved is committed.
          eachBatchAutoResolve: false,
          autoCommitThreshold: 1,
          partitionsConsumedConcurrently: 4,
          eachBatch: (payload) => takeBatch(payload, take),
        });
      })();
      try {
        await Promise.race([running.then(() => crashed), crashed, signal.aborted || once(signal, "abort")]);
      } catch (error) {
        throw outage(error);
      } finally {
        await briefly(running.finally(() => consumer.disconnect()));
      }
    },

    topics: () => admin.use((client) => client.listTopics()).catch((error) => Promise.reject(outage(error))),

    async lag(topics) {
      const ofTopic = async (client: kafkajs.Admin, topic: string) => {
        const [committed] = await client.fetchOffsets({ groupId, topics: [topic] });
        const positions = new Map(committed?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
        return (await client.fetchTopicOffsets(topic))
          .map(({ partition, low, high }) => {
            const position = Math.max(Number(low), positions.get(partition) ?? 0);
            return { topic, partition, messages: Math.max(0, Number(high) - position) };
          })
          .sort((a, b) => a.partition - b.partition);
      };
      try {
        return (await admin.use((client) => Promise.all(topics.map((topic) => ofTopic(client, topic))))).flat();
      } catch (error) {
        throw outage(error);
      }
    },

    close: () => briefly(Promise.all([producer.close(), admin.close()])),
  };
}
