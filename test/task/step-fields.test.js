import { expect } from "chai";
import { StepFields } from "../../src/task/step-fields.ts";
import { testContext } from "../support/context.js";
import { sampleTask } from "../support/tasks.js";

describe("what a step returns", () => {
  it("gets one warning for each step and name that the record lacks", () => {
    const { log, logged } = testContext();
    const fields = new StepFields(log);
    for (const step of ["./a.js", "./a.js", "./b.js"]) {
      expect(fields.read(step, { MCA_PreferredAgentId: "x", tier: "gold", Value1: "v" })).to.eql({ Value1: "v" });
    }
    expect(logged.map(({ level }) => level)).to.eql(Array(4).fill("warn"));
    expect(logged[0].message).to.match(/a\.js returned "MCA_PreferredAgentId".*Did you mean MCA_PreferredAgentID\?/);
    expect(logged[3].message).to.match(/b\.js returned "tier".*TypeSpecific1/);
  });

  it("may be nothing, or the whole task", () => {
    const { log, logged } = testContext();
    const fields = new StepFields(log);
    const { MediaURL, ...rest } = sampleTask("1-A");
    expect([undefined, null, { MediaURL, ...rest }].map((value) => fields.read("a", value))).to.eql([{}, {}, rest]);
    expect(logged).to.eql([]);
  });

  it("cannot flood the log with names", () => {
    const { log, logged } = testContext();
    const fields = new StepFields(log);
    for (let index = 0; index < 500; index++) fields.read("a", { [`name${index}`]: "" });
    expect(logged).to.have.length(100);
  });
});
