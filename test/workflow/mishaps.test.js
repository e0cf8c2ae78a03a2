// The real engine on the simulated disk and clock, among routers, administrators and disks that misbehave.
import { expect } from "chai";
import { endsWith } from "../proof/scenarios.js";
import { ROOT, World } from "../proof/world.js";
import { sampleTask } from "../support/tasks.js";

const MINUTE = 60_000;
const inWorld = (script, options) => () => new World(options).run(script);
const pathIn = async (world, state) =>
  `${ROOT}/${await world.until(() => world.files().find((name) => name.endsWith(`.${state}`)))}`;

/** Replaces some calls of the model router. */
function alter(model, changes) {
  const connect = model.connect.bind(model);
  model.connect = (...given) => {
    const calls = connect(...given);
    return { ...calls, ...changes(calls, ...given) };
  };
}

async function waitingWithATypo(world) {
  await world.open("A");
  const path = await pathIn(world, "waiting");
  const text = world.disk.bytesOf(path).toString();
  world.disk.put(path, text.replace('"Subject"', "Subject"));
  return async () => world.disk.put(await pathIn(world, "error"), text);
}

describe("a file with a typo", () => {
  it(
    "keeps the router's report waiting until it is mended",
    inWorld(async (world) => {
      const mend = await waitingWithATypo(world);
      const contact = world.router.live("A");
      void world.router.act(contact, { type: "routed", agentId: "agent-1" });
      await world.pass(MINUTE);
      expect(contact.unreported).to.have.length(1);
      await mend();
      await world.drain();
      expect(world.siebel.status.get("A")).to.equal("02");
    }),
  );

  it(
    "is not replaced by the snapshot while the router may hold its ticket",
    inWorld(async (world) => {
      const mend = await waitingWithATypo(world);
      world.siebel.listsTasks = true;
      world.crash("kill");
      await world.pass(MINUTE);
      await world.process.engine.reconciliation.sync();
      expect(world.files()).to.have.length(1);
      await mend();
      await endsWith(Object.assign(world, { noticed: [] }), { A: "02" }, ["A"]);
    }),
  );
});

describe("a task", () => {
  it(
    "gets a new ticket when its file is taken out and put back",
    inWorld(async (world) => {
      alter(world.router, () => ({ resume: undefined }));
      await world.open("A");
      const path = await pathIn(world, "waiting");
      const text = world.disk.takeOut(path);
      await world.until(() => !world.router.live("A"));
      await world.pass(1000);
      world.disk.put(path, text);
      await world.agent("A");
      await endsWith(world, { A: "02" }, ["A"]);
    }),
  );

  it(
    "that Siebel does not have stays in .error until it is removed",
    inWorld(async (world) => {
      world.siebel.faults.UpdateTaskById = "No rows were retrieved.(SBL-EAI-04378)";
      await world.open("A");
      await pathIn(world, "error");
      await world.remove("A");
      await world.drain();
      expect(world.router.contacts).to.deep.equal([]);
    }),
  );

  it(
    "is not submitted again while a submit that passed its deadline is under way",
    inWorld(async (world) => {
      alter(world.router, ({ submit }) => ({ submit: (ticket) => world.pass(5 * MINUTE).then(() => submit(ticket)) }));
      await world.open("A");
      await world.pass(20 * MINUTE);
      expect(world.router.contacts).to.have.length(1);
      await endsWith(world, { A: "02" }, ["A"]);
    }),
  );

  it(
    "is resumed though the router hangs on the one before it",
    inWorld(async (world) => {
      let resumes = 0;
      alter(world.router, ({ resume }) => ({
        resume: (...given) => (resumes++ === 0 ? new Promise(() => {}) : resume(...given)),
      }));
      for (const id of ["A", "B"]) await world.open(id);
      await world.pass(1000);
      world.crash("kill");
      await endsWith(world, { A: "02", B: "02" }, ["A", "B"]);
    }),
  );

  it(
    "takes a router's null for nothing, and its false from find for none",
    inWorld(async (world) => {
      const selectors = [];
      alter(world.router, ({ submit, find }) => ({
        submit: (ticket) => (selectors.push(ticket.scriptSelector), submit(ticket)),
        find: async (ticket) => (await find(ticket)) ?? false,
      }));
      await world.open("A", { MCA_RouteStatus: "01" });
      await world.agent("A", { type: "returned", reason: "RONA", agentId: null, scriptSelector: null });
      await endsWith(world, { A: "02" }, ["A"]);
      expect(selectors).to.deep.equal(["Email", "Email"]);
    }),
  );

  it(
    "has its subject taken out of a step's error, however it is spelt there",
    inWorld(async (world) => {
      const Subject = 'My "secret" illness';
      const thrown = [
        new Error(`bad URL ?q=${encodeURIComponent(Subject)}`),
        new Error(JSON.stringify(Subject)),
        Object.create(null),
      ];
      world.step = async () => (thrown.length > 0 ? Promise.reject(thrown.shift()) : undefined);
      await world.open("A", { Subject });
      await pathIn(world, "waiting");
      const causes = world.noticed.filter(({ type }) => type === "error").map(({ cause }) => cause);
      expect(causes).to.deep.equal(["bad URL ?q=[subject]", '"[subject]"', "an error with no message"]);
    }),
  );
});

describe("the disk", () => {
  let full;
  const trouble = (_, call) => (full && call === "write" ? "ENOSPC" : undefined);
  beforeEach(() => (full = false));

  it(
    "is not blamed on a task, however long it is full, and a stop meanwhile gives no strike",
    inWorld(
      async (world) => {
        world.step = async () => void (full = true);
        await world.open("A");
        await world.pass(10 * MINUTE);
        expect(world.files()[0]).to.match(/\.xevt$/);
        await world.process.engine.stop();
        expect(world.files()[0]).to.match(/A\.evt$/);
        expect(world.noticed.filter(({ type }) => type === "error")).to.deep.equal([]);
      },
      { trouble },
    ),
  );

  it(
    "may hold a folder that is closed to the daemon, which is reported once and stops nothing",
    inWorld(
      async (world) => {
        world.disk.put(`${ROOT}/closed/.keep`, "");
        world.siebel.status.set("A", "00");
        await world.pass(MINUTE);
        world.disk.put(`${ROOT}/default/new.evt`, JSON.stringify(sampleTask("A")));
        await world.until(() => world.router.live("A"));
        expect(world.noticed.filter(({ code }) => code === "out-of-reach")).to.have.length(1);
      },
      { trouble: (_, call, path) => (call === "scandir" && path.endsWith("closed") ? "EACCES" : undefined) },
    ),
  );
});
