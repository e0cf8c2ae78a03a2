import { expect } from "chai";
import { builtinSite } from "../../support/builtin.js";

/** Has the agent finish whatever they are offered, and gives the order. */
async function workThrough(site, agent) {
  const order = [];
  await site.router.setReady(agent, true);
  for (let [id] = site.offered(agent); id; [id] = site.offered(agent)) {
    order.push(id);
    await site.router.accept(agent, id);
    await site.router.done(agent, id);
  }
  return order;
}

describe("built-in router: matching", () => {
  it("gives the highest priority first, then the oldest, across queues and channels", async () => {
    const site = await builtinSite({
      agents: [{ id: "a" }],
      queues: { Urgent: { priority: 5 }, Slow: { priority: -1 }, Usual: {} },
    });
    await site.add("slow", { selector: "Slow", ageMs: 9000 });
    await site.add("young", { ageMs: 1000 });
    await site.add("old", { ageMs: 5000, ChannelType: "Chat" });
    await site.add("middle", { selector: "Usual", ageMs: 3000 });
    await site.add("urgent-1", { selector: "urgent" });
    await site.add("urgent-2", { selector: "URGENT" });
    expect(await workThrough(site, "a")).to.eql(["urgent-1", "urgent-2", "old", "middle", "young", "slow"]);
  });

  it("chooses the least loaded agent, then the longest idle", async () => {
    const site = await builtinSite({ agents: ["a", "b"].map((id) => ({ id, capacity: 3 })) }, { ready: ["b", "a"] });
    for (const id of ["1", "2", "3"]) await site.add(id);
    expect([site.offered("b"), site.offered("a")]).to.eql([["1", "3"], ["2"]]);
    await site.router.accept("a", "2");
    await site.router.done("a", "2");
    await site.add("4");
    expect(site.offered("a")).to.eql(["4"]);
  });

  it("needs all of a queue's skills, and looks past a task that the agent cannot take", async () => {
    const site = await builtinSite({
      agents: [
        { id: "a", skills: ["billing"] },
        { id: "b", skills: ["Billing", "German"] },
      ],
      queues: { Rechnung: { skills: ["billing", "german"], priority: 9 } },
    });
    await site.add("1", { selector: "Rechnung" });
    await site.add("2");
    expect(await workThrough(site, "a")).to.eql(["2"]);
    expect(await workThrough(site, "b")).to.eql(["1"]);
  });

  it("applies a queue named default to unknown selectors", async () => {
    const agents = [{ id: "a" }, { id: "b", skills: ["triage"] }];
    const site = await builtinSite({ agents, queues: { Default: { skills: ["triage"] } } }, { ready: ["a", "b"] });
    await site.add("1", { selector: "constructor" });
    expect([site.offered("a"), site.offered("b")]).to.eql([[], ["1"]]);
  });

  it("keeps a capacity per channel, however the dash is written, and one for all the others", async () => {
    const agents = [{ id: "a", capacity: { "Email - Inbound": 2, Fax: 0, "*": 1 } }];
    const site = await builtinSite({ agents }, { ready: ["a"] });
    const channels = ["Fax", "Email – Inbound", "email-inbound", "Email - Inbound", "Chat", "Letter"];
    for (const [id, ChannelType] of channels.entries()) await site.add(String(id), { ChannelType });
    expect(site.offered("a")).to.eql(["1", "2", "4"]);
  });

  describe("escalation", () => {
    const config = {
      agents: [
        { id: "expert", skills: ["billing"] },
        { id: "helper", skills: ["support"] },
      ],
      queues: {
        Billing: {
          skills: ["billing"],
          escalate: [
            { after: "5m", skills: ["support"] },
            { after: "9m", priority: 3 },
          ],
        },
      },
    };

    it("widens the skills on time, counting the wait before the submit, whatever the wall clock does", async () => {
      const site = await builtinSite(config, { ready: ["helper"] });
      await site.add("1", { selector: "Billing", ageMs: 60_000 });
      site.context.clock.jump(3_600_000);
      await site.clock.advance(239_999);
      expect(site.offered("helper")).to.eql([]);
      await site.clock.advance(1);
      expect(site.offered("helper")).to.eql(["1"]);
    });

    it("raises the priority, and keeps the task open to the first skills", async () => {
      const site = await builtinSite(config);
      await site.add("older", { ageMs: 1000 });
      await site.add("1", { selector: "Billing" });
      await site.clock.advance(540_000);
      expect(await workThrough(site, "expert")).to.eql(["1", "older"]);
    });

    it("does not count the time that a task was held for its MCA_RouteTimeStamp", async () => {
      const site = await builtinSite(config, { ready: ["helper"] });
      await site.add("1", { selector: "Billing", ageMs: 3_600_000, MCA_RouteTimeStamp: "01/05/2026 09:00:00" });
      expect(site.offered("helper")).to.eql([]);
      await site.clock.advance(300_000);
      expect(site.offered("helper")).to.eql(["1"]);
    });

    it("starts again after a transfer to another queue, while the task keeps its place by age", async () => {
      const agents = [...config.agents, { id: "first" }];
      const site = await builtinSite({ ...config, agents }, { ready: ["first", "helper"] });
      await site.add("newer", { selector: "Billing" });
      await site.add("1", { ageMs: 3_600_000 });
      await site.router.accept("first", "1");
      await site.router.transfer("first", "1", { queue: "billing" });
      expect(site.offered("helper")).to.eql([]);
      expect(await workThrough(site, "expert")).to.eql(["1.2", "newer"]);
    });

    it("counts on from a transfer through a reject and a restart", async () => {
      const agents = [...config.agents, { id: "first" }];
      const site = await builtinSite({ ...config, agents }, { ready: ["first", "helper"] });
      await site.add("1");
      await site.router.accept("first", "1");
      await site.router.transfer("first", "1", { queue: "billing" });
      await site.clock.advance(200_000);
      await site.router.setReady("expert", true);
      await site.router.reject("expert", "1.2");
      await site.clock.advance(50_000);
      await site.restart();
      await site.clock.advance(49_999);
      expect(site.offered("helper")).to.eql([]);
      await site.clock.advance(1);
      expect(site.offered("helper")).to.eql(["1.3"]);
    });
  });

  describe("the preferred agent", () => {
    const config = { agents: [{ id: "other", skills: ["x"] }, { id: "owner" }], queues: { any: { skills: ["x"] } } };

    it("gets first refusal, whatever their skills, and others get it after the wait", async () => {
      const site = await builtinSite({ ...config, offerTimeout: "1h" }, { ready: ["other"] });
      for (const id of ["1", "2"]) await site.add(id, { MCA_PreferredAgentID: "OWNER" });
      await site.clock.advance(59_999);
      await site.router.setReady("owner", true);
      expect([site.offered("owner"), site.offered("other")]).to.eql([["1"], []]);
      await site.clock.advance(1);
      expect(site.offered("other")).to.eql(["2"]);
    });

    it("is waited for no longer because of a restart", async () => {
      const site = await builtinSite(config, { ready: ["other"] });
      await site.add("1", { MCA_PreferredAgentID: "owner", ageMs: 3_600_000 });
      await site.clock.advance(40_000);
      await site.restart();
      await site.clock.advance(19_999);
      expect(site.offered("other")).to.eql([]);
      await site.clock.advance(1);
      expect(site.offered("other")).to.eql(["1"]);
    });

    it("is not waited for once they have refused", async () => {
      const site = await builtinSite(config, { ready: ["other", "owner"] });
      await site.add("1", { MCA_PreferredAgentID: "owner" });
      await site.router.reject("owner", "1");
      expect(site.offered("other")).to.eql(["1.1"]);
    });

    it("is not waited for if unknown", async () => {
      const site = await builtinSite(config, { ready: ["other"] });
      await site.add("1", { MCA_PreferredAgentID: "nobody" });
      expect(site.offered("other")).to.eql(["1"]);
    });
  });

  describe("a rejected task", () => {
    const config = { agents: [{ id: "a" }, { id: "b" }], offerTimeout: "1h" };

    it("waits for someone else, while the one who rejected it gets other work", async () => {
      const site = await builtinSite(config, { ready: ["a"] });
      for (const id of ["1", "2", "3"]) await site.add(id);
      await site.router.reject("a", "1");
      expect(site.offered("a")).to.eql(["2"]);
      expect(await workThrough(site, "b")).to.eql(["1.1", "3"]);
    });

    it("comes back when nobody else took it, so it is never dropped", async () => {
      const site = await builtinSite(config, { ready: ["a"] });
      await site.add("1");
      await site.router.reject("a", "1");
      await site.clock.advance(100_000);
      await site.restart();
      await site.clock.advance(19_999);
      expect(site.offered("a")).to.eql([]);
      await site.clock.advance(1);
      expect(site.offered("a")).to.eql(["1.1"]);
    });

    it("goes to a busier colleague even with no wait", async () => {
      const agents = [{ id: "a" }, { id: "b", capacity: 2 }];
      const site = await builtinSite({ agents, someoneElseWait: "0s" }, { ready: ["b", "a"] });
      for (const id of ["1", "2"]) await site.add(id);
      await site.router.reject("a", "2");
      expect(site.offered("b")).to.eql(["1", "2.1"]);
    });
  });

  it("tells the administrator, once, of tasks that no agent could ever take", async () => {
    const site = await builtinSite({ agents: [{ id: "a" }], queues: { Legal: { skills: ["law"] } } });
    for (const id of ["1", "2"]) await site.add(id, { selector: "Legal" });
    await site.add("3");
    expect(site.noticed.map(({ code, task }) => [code, task])).to.eql([["no-agent", "1"]]);
    expect(site.noticed[0].message).to.include('"Legal"');
  });
});
