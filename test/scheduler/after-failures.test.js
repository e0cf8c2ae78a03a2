// What events that keep failing, and outages that are over, must not do to other events.
import { expect } from "chai";
import { Unavailable } from "../../src/base/errors.ts";
import { activityTopic } from "../kafka/samples.js";
import { addKafka } from "../kafka/world.js";
import { ROOT, World } from "../proof/world.js";
import { ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import {
  areRouted,
  expectFreshTask,
  expectWithin,
  inState,
  inWorld,
  MINUTE,
  NEVER,
  noticed,
  openAll,
  routed,
  SECOND,
} from "./slow-world.js";

const hanging = async ({ MediaURL }) => (MediaURL.startsWith("hangs") ? NEVER() : undefined);

async function expectFreshTasks(world, count, group, gap) {
  for (const id of ids(count, "fresh")) await expectFreshTask(world, id, group).then(() => world.pass(gap));
}

/** Replaces some calls of the router, from the next start on. */
function alterRouter(world, changes) {
  const connect = world.router.connect.bind(world.router);
  world.router.connect = (...given) => {
    const router = connect(...given);
    return { ...router, ...changes(router) };
  };
}

describe("retries hold up no fresh task", () => {
  it(
    "when Siebel refuses 150 rows, which go in batches once it is mended",
    inWorld(async (world) => {
      const refused = ids(150, "bad");
      world.siebel.callMs = SECOND;
      world.router.instant = true;
      for (const id of refused) world.siebel.badRows.add(id);
      await openAll(world, refused, "default");
      await world.pass(3 * MINUTE);
      await expectFreshTasks(world, 8, "default", 17 * SECOND);
      world.siebel.badRows.clear();
      await world.process.engine.stop();
      world.crash("kill");
      await expectWithin(world, 15 * SECOND, "all are routed", areRouted(world, refused));
    }),
  );

  it(
    "when 70 steps of its group keep hanging",
    inWorld(async (world) => {
      world.step = hanging;
      await openAll(world, ids(70, "hangs"), "default");
      await world.pass(5 * MINUTE);
      await expectFreshTasks(world, 8, "default", 47 * SECOND);
    }),
  );

  it(
    "when three rows stay locked while the snapshot hangs, whatever their subject",
    inWorld(async (world) => {
      world.siebel.hang = "QueryTaskByStatus";
      await world.pass(10 * SECOND);
      for (const id of ids(3, "locked")) world.siebel.lockRow(id);
      await Promise.all(ids(3, "locked").map((id) => world.open(id, { Subject: "call" })));
      await world.pass(70 * SECOND);
      await expectFreshTasks(world, 20, "idle", 7 * SECOND);
    }),
  );
});

describe("an outage", () => {
  it(
    "that is over leaves no narrow window for hanging steps to fill",
    inWorld(async (world) => {
      world.step = async () => {
        world.step = hanging;
        throw new Unavailable("one reset");
      };
      await world.open("first");
      await world.pass(MINUTE);
      await openAll(world, ids(4, "hangs"), "default");
      await world.pass(5 * SECOND);
      await expectFreshTask(world, "fresh", "idle");
    }),
  );

  it(
    "is not declared again and again for an event in a closed folder",
    inWorld(async (world) => {
      await world.pass(10 * SECOND);
      world.siebel.repliesToLose = 1;
      await world.open("inside", { Value1: "sales" });
      await world.pass(100);
      world.disk.closed.add(`${ROOT}/sales`);
      await world.pass(2 * MINUTE);
      expect(noticed(world, "outage").map(({ destination }) => destination)).to.deep.equal(["folder sales"]);
    }),
  );

  it(
    "of the router leaves the backlog .evt",
    inWorld(async (world) => {
      world.router.down = true;
      alterRouter(world, () => ({ limits: { inFlight: 100 }, probe: () => Promise.reject(new Unavailable("down")) }));
      await world.open("first");
      await world.pass(10 * SECOND);
      await openAll(world, ids(20), "default");
      await world.pass(MINUTE);
      expect(inState(world, "evt")).to.have.length(21);
    }),
  );
});

describe("an event is not left waiting for good", () => {
  it(
    "by submits that never come back and fill the router's places",
    inWorld(async (world) => {
      let hangs = 2;
      world.router.instant = true;
      alterRouter(world, ({ submit }) => ({
        limits: { inFlight: 2 },
        submit: (...given) => (hangs-- > 0 ? NEVER() : submit(...given)),
      }));
      await Promise.all([world.open("A"), world.open("B", { Value1: "sales" })]);
      await expectWithin(world, 19 * MINUTE, "both are routed", areRouted(world, ["A", "B"]));
    }),
  );

  it(
    "by a resume that fails late at the start",
    inWorld(async (world) => {
      let failures = 1;
      const failLate = () => world.pass(3 * SECOND).then(() => Promise.reject(new Unavailable("not yet")));
      alterRouter(world, ({ resume }) => ({ resume: (...given) => (failures-- > 0 ? failLate() : resume(...given)) }));
      await world.open("A");
      await world.agent("A", { ...routed, open: true });
      await world.pass(10 * SECOND);
      world.crash("kill");
      await world.pass(MINUTE);
      void world.router.act(world.router.live("A"), { type: "closed" });
      await expectWithin(world, MINUTE, "the spool is empty", world.drain());
    }),
  );

  it(
    "behind a message that could not be read for a while",
    inWorld(async (world) => {
      const broker = addKafka(world, { topics: [activityTopic("tasks", { group: "default" })] });
      Object.assign(world.siebel, { callMs: SECOND, listsTasks: false });
      world.router.instant = true;
      await world.pass(10 * SECOND);
      for (let count = 0; count < 2; count++) broker.add("tasks", JSON.stringify({ Id: "late", ToSubscriber: "True" }));
      await world.pass(MINUTE);
      world.siebel.add(sampleTask("late"));
      await expectWithin(world, 5 * MINUTE, "the spool is empty", world.drain());
    }),
  );
});

describe("a snapshot that Siebel answers with the code of an outage, while other calls work", () => {
  it("is tried less and less often, since each try fails the calls that wait beside it", () =>
    new World({ settings: { siebel: { batchSize: 1, concurrency: 1 } } }).run(async (world) => {
      world.router.instant = true;
      Object.assign(world.siebel, { callMs: 100 });
      world.siebel.faults.QueryTaskByStatus = "No active web service has this operation.(SBL-EAI-04313)";
      await openAll(world, ids(100));
      await expectWithin(world, MINUTE, "all are routed", areRouted(world, ids(100)));
      expect(noticed(world, "outage").length).to.be.at.most(5);
      expect(noticed(world, "snapshot-failed")).to.have.length(1);
    }));
});
