import { expect } from "chai";
import { activity, withTrailingComma } from "../kafka/samples.js";
import { addKafka, publishedStatuses } from "../kafka/world.js";
import { demandEqual, LOST, NOT_PUBLISHED, PARTIAL_FILE } from "./invariants.js";
import { endsWith } from "./scenarios.js";
import { describeSweeps, expectToBreak, POLICIES, sweep } from "./sweep.js";
import { ROOT } from "./world.js";

const removal = (id) => activity(id, { Status: "Cancelled" });
const committed = (world, broker) => world.until(() => broker.lagOf("tasks") === 0);

function open(world, broker, id) {
  world.siebel.status.set(id, "00");
  broker.add("tasks", activity(id));
}

/** Beside what `endsWith` holds: the changes that were published are those that Siebel took, in its order. */
async function endsPublished(world, broker, statuses, answered) {
  await committed(world, broker);
  await endsWith(world, statuses, answered);
  for (const [id, updates] of world.siebel.written) {
    const changes = updates.map(({ to }) => to).filter((to, index, all) => to !== all[index - 1]);
    demandEqual(NOT_PUBLISHED, `what was published of ${id}`, publishedStatuses(broker, id), changes);
  }
}

async function reopenAfterRemoval(world, broker) {
  broker.losesCommits = true;
  world.siebel.status.set("A", "00");
  broker.add("tasks", removal("A"));
  await world.until(() => world.siebel.status.get("A") === "03");
  await world.open("A");
  broker.losesCommits = false;
  world.crash();
  await endsPublished(world, broker, { A: "02" }, ["A"]);
}

const scenarios = {
  async "two messages are routed"(world) {
    const broker = addKafka(world);
    world.router.instant = true;
    for (const id of ["A", "B"]) open(world, broker, id);
    await endsPublished(world, broker, { A: "02", B: "02" }, ["A", "B"]);
  },

  async "a task and its removal come in one batch"(world) {
    const broker = addKafka(world);
    open(world, broker, "A");
    broker.add("tasks", removal("A"));
    await committed(world, broker);
    await world.drain();
    await endsPublished(world, broker, { A: "03" }, []);
  },

  "a removal comes again after the task was opened anew": (world) => reopenAfterRemoval(world, addKafka(world)),

  "the task is opened anew while its removal's message is still a file"(world) {
    const broker = addKafka(world);
    const { equip } = world;
    world.equip = async (engine, reach) => {
      await equip(engine, reach);
      const { history } = engine.parts.spool;
      const add = history.add.bind(history);
      history.add = (record, key) =>
        record.kind === "kafka" && broker.losesCommits ? new Promise(() => {}) : add(record, key);
    };
    return reopenAfterRemoval(world, broker);
  },

  async "statuses wait out an outage"(world) {
    const broker = addKafka(world);
    broker.down = world.router.instant = true;
    await world.open("A");
    await world.until(() => !world.files().some((name) => name.includes("_A.")));
    world.crash();
    broker.down = false;
    await endsPublished(world, broker, { A: "02" }, ["A"]);
  },
};

/** Its file stays as it is, so that nothing but the commit stands between it and the power cut. */
async function unreadableMessage(world) {
  const broker = addKafka(world);
  broker.add("tasks", withTrailingComma);
  await committed(world, broker);
  world.crash();
  const values = world.files().map((name) => world.disk.bytesOf(`${ROOT}/${name}`).toString().split("\n")[0]);
  expect(values.map((line) => JSON.parse(line).value)).to.deep.equal([withTrailingComma]);
}

const fileSync = (place, part) => (call, path, text) => call === "fsync" && path.includes(place) && text.includes(part);
const folderSync = (group) => (call, path) => call === "fsync folder" && path === `${ROOT}/${group}`;

const REOPENED = "a removal comes again after the task was opened anew";
const REOPENED_EARLY = "the task is opened anew while its removal's message is still a file";

/**
 * Each sync that Kafka's code relies on, with a scenario and the invariant that it breaks without that sync.
 * @type {Record<string, [Function, string, string]>}
 */
const NEEDED = {
  "a message's file": [fileSync("/tmp/", '"offset":'), "two messages are routed", PARTIAL_FILE],
  "a topic's folder": [folderSync("tasks"), "two messages are routed", LOST],
  "a publication's file": [fileSync("/tmp/", '"message":'), "statuses wait out an outage", PARTIAL_FILE],
  "the folder of publications": [folderSync("kafka-out"), "statuses wait out an outage", NOT_PUBLISHED],
  "a message's decision": [fileSync("_kafka+", '"decided"'), REOPENED_EARLY, LOST],
  "a message's history": [fileSync("/history/", '"kind":"kafka"'), REOPENED, LOST],
};

describe("Kafka, at every disk call", () => {
  describeSweeps(scenarios);

  for (const trouble of ["cut", "kill", "ENOSPC", "EIO"]) {
    it(`a message that comes again after "${trouble}" has one file, which survives the next power cut`, async () => {
      expect(await sweep(unreadableMessage, trouble, { policies: POLICIES.slice(0, 2) })).to.be.above(40);
    });
  }

  for (const [sync, [skips, name, invariant]] of Object.entries(NEEDED)) {
    it(`without the sync of ${sync}, "${name}" ends in: ${invariant}`, async () => {
      const policies = [1, ...POLICIES.slice(0, 3), 2, 3, 4, 5, 6];
      await expectToBreak(invariant, sweep(scenarios[name], "cut", { skips, policies }));
    });
  }
});
