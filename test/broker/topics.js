// The other side of the broker: what Siebel, and a reader of our events, would do.
import kafkajs from "kafkajs";
import { afterTest } from "../support/cleanup.js";
import { createLedgerSite } from "../support/ledger-site.js";
import { until } from "../support/until.js";
import { runJava } from "./java.js";

let names = 0;
const clientOf = ({ open }) => new kafkajs.Kafka({ brokers: [open], logLevel: 0, retry: { retries: 10 } });

async function using(client, action) {
  await client.connect();
  try {
    return await action(client);
  } finally {
    await client.disconnect();
  }
}

export const withAdmin = (broker, action) => using(clientOf(broker).admin(), action);

export const withProducer = (broker, action, options) =>
  using(clientOf(broker).producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner, ...options }), action);

/** A name that no other test uses. */
export const newName = (prefix) => `${prefix}-${++names}`;

export async function createTopic(broker, topic = newName("topic"), numPartitions = 4) {
  const isLed = async (admin) => (await admin.fetchTopicOffsets(topic).catch(() => [])).length === numPartitions;
  await withAdmin(broker, async (admin) => {
    await admin.createTopics({ topics: [{ topic, numPartitions }], waitForLeaders: false });
    await until(() => isLed(admin), `leaders for ${topic}`);
  });
  return topic;
}

export const produce = (broker, topic, messages) =>
  withProducer(broker, async (producer) => {
    for (let at = 0; at < messages.length; at += 1000) {
      await producer.send({ topic, messages: messages.slice(at, at + 1000) });
    }
  });

/** Every message that the topic holds now, in order within each partition. */
export async function readTopic(broker, topic) {
  const ends = await withAdmin(broker, (admin) => admin.fetchTopicOffsets(topic));
  const count = ends.reduce((sum, { high }) => sum + Number(high), 0);
  const all = [];
  const eachMessage = async ({ partition, message: { key, value, headers } }) =>
    void all.push({ partition, key: key?.toString(), id: String(headers["evtspool-id"]), payload: JSON.parse(value) });
  await using(clientOf(broker).consumer({ groupId: newName("reader"), maxWaitTimeInMs: 100 }), async (consumer) => {
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({ eachMessage, autoCommit: false });
    await until(() => all.length >= count, `${count} messages of ${topic}`);
  });
  return all;
}

export function consoleProducer({ open }, topic, lines, args = []) {
  const tool = ["org.apache.kafka.tools.ConsoleProducer", "--bootstrap-server", open, "--topic", topic];
  return runJava([...tool, ...args], `${lines.join("\n")}\n`);
}

/** Each message as [headers, key, value]. */
export async function consoleConsumer({ open }, topic, count) {
  const tool = ["org.apache.kafka.tools.consumer.ConsoleConsumer", "--bootstrap-server", open, "--topic", topic];
  const range = ["--from-beginning", "--max-messages", String(count), "--timeout-ms", "60000"];
  const format = ["--formatter-property", "print.key=true", "--formatter-property", "print.headers=true"];
  const output = await runJava([...tool, ...range, ...format]);
  return output
    .split("\n")
    .map((line) => line.split("\t"))
    .filter(({ length }) => length === 3);
}

/** A site with a consumer group of its own. */
export async function createKafkaSite(broker, kafka, { config, ...rest } = {}) {
  const settings = { brokers: broker.open, consumerGroup: newName("group"), sessionTimeout: "6s", ...kafka };
  return Object.assign(await createLedgerSite({ ...rest, config: { ...config, kafka: settings } }), { settings });
}

/** The broker stops answering, with its connections open, until the test ends. */
export function freeze(broker) {
  broker.signal("SIGSTOP");
  afterTest(() => broker.signal("SIGCONT"));
}
