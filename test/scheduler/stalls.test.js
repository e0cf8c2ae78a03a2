// Situations that could hold up a fresh task, with default settings and a Siebel that takes its time.
import { expect } from "chai";
import { DiskFault } from "../../src/base/errors.ts";
import { activityTopic } from "../kafka/samples.js";
import { addKafka } from "../kafka/world.js";
import { BuiltinFloor } from "../proof/builtin-floor.js";
import { demandAnswers, demandNoStepBack } from "../proof/invariants.js";
import { limitRouter } from "../proof/router-limits.js";
import { ROOT } from "../proof/world.js";
import { ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import {
  areRouted,
  boundOf,
  expectFreshTask,
  expectWithin,
  inWorld,
  MINUTE,
  NEVER,
  noticed,
  openAll,
  routed,
  SECOND,
} from "./slow-world.js";

/** The files of tasks that an earlier run left with the router. Sending so many would take too long. */
function leaveWaiting(world, tasks) {
  const at = "2026-01-04T00:00:00.000Z";
  for (const [index, MediaURL] of tasks.entries()) {
    const id = `20260104T000000000-${String(index).padStart(8, "0")}`;
    const [event, ticket, task] = [`${id}_${MediaURL}`, `${id}.1`, sampleTask(MediaURL)];
    const lines = [
      { format: 1, event, source: "api", task },
      { at, fact: "status", status: "01" },
      { at, fact: "step", step: "./step.js" },
      { at, fact: "ticket", ticket, scriptSelector: "Email" },
      { at, fact: "submitted", ticket, reference: world.router.add(ticket, MediaURL).reference },
    ];
    world.disk.put(`${ROOT}/default/${event}.waiting`, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
    world.siebel.add(task, "01");
  }
}

describe("a fresh task gets through", () => {
  describe("after a kill with 300 tasks under way, which are all routed once within 30 s", () => {
    const inStep = (number) => (world) => {
      let steps = 0;
      world.step = async () => (++steps === number ? NEVER() : undefined);
      return world.until(() => steps >= number);
    };
    const moments = {
      "before Siebel has the first 01": (world) => world.pass(250),
      "before its reply to the first 01": (world) => world.pass(750),
      "in the 150th step": inStep(150),
      "before Siebel has the first 02": (world) => world.pass(1250),
      "before its reply to the first 02": (world) => world.pass(1750),
    };
    for (const [name, moment] of Object.entries(moments)) {
      it(
        name,
        inWorld(async (world) => {
          world.siebel.callMs = SECOND;
          world.router.instant = true;
          await world.pass(10 * SECOND);
          const groups = ["default", "sales", "billing"];
          const tasks = groups.flatMap((group) => ids(100, group));
          await Promise.all([moment(world), ...groups.map((group) => openAll(world, ids(100, group), group))]);
          expect(world.files()).to.have.length.above(100);
          world.crash("kill");
          await Promise.all([
            expectFreshTask(world, "fresh", "idle"),
            expectWithin(world, 30 * SECOND, "all 300 are routed", areRouted(world, tasks)),
          ]);
          await world.drain();
          demandAnswers(world.router, [...tasks, "fresh"]);
          demandNoStepBack(world.siebel);
        }),
      );
    }
  });

  it(
    "after a kill with four tasks in a step that hangs, and goes on hanging",
    inWorld(async (world) => {
      let hangs = 0;
      world.step = async ({ MediaURL }) => (MediaURL.startsWith("hangs") ? (hangs++, NEVER()) : undefined);
      await openAll(world, ids(4, "hangs"), "default");
      await world.until(() => hangs === 4);
      world.crash("kill");
      for (const round of ids(6, "round")) {
        await expectFreshTask(world, `${round}-beside`, "default");
        await expectFreshTask(world, `${round}-apart`, "idle");
        await world.pass(100 * SECOND);
      }
      const blamed = new Set(noticed(world, "error").map(({ event }) => event.key));
      expect([...blamed]).to.have.members(ids(4, "hangs"));
    }),
  );

  it(
    "after a restart with 10,050 waiting in its group, which is more than Siebel will list",
    inWorld(async (world) => {
      leaveWaiting(world, ids(10_050));
      await expectFreshTask(world, "first", "default");
      await world.pass(10 * SECOND);
      await expectFreshTask(world, "second", "default");
      expect(noticed(world, "snapshot-failed")).to.have.length(1);
      expect(world.router.contacts).to.have.length(10_052);
    }),
  );

  it(
    "while Siebel sends 500 finished tasks again, and no outage is declared",
    inWorld(async (world) => {
      const finished = ids(500);
      world.router.instant = true;
      await openAll(world, finished, "default");
      await areRouted(world, finished);
      await world.drain();
      world.siebel.callMs = 2 * SECOND;
      await Promise.all(finished.map((id) => world.send(id)));
      await expectFreshTask(world, "first", "default");
      await world.pass(MINUTE);
      await expectFreshTask(world, "second", "default");
      await world.drain();
      expect(noticed(world, "outage")).to.deep.equal([]);
      demandAnswers(world.router, [...finished, "first", "second"]);
    }),
  );

  it(
    "as does a ready agent's first offer, after a restart at which only the snapshot hangs",
    inWorld(async (world) => {
      const floor = new BuiltinFloor(world, ["ann"]);
      const tasks = ids(500);
      await openAll(world, tasks, "default");
      await world.pass(20 * SECOND);
      expect(world.files().filter((name) => name.endsWith(".waiting"))).to.have.length(500);
      await world.process.engine.stop();
      world.siebel.hang = "QueryTaskByStatus";
      world.crash("kill");
      const offer = world.until(() => floor.cards()[0]);
      const { task } = await expectWithin(world, boundOf(world), "the first offer", offer);
      expect(task, "it is among the oldest").to.be.oneOf(tasks.slice(0, 10));
    }),
  );

  describe("while another group has more than the router's limits allow", () => {
    it(
      "in calls a second",
      inWorld(async (world) => {
        const breaches = limitRouter(world, { perSecond: 2 });
        world.router.instant = true;
        await openAll(world, ids(100), "default");
        await world.pass(2 * SECOND);
        await expectFreshTask(world, "fresh", "sales");
        await expectWithin(world, MINUTE, "the busy group is done", areRouted(world, ids(100)));
        expect(breaches).to.deep.equal([]);
      }),
    );

    it(
      "in tickets at once, with nobody to take them",
      inWorld(async (world) => {
        const breaches = limitRouter(world, { inFlight: 500 });
        await openAll(world, ids(550), "default");
        await world.pass(MINUTE);
        expect(world.router.contacts, "the busy group's own share").to.have.length.of.at.least(500 / 4);
        await expectFreshTask(world, "fresh", "sales");
        expect(breaches).to.deep.equal([]);
      }),
    );
  });

  it(
    "after the first time-out on a row that is locked in Siebel, as do the others of its batch, with no outage",
    inWorld(async (world) => {
      const others = ids(20);
      world.router.instant = true;
      await world.pass(10 * SECOND);
      world.siebel.lockRow("locked");
      await openAll(world, others.toSpliced(7, 0, "locked"), "default");
      await world.pass(world.settings.siebel.timeout);
      await Promise.all([
        expectFreshTask(world, "fresh", "default"),
        expectWithin(world, boundOf(world), "the others are routed", areRouted(world, others)),
      ]);
      // These fall on every phase of the locked row's later tries.
      const later = ids(40, "later");
      for (const id of later) await world.pass(7 * SECOND).then(() => expectFreshTask(world, id, "default"));
      expect(noticed(world, "outage")).to.deep.equal([]);
      const blamed = new Set([...noticed(world, "error"), ...noticed(world, "paused")].map(({ event }) => event.key));
      expect([...blamed]).to.include("locked");
      demandAnswers(world.router, [...others, "fresh", ...later]);
    }),
  );
});

describe("below the disk's reserve", () => {
  it(
    "tasks drain past the Kafka messages of their group, which go on when there is space",
    inWorld(async (world) => {
      const broker = addKafka(world, { topics: [activityTopic("tasks", { group: "default" })] });
      world.siebel.listsTasks = false;
      await openAll(world, ["taken", "removed"], "default");
      await world.pass(10 * SECOND);
      // Siebel is asked about a message that holds only an id, so these are still files when the space runs out.
      const messages = ids(150);
      for (const Id of messages) {
        world.siebel.add(sampleTask(Id));
        broker.add("tasks", JSON.stringify({ Id, ToSubscriber: "True" }));
      }
      await world.until(() => broker.lagOf("tasks") === 0);
      world.disk.freeBytes = 2 ** 20;
      await world.pass(MINUTE);
      expect(world.files().filter((name) => name.includes("_kafka+"))).to.have.length.above(100);
      expect(noticed(world, "low-disk")).to.have.length(1);

      void world.router.act(world.router.live("taken"), routed);
      await world.remove("removed");
      const gone = world.until(() => !world.files().some((name) => /^default\/.*_(taken|removed)\./.test(name)));
      await expectWithin(world, boundOf(world), "both tasks have left the spool", gone);
      expect(["taken", "removed"].map((id) => world.siebel.statusOf(id))).to.deep.equal(["02", "03"]);

      world.disk.freeBytes = 2 ** 40;
      const submitted = world.until(() => messages.every((id) => world.router.live(id)));
      await expectWithin(world, MINUTE, "every message is a task at the router", submitted);
      expect(world.router.contacts).to.have.length(messages.length + 2);
    }),
  );
});

describe("a group folder that the daemon cannot write", () => {
  const FOLDER = `${ROOT}/sales`;
  const isShown = ({ process }) =>
    process.dead === false &&
    process.engine?.parts.scheduler.destinations
      .health()
      .some(({ name, state, cause }) => state === "down" && `${name} ${cause}`.includes("sales"));
  /** A rescan may be what finds out. */
  const expectShown = (world, shown) => {
    const change = world.until(() => Boolean(isShown(world)) === shown);
    return expectWithin(world, world.settings.spool.rescanEvery + boundOf(world), `"down" is ${shown}`, change);
  };

  async function closeOverARunningTask(world) {
    world.router.instant = true;
    world.step = NEVER;
    await world.open("inside", { Value1: "sales" });
    await world.pass(10 * SECOND);
    expect(world.files().join()).to.match(/^sales\/.*_inside\.xevt$/);
    world.crash("kill");
    world.step = async () => {};
    world.disk.closed.add(FOLDER);
  }

  async function expectHealing(world) {
    world.disk.closed.clear();
    await expectShown(world, false);
    await expectFreshTask(world, "afterwards", "sales");
  }

  it(
    "holds up no other group with its .xevt, is shown as down, and heals",
    inWorld(async (world) => {
      await closeOverARunningTask(world);
      await expectFreshTask(world, "fresh", "default");
      await expectShown(world, true);
      await world.pass(10 * MINUTE);
      await expectFreshTask(world, "later", "default");
      await expectHealing(world);
      await expectWithin(world, MINUTE, "the spool is empty", world.drain());
      demandAnswers(world.router, ["inside", "fresh", "later", "afterwards"]);
    }),
  );

  it(
    "does not hold up the start or the stop with its .xevt",
    inWorld(async (world) => {
      await closeOverARunningTask(world);
      const process = await world.up();
      await expectWithin(
        world,
        boundOf(world),
        "the engine has started",
        world.until(() => process.started),
      );
      await world.pass(MINUTE);
      const [entry] = process.engine.parts.spool.catalog.all();
      expect(process.engine.parts.scheduler.waitOf(entry)).to.eql({ for: "destination", destination: "folder sales" });
      await expectWithin(world, boundOf(world), "the engine has stopped", process.engine.stop());
    }),
  );

  it(
    "is shown as down though it is empty at the start, and heals",
    inWorld(async (world) => {
      await world.pass(10 * SECOND);
      world.crash("kill");
      world.disk.closed.add(FOLDER);
      await expectShown(world, true);
      await expectFreshTask(world, "fresh", "default");
      await expectHealing(world);
    }),
  );

  it(
    "is shown as down once it has refused a task, and heals",
    inWorld(async (world) => {
      await world.pass(10 * SECOND);
      world.disk.closed.add(FOLDER);
      const task = sampleTask("refused", { Value1: "sales" });
      expect(await world.process.engine.workflow.inbox.accept(task).catch((error) => error)).to.be.instanceOf(
        DiskFault,
      );
      await expectShown(world, true);
      await expectFreshTask(world, "fresh", "default");
      await expectHealing(world);
    }),
  );
});
