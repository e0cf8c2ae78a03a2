// The real engine, on the proof's simulated disk and clock.
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { ROOT, World } from "../proof/world.js";
import { writeDay } from "../support/history.js";
import { sampleTask } from "../support/tasks.js";
import { avroActivity } from "./avro-samples.js";
import { activity, activityTopic, normalForm, propertySet, structure1, withTrailingComma } from "./samples.js";
import { activitiesInAvro, addKafka, publishedStatuses } from "./world.js";

const handler = fileURLToPath(new URL("handler-module.js", import.meta.url));
const handled = { topics: [{ name: "tasks", handler }] };
const causes = (world) => world.noticed.filter(({ type }) => type === "error").map(({ cause }) => cause);

/** Runs `script(world, broker)`, with agents who take each task at once. */
function play(settings, script, trouble) {
  return new World({ trouble }).run(async (world) => {
    const broker = addKafka(world, settings);
    world.router.instant = true;
    world.settled = () => world.until(() => broker.lagOf("tasks") === 0).then(() => world.drain());
    await script(world, broker);
  });
}

describe("messages from Kafka", () => {
  describe("with a mapping", () => {
    it("become tasks, with mapped fields, a child's fields and fields of the same name", () => {
      const fields = { MediaURL: "{Id}", ChannelType: "Email", Subject: "{Account.Name}: {Description}{Absent}" };
      return play({ topics: [activityTopic("tasks", { fields })] }, async (world, broker) => {
        let seen;
        world.step = async (task) => void (seen = task);
        broker.add("tasks", activity("A", { Sender: "me@example.org", Account: [{ Name: "Parker" }] }));
        await world.settled();
        const Subject = "Parker: Where is my order?";
        expect(seen).to.eql({
          MediaURL: "A",
          ChannelType: "Email",
          Sender: "me@example.org",
          Destination: "",
          Subject,
        });
        expect(publishedStatuses(broker, "A")).to.deep.equal(["01", "02"]);
        expect(JSON.stringify(broker.sent)).not.to.match(/my order|me@example/);
      });
    });

    it("remove a task from a topic of removals, by an id-only message", () =>
      play({ topics: [{ name: "tasks", action: "RemoveTask" }] }, async (world, broker) => {
        world.router.instant = false;
        await world.open("A");
        await world.until(() => world.router.live("A"));
        broker.add("tasks", '{"Id":"A","ToSubscriber":"True"}');
        await world.settled();
        expect(publishedStatuses(broker, "A")).to.deep.equal(["01", "03"]);
      }));

    it("become tasks and removals from Avro, past bytes that do not fit", () =>
      play({ avro: activitiesInAvro() }, async (world, broker) => {
        world.router.instant = false;
        broker.add("tasks", avroActivity("A").subarray(0, 5));
        broker.add("tasks", avroActivity("A"));
        await world.until(() => world.router.live("A"));
        broker.add("tasks", avroActivity("A", { Status: "Cancelled" }));
        await world.until(() => world.siebel.status.get("A") === "03");
        expect(causes(world)[0]).to.match(/at Action\.Description: it is cut short/);
      }));

    it("route nothing that Siebel has finished since", () =>
      play({}, async (world, broker) => {
        world.siebel.status.set("A", "02");
        broker.add("tasks", activity("A"));
        await world.settled();
        expect([world.router.contacts, broker.sent]).to.deep.equal([[], []]);
      }));

    it("open a task anew after its removal", () =>
      play({}, async (world, broker) => {
        world.router.instant = false;
        world.siebel.status.set("A", "00");
        broker.add("tasks", activity("A"));
        await world.until(() => world.router.live("A"));
        world.router.instant = true;
        broker.add("tasks", activity("A", { Status: " CANCELLED" }));
        broker.add("tasks", activity("A"));
        await world.settled();
        expect(publishedStatuses(broker, "A")).to.deep.equal(["01", "03", "01", "02"]);
      }));

    it("do not undo a later removal that overtook them on another topic", () =>
      play({ topics: [{ name: "removals", action: "RemoveTask" }, activityTopic("tasks")] }, async (world, broker) => {
        world.siebel.status.set("A", "00");
        broker.add("tasks", activity("A"));
        broker.add("removals", activity("A"));
        await world.settled();
        expect([world.router.contacts, publishedStatuses(broker, "A")]).to.deep.equal([[], ["03"]]);
      }));

    it("neither come again nor undo a later request, however many events have finished since @volume", () => {
      const topics = [activityTopic("tasks"), activityTopic("slow")];
      return play({ topics }, async (world, broker) => {
        for (const id of ["A", "B"]) world.siebel.status.set(id, "00");
        broker.add("slow", activity("A"));
        const late = broker.logs.get("slow").pop();
        for (const id of ["A", "B"]) broker.add("tasks", activity(id, { Status: "Cancelled" }));
        await world.settled();
        world.router.instant = false;
        await world.open("B");
        await world.until(() => world.router.live("B"));

        world.clock.jump(86_400_000);
        const { name, text } = writeDay(
          world.now(),
          Array.from({ length: 50_001 }, (_, n) => `T${n}`),
        );
        world.disk.put(`${ROOT}/.evtspool/history/${name}`, text);
        world.crash();
        broker.committed.set("tasks", 0);
        broker.logs.get("slow").push(late);
        await world.until(() => broker.lagOf("tasks") + broker.lagOf("slow") === 0);
        await world.pass(60_000);
        expect(Object.fromEntries(world.siebel.status)).to.deep.equal({ A: "03", B: "01" });
      });
    });

    it("are skipped if they are tombstones", () =>
      play({}, async (world, broker) => {
        broker.add("tasks", null, "A");
        await world.settled();
        expect(world.noticed.filter(({ type }) => type === "stored")).to.deep.equal([]);
      }));

    it("hold up nothing if they are not JSON, not even once they have failed and the daemon has restarted", () =>
      play({}, async (world, broker) => {
        broker.add("tasks", withTrailingComma, "A");
        const failed = await world.until(() => world.files().find((name) => name.endsWith(".failed")));
        expect(world.disk.bytesOf(`${ROOT}/${failed}`).toString()).to.match(/trailing comma/);
        world.crash("kill");
        broker.add("tasks", activity("A"), "A");
        await world.until(() => world.siebel.status.get("A") === "02");
      }));

    it("stay in Kafka while the disk is full", () => {
      let full = false;
      const script = async (world, broker) => {
        await world.drain();
        full = true;
        broker.add("tasks", activity("A"));
        await world.pass(60_000);
        const { cause, lag } = world.kafka.health();
        expect(cause).to.match(/consuming is paused: ENOSPC/);
        expect(lag).to.deep.equal([{ topic: "tasks", partition: 0, messages: 1 }]);
        full = false;
        await world.settled();
        expect(world.router.answered).to.deep.equal(["A"]);
        expect(world.kafka.health().cause).to.equal(undefined);
      };
      return play({}, script, (_, call) => (full && call === "write" ? "ENOSPC" : undefined));
    });
  });

  describe("with a handler", () => {
    it("may return a task, and send events in both ways", () =>
      play(handled, async (world, broker) => {
        globalThis.handleKafkaEvent = async (event, { queueEvent, sendEvent }) => {
          expect(event).to.deep.equal(normalForm);
          expect(await sendEvent(propertySet("at-once"))).to.deep.equal({ partition: 0, offset: "0" });
          await queueEvent(propertySet("queued"));
          return sampleTask("A");
        };
        broker.add("tasks", JSON.stringify(structure1));
        await world.settled();
        expect(broker.sent.map(({ topic }) => topic)).to.have.members(["at-once", "queued", "statuses", "statuses"]);
        expect(world.router.answered).to.deep.equal(["A"]);
      }));

    it("run in order for one record, while other records pass an error by, which quotes no value", () =>
      play(handled, async (world, broker) => {
        const done = [];
        globalThis.handleKafkaEvent = async ({ fields }) => {
          if (fields.Note === "A1" && !done.includes("B1")) throw new Error(`Cannot file ${fields.Description}`);
          done.push(fields.Note);
        };
        for (const Note of ["A1", "A2", "A3"]) broker.add("tasks", activity("A", { Note }));
        await world.until(() => causes(world).length > 0);
        broker.add("tasks", activity("B", { Note: "B1" }));
        await world.settled();
        expect(done).to.deep.equal(["B1", "A1", "A2", "A3"]);
        expect(causes(world)).to.deep.equal(["Cannot file [value]"]);
      }));

    it("has its error scrubbed of an Avro message's values", () =>
      play({ ...handled, avro: activitiesInAvro() }, async (world, broker) => {
        globalThis.handleKafkaEvent = async ({ fields }) =>
          Promise.reject(new Error(`Cannot file ${fields.Description}`));
        broker.add("tasks", avroActivity("A"));
        await world.until(() => causes(world).length > 0);
        expect(causes(world)).to.deep.equal(["Cannot file [value]"]);
      }));

    it("is not undone by an earlier removal of a task with another id than the record's, across a restart", () =>
      play({ topics: [...handled.topics, { name: "removals", action: "RemoveTask" }] }, async (world, broker) => {
        globalThis.handleKafkaEvent = async () => sampleTask("B");
        world.router.instant = false;
        world.siebel.status.set("B", "00");
        broker.add("removals", activity("B"));
        const late = broker.logs.get("removals").pop();
        broker.add("tasks", activity("A"));
        await world.until(() => world.router.live("B") && world.files().length === 1);
        world.crash();
        broker.logs.get("removals").push(late);
        await world.until(() => broker.lagOf("removals") === 0);
        await world.pass(60_000);
        expect(world.siebel.status.get("B")).to.equal("01");
      }));

    it("are handled once when they come again, but not taken for those of a topic that was made anew", () =>
      play(handled, async (world, broker) => {
        const done = [];
        globalThis.handleKafkaEvent = async ({ fields }) => void done.push(fields.Note);
        broker.add("tasks", activity("A", { Note: "old" }));
        await world.settled();
        world.crash();
        broker.committed.set("tasks", 0);
        await world.settled();
        world.crash();
        broker.createTopic("tasks");
        broker.add("tasks", activity("A", { Note: "new" }));
        await world.settled();
        expect(done).to.deep.equal(["old", "new"]);
      }));
  });
});
