// The real engine on the simulated disk and clock. The router has task A, but its reply to the submit was lost.
import { expect } from "chai";
import { pathOfFirst, renameFirst, statesAtRouter } from "../proof/late-scenarios.js";
import { limitRouter } from "../proof/router-limits.js";
import { World } from "../proof/world.js";

const SECOND = 1000;
const MINUTE = 60 * SECOND;

const rescan = (world) => world.process.engine.reconciler.scan().then(() => world.pass(5 * SECOND));
const pause = (world, names) => world.process.engine.parts.scheduler.destinations.setPaused(names);

for (const limits of [undefined, { perSecond: 1, inFlight: 100 }]) {
  const afterLostReply = (script) => () =>
    new World({ settings: { worker: { concurrency: 1 } } }).run(async (world) => {
      const breaches = limits ? limitRouter(world, limits) : [];
      world.router.repliesToLose = 1;
      await world.pass(10 * SECOND);
      await world.open("A");
      await world.until(() => world.files()[0].endsWith(".error"));
      await script(world);
      expect([...breaches, ...world.router.violations]).to.eql([]);
    });

  describe(`a ticket with no reference, at a router ${limits ? "with" : "without"} limits`, () => {
    it(
      "is withdrawn for a hold while the router is paused",
      afterLostReply(async (world) => {
        pause(world, ["router"]);
        renameFirst(world, "hold");
        await rescan(world);
        expect(statesAtRouter(world, "A")).to.eql(["over"]);
      }),
    );

    it(
      "is withdrawn before the task is sent again, if its file was deleted during a pause",
      afterLostReply(async (world) => {
        pause(world, ["router"]);
        world.disk.takeOut(pathOfFirst(world));
        await rescan(world);
        await world.open("A");
        pause(world, []);
        await world.pass(MINUTE);
        expect(statesAtRouter(world, "A")).to.eql(["over", "queued"]);
      }),
    );

    it(
      "is withdrawn for a hold that no daemon saw, and submitted anew at the release",
      afterLostReply(async (world) => {
        world.crash("kill");
        renameFirst(world, "hold");
        await world.pass(MINUTE);
        expect(statesAtRouter(world, "A")).to.eql(["over"]);
        renameFirst(world, "evt");
        await world.pass(5 * MINUTE);
        expect(statesAtRouter(world, "A")).to.eql(["over", "queued"]);
      }),
    );

    for (const name of ["find", "cancel"]) {
      it(
        `is withdrawn though the first ${name} hangs, which holds up no other task`,
        afterLostReply(async (world) => {
          const { router } = world.process.engine.workflow;
          const real = router[name];
          let signal;
          router[name] = (...args) => {
            router[name] = real;
            ({ signal } = args.at(-1));
            return new Promise(() => {});
          };
          renameFirst(world, "hold");
          await rescan(world);
          await world.open("B");
          await world.pass(5 * SECOND);
          expect([statesAtRouter(world, "B"), signal.aborted]).to.eql([["queued"], false]);
          await world.pass(world.settings.worker.stepTimeout + MINUTE);
          expect([statesAtRouter(world, "A"), signal.aborted]).to.eql([["over"], true]);
        }),
      );
    }
  });
}
