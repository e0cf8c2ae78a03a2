// What the history must do for the whole engine, on the simulated disk and clock.
import { expect } from "chai";
import { lowDisk } from "../../src/operations/trouble.ts";
import { historyFolder } from "../../src/spool/history-reader.ts";
import { writeDay } from "../support/history.js";
import { sampleTask } from "../support/tasks.js";
import { endsWith } from "./scenarios.js";
import { sweep } from "./sweep.js";
import { ROOT, World } from "./world.js";

const DAY = 86_400_000;

function putDay(world, time, keys) {
  const { name, text } = writeDay(time, keys);
  world.disk.put(`${historyFolder(ROOT)}/${name}`, text);
}

const others = (length) => Array.from({ length }, (_, n) => `T${n}`);

describe("a repeat of a finished task is not routed", () => {
  it("after 50,001 other events, a clock that jumps 40 days ahead and back, and power cuts", () =>
    new World().run(async (world) => {
      world.router.instant = true;
      await world.open("A");
      await world.drain();
      world.clock.jump(DAY);
      putDay(world, world.now(), others(50_001));
      for (const [id, jump] of Object.entries({ B: 40 * DAY, C: -40 * DAY })) {
        world.clock.jump(jump);
        world.crash();
        await world.open(id);
        await world.drain();
        await world.send("A");
        await world.drain();
      }
      await endsWith(world, { A: "02", B: "02", C: "02" }, ["A", "B", "C"]);
    }));

  for (const trouble of ["cut", "EIO"]) {
    it(`with ${trouble} at each disk call, while the index is made and used`, async () => {
      async function scenario(world) {
        world.router.instant = true;
        putDay(world, world.now(), ["A", ...others(400)]);
        world.siebel.add(sampleTask("A"));
        world.siebel.status.set("A", "02");
        await world.send("A");
        await world.drain();
        world.crash();
        await world.send("A");
        await endsWith(world, { A: "02" }, []);
      }
      expect(await sweep(scenario, trouble, { policies: ["keeps names only", 1] })).to.be.above(100);
    });
  }
});

describe("with no inode left and no history for the day", () => {
  for (const restarts of [false, true]) {
    it(`the spool drains${restarts ? " after a restart" : ""}, and the status names inodes`, () =>
      new World().run(async (world) => {
        for (const id of ["A", "B"]) await world.open(id);
        await world.until(() => world.router.live("A") && world.router.live("B"));
        // Another program takes each inode that the spool frees.
        world.disk.inodes = 0;
        world.clock.jump(DAY);
        if (restarts) world.crash();
        await world.pass(2000);
        const { parts } = (await world.up()).engine;
        const { code, message, remedy } = lowDisk(await parts.spool.reserve.shortage());
        expect(code).to.equal("low-disk");
        for (const text of [message, remedy])
          expect(text)
            .to.include("inode")
            .and.not.match(/MB|space/);

        for (const id of ["A", "B"]) await world.agent(id);
        await world.drain();
        world.disk.inodes = Infinity;
        world.crash();
        await world.send("A");
        await endsWith(world, { A: "02", B: "02" }, ["A", "B"]);
      }));
  }
});
