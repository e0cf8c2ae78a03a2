// Short stories of a Siebel that others write to and that commits late. Each holds whenever the daemon dies.
import { sampleTask } from "../support/tasks.js";
import { demandAnswers, demandEqual, WRONG_STATUS } from "./invariants.js";
import { ROOT } from "./world.js";

const MINUTE = 60_000;
const routed = { type: "routed", agentId: "agent-1" };

/** Long enough for a reconciliation to begin and end. */
export const reconciled = (world) => world.pass(1.2 * world.settings.siebel.syncEvery);

export const statesAtRouter = (world, id) => world.router.contactsOf(id).map(({ state }) => state);

export const pathOfFirst = (world) => `${ROOT}/${world.files()[0]}`;

/** An administrator renames the spool's first file to this state. */
export function renameFirst(world, state) {
  const path = pathOfFirst(world);
  world.disk.move(path, path.replace(/\.\w+$/, `.${state}`));
}

/** Siebel sets the activity to 00 again. Gives the sending of its NewTask. */
export function reopen(world, id, fields) {
  world.siebel.add(sampleTask(id, fields));
  return () => world.send(id, fields);
}

/**
 * Agents take and finish whatever comes, through a reconciliation and then a power cut. `statuses` must hold before the
 * power cut too, so that no restart is needed to put them right.
 */
export async function settlesAt(world, statuses, answered) {
  const { router, siebel } = world;
  const work = () => {
    for (const contact of router.contacts) {
      if (contact.state !== "over") void router.act(contact, contact.state === "held" ? { type: "closed" } : routed);
    }
  };
  const demand = () => {
    demandAnswers(router, answered);
    demandEqual(WRONG_STATUS, "Siebel's statuses", Object.fromEntries(siebel.status), statuses);
  };
  void world.until(work);
  await world.drain();
  await reconciled(world);
  await world.drain();
  demand();
  world.crash();
  await world.pass(3000);
  await world.drain();
  demand();
}

const atRouter = (world, id) => world.until(() => world.router.live(id));
const withdrawn = (world, id) => Promise.race([world.until(() => !world.router.live(id)), world.pass(MINUTE)]);

/** The daemon has heard of the agent. Before that, it cannot tell a reopen from a repeat. */
async function takenInAnOutage(world, outcome = routed) {
  const neverCommitted = world.siebel.holdUpdate("A", "02");
  await world.open("A");
  void world.router.act(await atRouter(world, "A"), outcome);
  await world.until(() => neverCommitted.rows);
  world.siebel.down = true;
  await world.pass(world.settings.siebel.timeout + 500);
}

/** Each rescan in a wait would add its disk calls to the sweep. */
const briskly = (scenario) => (world) => {
  const { spool, siebel, worker } = world.settings;
  world.settings = {
    spool,
    siebel: { ...siebel, timeout: 3000, syncEvery: 4000 },
    worker: { ...worker, firstRetry: 200 },
  };
  return scenario(world);
};

const stories = {
  async "a reopen while the 02 waits in an outage"(world) {
    await takenInAnOutage(world);
    await reopen(world, "A")();
    world.siebel.down = false;
    await settlesAt(world, { A: "02" }, ["A", "A"]);
  },

  async "a reopen while the 02 of an open ticket waits in an outage"(world) {
    await takenInAnOutage(world, { ...routed, open: true });
    await reopen(world, "A")();
    world.siebel.down = false;
    await world.pass(5000);
    await settlesAt(world, { A: "02" }, ["A", "A"]);
  },

  async "a reopen that was seen, and that a late 01 then overwrites"(world) {
    const late = world.siebel.holdUpdate("A", "01");
    await takenInAnOutage(world, { ...routed, open: true });
    await reopen(world, "A")();
    world.siebel.down = false;
    await world.pass(10_000);
    late.commit();
    world.crash();
    await world.pass(5000);
    await settlesAt(world, { A: "02" }, ["A", "A"]);
  },

  async "a stale repeat while the 02 waits in an outage"(world) {
    await takenInAnOutage(world);
    await world.send("A");
    world.siebel.down = false;
    await settlesAt(world, { A: "02" }, ["A"]);
  },

  async "a reopen that the 02 overwrites"(world) {
    const slow = world.siebel.holdUpdate("A", "02");
    await world.open("A");
    void world.router.act(await atRouter(world, "A"), routed);
    await world.until(() => slow.rows);
    await reopen(world, "A", { Subject: "It has still not come" })();
    slow.commit();
    await settlesAt(world, { A: "02" }, ["A", "A"]);
  },

  async "a 01 that commits after the 02"(world) {
    world.siebel.listsTasks = world.router.instant = true;
    const late = world.siebel.holdUpdate("A", "01");
    await world.open("A");
    await world.until(() => world.siebel.statusOf("A") === "02");
    await world.drain();
    late.commit();
    await settlesAt(world, { A: "02" }, ["A"]);
  },

  async "a 03 in Siebel with no RemoveTask"(world) {
    world.siebel.listsTasks = true;
    await world.open("A");
    await atRouter(world, "A");
    await world.pass(1000);
    world.siebel.setStatus("A", "03");
    await withdrawn(world, "A");
    await settlesAt(world, { A: "03" }, []);
  },
};

export const lateScenarios = Object.fromEntries(Object.entries(stories).map(([name, story]) => [name, briskly(story)]));
