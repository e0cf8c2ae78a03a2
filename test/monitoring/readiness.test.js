import { expect } from "chai";
import { watchReadiness } from "../../src/monitoring/readiness.ts";
import { testContext } from "../support/context.js";
import { fakeClock } from "../support/fake-clock.js";

function setUp() {
  const context = testContext(fakeClock());
  const rig = { ...context, scheduler: { busyGroups: () => [] } };
  const spool = { onChange: (listener) => (rig.changed = listener), catalog: { has: () => true } };
  spool.reserve = { isLow: async () => false };
  return Object.assign(
    rig,
    watchReadiness({ spool, scheduler: rig.scheduler }, () => [], context),
  );
}

describe("readiness", () => {
  it("holds while idle, and ends when one group's work stands still", async () => {
    const { clock, scheduler, notices, problems } = setUp();
    await clock.advance(120_000);
    scheduler.busyGroups = () => ["sales", "support"];
    await clock.advance(50_000);
    expect(await problems()).to.eql([]);
    notices.emit({ type: "step", ok: true, event: { group: "support" } });
    await clock.advance(21_000);
    expect(await problems()).to.eql(["group sales has work, but no step has succeeded for 70 s"]);
    notices.emit({ type: "step", ok: true, event: { group: "sales" } });
    expect(await problems()).to.eql([]);
  });

  it("survives one event that keeps failing, but not all of them failing", async () => {
    const { changed, problems } = setUp();
    const poison = { state: "error" };
    for (let count = 0; count < 20; count++) changed(poison);
    expect(await problems()).to.eql([]);
    for (let count = 0; count < 20; count++) changed({ state: "error" });
    expect(await problems()).to.have.length(1);
    changed({ state: "waiting" });
    expect(await problems()).to.eql([]);
  });
});
