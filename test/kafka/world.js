import { join } from "node:path";
import fs from "fs-extra";
import { createKafka } from "../../src/kafka/kafka.ts";
import { handlerModules, kafkaSettings } from "../../src/kafka/settings.ts";
import { scratchFolder } from "../support/cleanup.js";
import { activitySchema } from "./avro-samples.js";
import { FakeBroker } from "./fake-broker.js";
import { activityTopic, statusFields } from "./samples.js";

const STATUS_TOPIC = "statuses";

/** `kafka.avro` for activities on the topic "tasks". */
export function activitiesInAvro() {
  const schema = join(scratchFolder(), "activity.avsc");
  fs.writeJsonSync(schema, activitySchema);
  return [{ topic: "tasks", schema }];
}

/** Gives a World of test/proof a broker, and Kafka to each of its engines. Call it before the first await. */
export function addKafka(world, given = {}) {
  const settings = kafkaSettings.parse({
    brokers: "127.0.0.1:9092",
    topics: [activityTopic("tasks")],
    statusTopic: STATUS_TOPIC,
    ...given,
  });
  const broker = new FakeBroker(settings.topics.map(({ name }) => name));
  world.equip = async (engine, reach) => {
    for (const { path } of handlerModules(settings)) world.handlers.set(path, (await import(path)).default);
    const kafka = (world.kafka = await createKafka(settings, engine, engine.parts, () => broker.connect(reach)));
    const start = engine.start.bind(engine);
    engine.start = () => start().then(() => kafka.start());
  };
  return broker;
}

/** A task's published statuses, as a reader has them who drops a message with the id of the one before it. */
export function publishedStatuses({ sent }, task) {
  return sent
    .filter(({ topic, key }) => topic === STATUS_TOPIC && key === task)
    .filter(({ id }, index, all) => id !== all[index - 1]?.id)
    .map(({ value }) => statusFields(JSON.parse(value)).MCA_RoutingStatus);
}
