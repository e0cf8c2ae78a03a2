// Erasure on the simulated disk and clock, while the engine works.
import { expect } from "chai";
import { erase, planErasure } from "../../src/erasure/erase.ts";
import { kafkaSettings } from "../../src/kafka/settings.ts";
import { avroActivity } from "../kafka/avro-samples.js";
import { activity, activityTopic } from "../kafka/samples.js";
import { activitiesInAvro, addKafka } from "../kafka/world.js";
import { ADDRESS, THEIRS } from "../support/erasure.js";
import { endsWith } from "./scenarios.js";
import { sweep } from "./sweep.js";
import { World } from "./world.js";

const { Value1: _namesTheGroup, ...FIELDS } = THEIRS;

/** As an administrator would: again after a fault or a crash. Gives what was left. */
async function eraseThem(world, topics = []) {
  let job;
  await world.request(({ parts: { spool, clock, scheduler }, workflow: { inbox } }) => {
    job = planErasure({ spool, clock, inbox, topics, look: (entry) => scheduler.look(entry) }, ADDRESS, {}, false);
    return erase(job);
  });
  return [...job.left.values()];
}

const traces = ({ disk }) =>
  disk
    .paths()
    .filter((path) => !path.includes("/tmp/") && /quartz|F1YXJ0|cXVhcnR6|xdWFydH/i.test(disk.bytesOf(path).toString()));

async function whileOthersFinish(world) {
  for (const [id, fields] of [["DONE", FIELDS], ["OTHER"]]) await world.open(id, fields).then(() => world.agent(id));
  await world.drain();
  for (const [id, fields] of [["OPEN", FIELDS], ["BUSY"]]) await world.open(id, fields);
  await world.until(() => world.router.live("OPEN") && world.router.live("BUSY"));
  const [left] = await Promise.all([eraseThem(world), world.agent("BUSY")]);
  world.crash();
  expect([left, traces(world)]).to.eql([[], []]);
  await world.until(() => world.siebel.status.get("OPEN") === "03");
  for (const id of ["DONE", "OTHER", "BUSY"]) await world.send(id);
  await endsWith(world, { DONE: "02", OTHER: "02", OPEN: "03", BUSY: "02" }, ["DONE", "OTHER", "BUSY"]);
  expect(traces(world)).to.eql([]);
}

describe("an erasure", () => {
  for (const [trouble, policies] of Object.entries({
    cut: ["keeps names only", "keeps bytes only", 1],
    ENOSPC: [3],
    EIO: [3],
  }))
    it(`of a finished and an open task, while others finish, survives ${trouble} at each disk call`, async () =>
      expect(await sweep(whileOthersFinish, trouble, { policies })).to.be.above(100));

  it("waits for a step that is running, which would write the customer's words again", () =>
    new World().run(async (world) => {
      let isRunning = false;
      world.step = async ({ Subject }) => ((isRunning = true), await world.pass(3000), { Value2: Subject });
      await world.open("A", FIELDS);
      await world.until(() => isRunning);
      expect(await eraseThem(world)).to.eql([]);
      await endsWith(world, { A: "03" }, []);
      expect(traces(world)).to.eql([]);
    }));

  it("takes Kafka's messages about them, done or stuck, and leaves another's that names them", () =>
    new World().run(async (world) => {
      const topics = [
        activityTopic("tasks", {
          fields: { MediaURL: "{Id}", ChannelType: "Email", Subject: "{Description}" },
          removeWhen: { Status: "Gone" },
        }),
      ];
      const broker = addKafka(world, { topics });
      const ofTheirs = { Sender: ADDRESS, Description: FIELDS.Subject };
      const settled = (count) =>
        world.until(
          () =>
            broker.lagOf("tasks") === 0 &&
            world.files().filter((name) => name.endsWith(".error")).length === count &&
            world.files().length === count,
        );
      world.router.instant = true;
      for (const id of ["DONE", "STUCK", "OTHER"]) world.siebel.add({ MediaURL: id, ChannelType: "Email" });
      broker.add("tasks", activity("DONE", ofTheirs));
      await world.until(() => world.siebel.status.get("DONE") === "02");
      broker.add("tasks", activity("DONE", { Status: "Gone", Description: FIELDS.Subject }));
      broker.add("tasks", activity("STUCK", { ...ofTheirs, MCA_RouteTimeStamp: "never" }));
      broker.add("tasks", Buffer.from(`{"Café":"${ADDRESS}"`, "latin1"));
      await settled(2);
      const settings = kafkaSettings.parse({ brokers: "127.0.0.1:9092", topics }).topics;
      expect([await eraseThem(world, settings), traces(world)]).to.eql([[], []]);
      await world.until(() => world.siebel.status.get("STUCK") === "03");
      await world.drain();

      broker.add(
        "tasks",
        activity("OTHER", { Sender: "other@example.org", Description: `cc ${ADDRESS}`, MCA_RouteTimeStamp: "never" }),
      );
      await settled(1);
      expect((await eraseThem(world, settings)).map(({ what }) => what)).to.eql(["message"]);
      expect(traces(world)).to.have.length(1);
    }));

  it("takes their Avro messages, where the lengths around an address look like letters", () =>
    new World().run(async (world) => {
      const kafka = { topics: [activityTopic("tasks")], avro: activitiesInAvro() };
      const broker = addKafka(world, kafka);
      // 33 bytes have the length "B".
      const Description = "My clock has stopped again today.";
      const named = `Please write to ${ADDRESS}`;
      world.router.instant = true;
      for (const id of ["DONE", "NAMED", "STUCK", "OTHER"]) world.siebel.add({ MediaURL: id, ChannelType: "Email" });
      broker.add("tasks", avroActivity("DONE", { Sender: ADDRESS, Description }));
      broker.add(
        "tasks",
        avroActivity("NAMED", { Sender: "other@example.org", Description: named, Status: Description }),
      );
      broker.add("tasks", avroActivity("STUCK", { Sender: ADDRESS, Description, MCA_RouteTimeStamp: "never" }));
      broker.add("tasks", avroActivity("CUT", { Sender: ADDRESS, Description }).subarray(0, -1));
      const others = avroActivity("OTHER", { Sender: "other@example.org", MCA_RouteTimeStamp: "never" });
      broker.add("tasks", others);
      await world.until(() => world.files().length === 3 && world.files().every((name) => name.endsWith(".error")));
      expect(traces(world)).to.have.length(3);

      const { topics } = kafkaSettings.parse({ brokers: "127.0.0.1:9092", ...kafka });
      expect([await eraseThem(world, topics), traces(world)]).to.eql([[], []]);
      await world.until(() => world.siebel.status.get("STUCK") === "03" && world.files().length === 1);
      const kept = world.disk.paths().filter((path) => world.disk.bytesOf(path).includes(others.toString("base64")));
      expect(kept).to.have.length(1);
    }));
});
