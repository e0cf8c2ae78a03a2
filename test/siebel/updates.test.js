import { expect } from "chai";
import fc from "fast-check";
import { Unavailable } from "../../src/base/errors.ts";
import { fakeClock } from "../support/fake-clock.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { at, call, failureOf, holdReplies, ids, rig } from "./rig.js";

/** Moves the clock on until `promise` settles. */
async function throughRetries(clock, promise) {
  let settled = false;
  const result = promise.finally(() => (settled = true));
  await until(async () => settled || clock.advance(2000));
  return result;
}

describe("updates to Siebel", () => {
  it("writes every field, fits it to its column, clears an empty one and leaves an absent one", async () => {
    const { siebel, simulator } = await rig({ timeZone: "Europe/Zurich" });
    simulator.add(sampleTask("a&<b>", { MCA_PreferredAgentID: "agent-1", MCA_RerouteScript: "Sales" }));
    const fields = { MCA_PreferredAgentID: "", MCA_PreviousTaskID: "00123", MCA_RerouteReason: `${"x".repeat(29)}😀` };
    await siebel.update(at("01", "a&<b>", { ...fields, MCA_RouteTimeStamp: "2026-07-01T10:00:00Z" }), call);
    expect(simulator.activity("a&<b>")).to.include({
      ...fields,
      MCA_RerouteReason: "x".repeat(29),
      MCA_RouteTimeStamp: "07/01/2026 12:00:00",
      MCA_RouteStatus: "01",
      MCA_RerouteScript: "Sales",
    });
  });

  it("writes the day first where Siebel does", async () => {
    const { siebel, simulator } = await rig({ timeZone: "Europe/Zurich", dayFirst: true });
    for (const MCA_RouteTimeStamp of ["2030-11-04T08:30Z", "4.11.2030 9:30", "4/11/2030 9:30"]) {
      await siebel.update(at("01", "1-A", { MCA_RouteTimeStamp }), call);
      expect(simulator.activity("1-A").MCA_RouteTimeStamp).to.equal("04/11/2030 09:30:00");
    }
  });

  it("writes ISO times where the service wants them", async () => {
    const { siebel, simulator } = await rig({ timeZone: "Europe/Zurich", timeFormat: "iso" });
    await siebel.update(at("01", "1-A", { MCA_RouteTimeStamp: "01/02/2026 03:04:05" }), call);
    expect(simulator.activity("1-A").MCA_RouteTimeStamp).to.equal("2026-01-02T03:04:05");
  });

  it("sends a lone update without waiting for any timer", async () => {
    const { siebel, simulator } = await rig({}, { clock: fakeClock() });
    await siebel.update(at("01", "1-A"), call);
    expect(simulator.statusOf("1-A")).to.equal("01");
  });

  it("batches under load", async () => {
    const { siebel, simulator } = await rig();
    await Promise.all(ids(1000).map((id) => siebel.update(at("01", id), call)));
    expect(simulator.calls.UpdateTaskById).to.equal(10);
    expect(ids(1000).map((id) => simulator.statusesOf(id).join())).to.deep.equal(Array(1000).fill("01"));
  });

  it("caps the calls in flight", async () => {
    const { siebel, simulator } = await rig({ concurrency: 2, batchSize: 1 });
    let [inFlight, most] = [0, 0];
    simulator.beforeReply = async () => {
      most = Math.max(most, ++inFlight);
      await until(() => most > 1);
      inFlight -= 1;
    };
    await Promise.all(ids(20).flatMap((id) => [siebel.update(at("01", id), call), siebel.queryById(id, call)]));
    expect(most).to.equal(2);
  });

  it("lets one bad row fail alone", async () => {
    const { siebel, simulator } = await rig();
    simulator.badRows.add("1-37");
    const results = await Promise.allSettled(ids(100).map((id) => siebel.update(at("01", id), call)));
    expect(ids(100).filter((id) => simulator.statusOf(id) !== "01")).to.deep.equal(["1-37"]);
    expect(results.filter(({ reason }) => reason)).to.deep.equal([results[37]]);
    expect(results[37].reason.message).to.include("SBL-DAT-00225");
    expect(results[37].reason).not.to.be.instanceOf(Unavailable);
    expect(simulator.calls.UpdateTaskById).to.be.at.most(15);
  });

  it("retries a write conflict quietly, and gives up on one that never ends", async () => {
    const clock = fakeClock();
    const { siebel, simulator, context } = await rig({ timeout: "1d" }, { clock });
    simulator.conflict("1-A", 3);
    simulator.conflict("1-B", Infinity);
    const updates = Promise.all([
      siebel.update(at("02", "1-A"), call),
      failureOf(siebel.update(at("02", "1-B"), call)),
    ]);
    const [, error] = await throughRetries(clock, updates);
    expect(simulator.statusesOf("1-A")).to.deep.equal(["02"]);
    expect(error.message).to.include("SBL-DAT-00523");
    expect([...context.noticed, ...context.logged]).to.deep.equal([]);
  });

  it("never sends an aborted update, and holds a row's next update until the one in flight has ended", async () => {
    const { siebel, simulator } = await rig();
    await siebel.probe(call);
    const release = holdReplies(simulator, "UpdateTaskById");
    const controller = new AbortController();
    const first = failureOf(siebel.update(at("01", "1-A"), controller));
    await until(() => simulator.statusOf("1-A"));
    const second = failureOf(siebel.update(at("99", "1-A"), controller));
    controller.abort();
    expect([(await first).name, (await second).name]).to.deep.equal(["AbortError", "AbortError"]);
    const rest = [siebel.update(at("02", "1-A"), call), siebel.update(at("02", "1-B"), call)];
    await until(() => simulator.statusOf("1-B"), "another row to pass the slow call");
    expect(simulator.statusesOf("1-A")).to.deep.equal(["01"]);
    release();
    await Promise.all(rest);
    expect(simulator.statusesOf("1-A")).to.deep.equal(["01", "02"]);
  });

  it("keeps each row's order through splits and conflicts", async () => {
    const { siebel, simulator } = await rig({ batchSize: 4 });
    const step = fc.record({ row: fc.nat(5), status: fc.constantFrom("01", "02", "03"), conflicts: fc.nat(1) });
    let round = 0;
    const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 30 }), async (steps) => {
      round += 1;
      const idOf = (row) => `${round}-${row}`;
      for (const { row, conflicts } of steps) simulator.conflict(idOf(row), conflicts);
      await Promise.all(steps.map(({ row, status }) => siebel.update(at(status, idOf(row)), call)));
      for (const { row } of steps) {
        const asked = steps.filter((each) => each.row === row).map(({ status }) => status);
        expect(simulator.statusesOf(idOf(row))).to.deep.equal(asked);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });
});
