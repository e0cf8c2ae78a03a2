// What a task costs, counted in calls on a simulated disk and clock. The benchmark has the times.
import { expect } from "chai";
import { BuiltinFloor } from "../proof/builtin-floor.js";
import { World } from "../proof/world.js";
import { ids } from "../support/ledger-site.js";
import { areRouted, inState, inWorld, MINUTE, NEVER, openAll, SECOND } from "./slow-world.js";

describe("a burst of tasks", () => {
  it("is read and renamed once, though a batch's rows outnumber the calls that a step may have", async () => {
    const calls = { read: 0, rename: 0 };
    const count = (_, call, path) => void (call in calls && /\.x?evt$/.test(path) && calls[call]++);
    await new World({ trouble: count }).run(async (world) => {
      Object.assign(world.siebel, { callMs: 300 });
      world.step = () => world.pass(10).then(() => {});
      world.router.instant = true;
      await world.pass(MINUTE);
      await openAll(world, ids(100));
      await areRouted(world, ids(100));
      await world.drain();
    });
    expect(calls).to.deep.equal({ read: 100, rename: 100 });
  });

  it(
    "waits as .evt, with its 01 in its file, once its turn does not come",
    inWorld(async (world) => {
      world.step = NEVER;
      await openAll(world, ids(100));
      await world.pass(10 * SECOND);
      expect([inState(world, "xevt").length, inState(world, "evt").length]).to.deep.equal([64, 36]);
      for (const name of world.files())
        expect(String(world.disk.bytesOf(`/spool/${name}`))).to.include('"fact":"status","status":"01"');
    }),
  );

  it(
    "has its 01 in its file while it waits for its turn as .xevt",
    inWorld(async (world) => {
      world.step = NEVER;
      await openAll(world, ids(100));
      await world.until(() => world.siebel.updates.length === 100);
      const has01 = (name) => String(world.disk.bytesOf(`/spool/${name}`)).includes('"fact":"status","status":"01"');
      await world.until(() => world.files().every(has01));
      expect(inState(world, "xevt")).to.have.length(100);
    }),
  );

  it(
    "fills 85% of what the sessions of a slow Siebel can carry",
    inWorld(async (world) => {
      Object.assign(world.siebel, { callMs: SECOND, listsTasks: false });
      await world.pass(MINUTE);
      await openAll(world, ids(2000));
      // By then each session has logged in.
      await world.until(() => world.siebel.updates.length >= 800);
      const before = world.siebel.updates.length;
      await world.pass(2.5 * SECOND);
      expect(world.siebel.updates.length - before).to.be.at.least(0.85 * 2.5 * 4 * 100);
    }),
  );
});

describe("a task on its way to the built-in router", () => {
  it("has no fact synced before an agent accepts", async () => {
    const calls = [];
    const note = (_, call, path, text) => {
      if (path.endsWith(".xevt") && ["write", "fsync"].includes(call))
        calls.push([call, ...Array.from(String(text).matchAll(/"fact":"(\w+)"/g), ([, fact]) => fact)].join(" "));
    };
    await new World({ trouble: note }).run(async (world) => {
      const floor = new BuiltinFloor(world, ["ann"]);
      await world.open("A");
      await world.until(() => floor.cards().length > 0 && inState(world, "waiting").length > 0);
    });
    expect(calls).to.deep.equal(["write status", "write step", "write ticket submitted"]);
  });
});
