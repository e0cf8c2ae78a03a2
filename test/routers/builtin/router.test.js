import { expect } from "chai";
import { DiskFault, UserError } from "../../../src/base/errors.ts";
import { createBuiltinRouter } from "../../../src/routers/builtin/router.ts";
import { builtinSite, parseBuiltin } from "../../support/builtin.js";

const TWO = { agents: [{ id: "a" }, { id: "b" }], queues: { Billing: {} } };
const failureOf = (promise) =>
  promise.then(
    () => expect.fail("it should have failed"),
    (error) => error,
  );

/** Task "1" is offered to agent "a", and task "2" waits. */
async function offering(config = TWO) {
  const site = await builtinSite(config, { ready: ["a"] });
  const ticket = await site.add("1");
  await site.add("2");
  return { site, router: site.router, ticket };
}

/** Holds reports back until the result is called. */
function stallDisk(site) {
  let resume;
  const stalled = new Promise((resolve) => (resume = resolve));
  site.disk.write = () => stalled;
  return resume;
}

describe("built-in router: a ticket's life", () => {
  it("says accepted only once that is on disk; meanwhile it cannot time out or be canceled", async () => {
    const { site, router, ticket } = await offering();
    const resume = stallDisk(site);
    let answers = 0;
    const accepts = [1, 2].map(() => router.accept("a", "1").then(() => answers++));
    await site.clock.advance(60_000);
    expect([answers, site.accepted("a")]).to.eql([0, []]);
    expect(await router.cancel(ticket)).to.equal("too-late");
    resume();
    await Promise.all(accepts);
    expect(site.accepted("a")).to.eql(["1"]);
    expect(site.reports).to.eql([{ task: "1", type: "routed", agentId: "a", open: true }]);
  });

  it("frees the agent only once done is on disk", async () => {
    const { site, router } = await offering();
    await router.accept("a", "1");
    const resume = stallDisk(site);
    const done = router.done("a", "1");
    expect(site.offered("a")).to.eql([]);
    resume();
    await done;
    expect([site.reports.at(-1).type, site.offered("a")]).to.eql(["closed", ["2"]]);
  });

  it("keeps the task when a report fails", async () => {
    const { site, router } = await offering();
    const fail = () => (site.disk.write = () => Promise.reject(new DiskFault("full")));
    fail();
    expect(await failureOf(router.accept("a", "1"))).to.be.instanceOf(DiskFault);
    expect(site.offered("a")).to.eql(["1"]);
    stallDisk(site)();
    await router.accept("a", "1");
    fail();
    await failureOf(router.done("a", "1"));
    expect(site.accepted("a")).to.eql(["1"]);
  });

  it("times an offer out after 30 s, makes the agent not ready and passes all their offers on", async () => {
    const { site, router } = await offering({
      agents: [
        { id: "a", capacity: 2 },
        { id: "b", capacity: 2 },
      ],
    });
    await router.setReady("b", true);
    await site.clock.advance(29_999);
    expect(router.desk("a").tasks[0].expiresInMs).to.equal(1);
    await site.clock.advance(1);
    expect(site.reports).to.eql([{ task: "1", type: "returned", reason: "RONA", agentId: "a" }]);
    expect(router.desk("a").agent).to.include({ ready: false, reason: "no-answer", offered: 0 });
    expect(site.offered("b")).to.have.members(["1.1", "2"]);
    expect(await failureOf(router.accept("a", "1"))).to.be.instanceOf(UserError);
  });

  it("gives a missed task to the same agent as soon as they are back", async () => {
    const { site, router } = await offering();
    await site.clock.advance(30_000);
    await router.setReady("a", true);
    expect(site.offered("a")).to.eql(["1.1"]);
  });

  it("reports a transfer, with the queue only if it is another", async () => {
    const { site, router } = await offering();
    await router.accept("a", "1");
    expect((await failureOf(router.transfer("a", "1", { queue: "Biling" }))).message).to.include("Billing, default");
    await router.transfer("a", "1", { queue: "billing" });
    await router.accept("a", "2");
    await router.transfer("a", "2");
    expect(site.reports.filter(({ type }) => type === "returned")).to.eql([
      { task: "1", type: "returned", reason: "REROUTE", agentId: "a", scriptSelector: "Billing" },
      { task: "2", type: "returned", reason: "REROUTE", agentId: "a" },
    ]);
  });

  it("refuses what does not fit the task's state, and another agent's task", async () => {
    const { site, router } = await offering();
    expect((await failureOf(router.done("a", "1"))).message).to.include("accept it first");
    expect((await failureOf(router.accept("b", "1"))).message).to.include("not with this agent");
    expect((await failureOf(router.accept("a", "2"))).message).to.include("not with this agent");
    await router.accept("a", "1");
    expect((await failureOf(router.reject("a", "1"))).message).to.include("already accepted");
    expect(site.reports).to.have.length(1);
  });

  it("withdraws an open offer on a cancel, without a report", async () => {
    const { site, router, ticket } = await offering();
    expect([await router.cancel(ticket), await router.cancel(ticket)]).to.eql(["canceled", "canceled"]);
    expect([site.offered("a"), site.reports]).to.eql([["2"], []]);
  });

  it("frees the agent on a release, and does not say accepted for a task released meanwhile", async () => {
    const { site, router } = await offering();
    await router.accept("a", "1");
    router.release("1");
    const resume = stallDisk(site);
    const accepting = router.accept("a", "2");
    router.release("2");
    resume();
    expect((await failureOf(accepting)).message).to.include("withdrawn");
    expect(router.desk("a").tasks).to.eql([]);
  });

  it("takes a repeated submit or resume as one ticket", async () => {
    const { router, ticket } = await offering();
    await router.submit(ticket);
    await router.resume(ticket, "1");
    expect(router.queues().at(-1)).to.include({ name: "default", waiting: 1, offered: 1, accepted: 0, readyAgents: 1 });
  });

  describe("after a restart", () => {
    it("has the same ready agents, loads and queue", async () => {
      const { site, router } = await offering();
      await router.accept("a", "1");
      await site.restart();
      expect(site.router.agents().map(({ ready }) => ready)).to.eql([true, false]);
      expect([site.accepted("a"), site.offered("a")]).to.eql([["1"], []]);
      await site.router.done("a", "1");
      expect(site.offered("a")).to.eql(["2"]);
    });

    it("offers nothing before ready()", async () => {
      const { site, ticket } = await offering();
      const router = await createBuiltinRouter(parseBuiltin(TWO), {
        ...site.context,
        store: site.store,
        groupSelectorOf: () => ticket.scriptSelector,
      });
      await router.resume(ticket, "1");
      expect(router.desk("a").tasks).to.eql([]);
      router.ready();
      expect(router.desk("a").tasks).to.have.length(1);
    });

    it("takes an offer back when an accepted task turns up late", async () => {
      const { site, router, ticket } = await offering();
      await router.resume({ ...ticket, id: "0", outcomes: [{ type: "routed", agentId: "a", open: true }] }, "0");
      expect([site.accepted("a"), site.offered("a")]).to.eql([["0"], []]);
    });

    it("starts with nobody ready if what was stored makes no sense", async () => {
      const { site } = await offering();
      await site.store.write("agents", { ready: 7 });
      await site.restart();
      expect(site.router.agents().map(({ ready }) => ready)).to.eql([false, false]);
    });
  });

  describe("after a reload", () => {
    it("applies new capacities and queues to waiting tasks", async () => {
      const { site, router } = await offering();
      await site.add("3", { selector: "New" });
      router.reconfigure(parseBuiltin({ agents: [{ id: "a", capacity: 2 }], queues: { New: { priority: 1 } } }));
      expect(site.offered("a")).to.eql(["1", "3"]);
    });

    it("takes back a removed agent's offers, keeps what they accepted, and tells the administrator", async () => {
      const { site, router } = await offering({ agents: [{ id: "a", capacity: 2 }, { id: "b" }] });
      await router.accept("a", "1");
      await router.setReady("b", true);
      router.reconfigure(parseBuiltin({ agents: [{ id: "b" }] }));
      expect([site.accepted("a"), site.offered("b"), router.account("a")]).to.eql([["1"], ["2"], undefined]);
      expect(site.noticed.map(({ code }) => code)).to.eql(["agent-removed"]);
      await router.transfer("a", "1");
      expect(router.agents().map(({ id }) => id)).to.eql(["b"]);
    });
  });
});
