import { expect } from "chai";
import { SIMULATED_AGENTS, simulateAgents } from "../../src/simulator/agents.ts";
import { builtinSite } from "../support/builtin.js";

describe("simulated agents", () => {
  it("finish every task, and reject some on the way", async () => {
    const site = await builtinSite({ agents: SIMULATED_AGENTS });
    for (let n = 0; n < 20; n++) await site.add(`1-${n}`);
    simulateAgents(site.router, site.context);
    await site.clock.advance(2000);
    expect(site.reports.map(({ type }) => type)).to.include("routed");
    await site.clock.advance(60_000);
    expect(site.tickets.size).to.equal(0);
    expect(site.reports.map(({ reason }) => reason))
      .to.include("REJECT")
      .and.not.include("RONA");
  });

  it("finish what they held before a restart, and do nothing once closed", async () => {
    const site = await builtinSite({ agents: [{ id: "a" }] }, { ready: ["a"] });
    await site.add("1");
    await site.router.accept("a", "1");
    await site.restart();
    const agents = simulateAgents(site.router, site.context);
    await site.clock.advance(4000);
    await site.add("2");
    agents.close();
    await site.clock.advance(10_000);
    expect([...site.tickets.keys(), site.reports.at(-1).type]).to.eql(["2", "closed"]);
  });
});
