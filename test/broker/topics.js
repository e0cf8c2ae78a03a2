// The other side of the broker: what Siebel, and a reader of our events, would do.
import { Admin, compatibilityPartitioner, Consumer, Producer } from "@platformatic/kafka";
// It lets the library run on Node 20.
import "../../src/kafka/client/clients.ts";
import { statusFields } from "../kafka/samples.js";
import { afterTest } from "../support/cleanup.js";
import { createLedgerSite } from "../support/ledger-site.js";
import { until } from "../support/until.js";
import { runJava } from "./java.js";

let names = 0;
const optionsOf = ({ open }) => ({ clientId: "test", bootstrapBrokers: open.split(","), retries: 40, retryDelay: 250 });

async function using(client, action) {
  try {
    return await action(client);
  } finally {
    await client.close(...(client instanceof Admin ? [] : [true]));
  }
}

export const withAdmin = (broker, action) => using(new Admin(optionsOf(broker)), action);

const toBytes = (given) => (given === undefined || given === null ? given : Buffer.from(given));

/** Without a key, the messages go to each partition in turn. */
export const withProducer = (broker, action, options) =>
  using(new Producer({ ...optionsOf(broker), serializers: { key: toBytes, value: toBytes }, ...options }), action);

const withConsumer = (broker, action, groupId = newName("reader")) =>
  using(new Consumer({ ...optionsOf(broker), groupId, maxWaitTime: 100 }), action);

/** A name that no other test uses. */
export const newName = (prefix) => `${prefix}-${++names}`;

/** For each partition, the offset of the next message. */
export const endsOf = (broker, topic) =>
  withConsumer(broker, async (consumer) => (await consumer.listOffsets({ topics: [topic] })).get(topic).map(Number));

/** -1 if there is none. */
export function committedBy(broker, { consumerGroup }, topic, partition = 0) {
  const read = (consumer) => consumer.listCommittedOffsets({ topics: [{ topic, partitions: [partition] }] });
  return withConsumer(broker, async (consumer) => Number((await read(consumer)).get(topic)[partition]), consumerGroup);
}

export async function createTopic(broker, topic = newName("topic"), partitions = 4, settings = {}) {
  const configs = Object.entries(settings).map(([name, value]) => ({ name, value }));
  const replicas = broker.nodes?.size ?? 1;
  await withAdmin(broker, (admin) => admin.createTopics({ topics: [topic], partitions, replicas, configs }));
  await until(async () => (await endsOf(broker, topic).catch(() => [])).length === partitions, `leaders for ${topic}`);
  return topic;
}

export const produce = (broker, topic, messages) =>
  withProducer(broker, async (producer) => {
    const partitioner = messages.some(({ key }) => key) ? compatibilityPartitioner : undefined;
    for (let at = 0; at < messages.length; at += 1000) {
      const part = messages.slice(at, at + 1000).map((each) => ({ topic, ...each }));
      await producer.send({ messages: part, acks: -1, partitioner });
    }
  });

/** Every message that the topic holds now, in order within each partition. `payload` is a message's JSON. */
export async function readTopic(broker, topic) {
  const count = (await endsOf(broker, topic)).reduce((sum, end) => sum + end, 0);
  const all = [];
  await withConsumer(broker, async (consumer) => {
    const stream = await consumer.consume({ topics: [topic], mode: "earliest", autocommit: false });
    stream.on("data", ({ partition, key, value, headers }) => {
      const payload = value[0] === "{".charCodeAt(0) ? JSON.parse(value) : undefined;
      all.push({ partition, key: key?.toString(), id: [...headers.values()].join(), value, payload });
    });
    await until(() => all.length >= count, `${count} messages of ${topic}`);
  });
  return all;
}

/** The tasks whose published statuses, without immediate repeats, are not 01 and then 02. */
export async function wronglyPublished(broker, topic, tasks) {
  const byTask = new Map();
  for (const { key, id, payload } of await readTopic(broker, topic)) {
    const known = byTask.get(key) ?? [];
    if (known.at(-1)?.id !== id) byTask.set(key, [...known, { id, status: statusFields(payload).MCA_RoutingStatus }]);
  }
  const statuses = (task) => (byTask.get(task) ?? []).map(({ status }) => status).join();
  return tasks.filter((task) => statuses(task) !== "01,02").map((task) => `${task}: ${statuses(task)}`);
}

export function consoleProducer({ open }, topic, lines, args = []) {
  const tool = ["org.apache.kafka.tools.ConsoleProducer", "--bootstrap-server", open, "--topic", topic];
  return runJava([...tool, ...args], `${lines.join("\n")}\n`);
}

/** Each message as [headers, key, value]. */
export async function consoleConsumer({ open }, topic, count, args = []) {
  const tool = ["org.apache.kafka.tools.consumer.ConsoleConsumer", "--bootstrap-server", open, "--topic", topic];
  const range = ["--from-beginning", "--max-messages", String(count), "--timeout-ms", "60000"];
  const format = ["--formatter-property", "print.key=true", "--formatter-property", "print.headers=true"];
  const output = await runJava([...tool, ...range, ...format, ...args]);
  return output
    .split("\n")
    .map((line) => line.split("\t"))
    .filter(({ length }) => length === 3);
}

/** With a consumer group of its own. */
export const settingsFor = (broker, kafka) => ({
  brokers: broker.open,
  consumerGroup: newName("group"),
  sessionTimeout: "6s",
  ...kafka,
});

export async function createKafkaSite(broker, kafka, { config, ...rest } = {}) {
  const settings = settingsFor(broker, kafka);
  return Object.assign(await createLedgerSite({ ...rest, config: { ...config, kafka: settings } }), { settings });
}

/** The daemon's first log line that matches. */
export const logged = (daemon, pattern) =>
  until(
    () => daemon.log.find(({ message }) => pattern.test(message))?.message,
    () => `${pattern} in:\n${daemon.stdout.slice(-3000)}${daemon.stderr}`,
  );

/** The broker stops answering, with its connections open, until the test ends. */
export function freeze(broker) {
  broker.signal("SIGSTOP");
  afterTest(() => broker.signal("SIGCONT"));
}
