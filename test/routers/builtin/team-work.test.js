import { expect } from "chai";
import { builtinSite } from "../../support/builtin.js";

const [MINUTE, HOUR] = [60_000, 3_600_000];
const agents = (capacity, ...ids) => ids.map((id) => ({ id, capacity }));
const tasksAt = (site, agent) => site.router.desk(agent).tasks.map(({ task }) => task.MediaURL);

async function answerAll(site, agent) {
  const order = [];
  for (let [ticket] = site.offered(agent); ticket; [ticket] = site.offered(agent)) {
    order.push(site.router.taskOf(ticket));
    await site.router.accept(agent, ticket);
    await site.router.done(agent, ticket);
  }
  return order;
}

describe("built-in router: service levels", () => {
  it("goes by priority, then the earliest due, then the oldest, and takes a supervisor's priority", async () => {
    const site = await builtinSite({ agents: agents(1, "a"), queues: { high: { priority: 1 } } });
    const dueIn = (hours) => ({ ticket: { dueAt: site.clock.now() + hours * HOUR } });
    await site.add("never due, older", { ageMs: 2 * HOUR });
    await site.add("never due");
    await site.add("due later", { ageMs: HOUR, ...dueIn(8) });
    await site.add("overdue", dueIn(-1));
    await site.add("high", { selector: "high", ...dueIn(20) });
    await site.add("lowered by a step", { selector: "high", ticket: { priority: -1 } });
    await site.add("raised");
    await site.router.setPriority("raised", 2, { actor: "lead" });
    expect(site.router.queues().reduce((sum, { overdue }) => sum + overdue, 0)).to.equal(1);
    await site.restart();
    await site.router.setReady("a", true);
    expect(await answerAll(site, "a")).to.eql([
      "raised",
      "high",
      "overdue",
      "due later",
      "never due, older",
      "never due",
      "lowered by a step",
    ]);
  });

  it("escalates after open hours alone", async () => {
    const queues = { any: { skills: ["expert"], escalate: [{ after: "2h", skills: [] }] } };
    const calendar = { timeZone: "UTC", hours: { "mon-sun": ["09:00-10:00", "18:00-23:00"] } };
    const site = await builtinSite({ agents: agents(1, "a"), queues }, { ready: ["a"], calendar });
    await site.add("1");
    await site.clock.advance(10 * HOUR - MINUTE);
    expect(site.offered("a")).to.eql([]);
    await site.clock.advance(MINUTE);
    expect(site.offered("a")).to.eql(["1"]);
  });
});

describe("built-in router: a conversation", () => {
  const config = { agents: agents(1, "a", "b"), queues: { any: { conversations: true } }, offerTimeout: "1h" };
  const from = (name) => ({ Sender: `${name}@example.org` });

  it("keeps three mails that come at once with one agent, who sees the others, and holds up nobody else's", async () => {
    const site = await builtinSite(config, { ready: ["a", "b"] });
    for (const id of ["1", "2", "3"]) await site.add(id, { Sender: `Name ${id} <Customer@example.org>` });
    await site.add("other", from("other"));
    expect([tasksAt(site, "a"), tasksAt(site, "b")]).to.eql([["1"], ["other"]]);
    await site.router.accept("a", "1");
    await site.router.done("a", "1");
    const { related } = site.router.desk("a").tasks[0];
    expect(related.map(({ mediaUrl, state }) => `${mediaUrl} ${state}`)).to.eql(["3 waiting", "1 done"]);
    expect([await answerAll(site, "b"), await answerAll(site, "a")]).to.eql([["other"], ["2", "3"]]);
  });

  it("waits for its agent for a time, and is forgotten after another", async () => {
    const site = await builtinSite(config, { ready: ["a", "b"] });
    await site.add("1", from("customer"));
    await answerAll(site, "a");
    await site.router.setReady("a", false);
    await site.add("2", from("customer"));
    await site.clock.advance(15 * MINUTE - 1);
    expect(site.offered("b")).to.eql([]);
    await site.clock.advance(1);
    expect(await answerAll(site, "b")).to.eql(["2"]);

    await site.router.setReady("b", false);
    await site.router.setReady("a", true);
    await site.clock.advance(73 * HOUR);
    await site.add("3", from("customer"));
    expect(site.offered("a")).to.eql(["3"]);
  });

  it("goes before older tasks, but not before a higher priority", async () => {
    const site = await builtinSite(
      { ...config, queues: { ...config.queues, high: { priority: 1 } } },
      { ready: ["a"] },
    );
    await site.add("1", from("customer"));
    await site.add("older", from("other"));
    await site.add("2", from("customer"));
    await site.add("urgent", { ...from("third"), selector: "high" });
    expect(await answerAll(site, "a")).to.eql(["1", "urgent", "2", "older"]);
  });

  it("does not begin its wait anew while its agent works through the others", async () => {
    const site = await builtinSite(config, { ready: ["a", "b"] });
    for (const id of ["1", "2", "3"]) await site.add(id, from("customer"));
    await site.router.accept("a", "1");
    await site.clock.advance(10 * MINUTE);
    await site.router.done("a", "1");
    await site.clock.advance(5 * MINUTE);
    expect([site.offered("a"), site.offered("b")]).to.eql([["2"], ["3"]]);
  });

  it("is not made of a flood", async () => {
    const site = await builtinSite(config);
    for (let n = 0; n < 30; n++) await site.add(`${n}`, from("robot"));
    for (const agent of ["a", "b"]) await site.router.setReady(agent, true);
    expect([site.offered("a"), site.offered("b")]).to.eql([["0"], ["1"]]);
  });

  it("is not made of a shared address, or in a queue that does not ask for it", async () => {
    for (const fields of [from("form"), { ...from("customer"), selector: "plain" }]) {
      const site = await builtinSite({ ...config, queues: { ...config.queues, plain: {} } }, { ready: ["a", "b"] });
      for (const id of ["1", "2"]) await site.add(id, fields);
      expect([site.offered("a"), site.offered("b")]).to.eql([["1"], ["2"]]);
    }
  });
});

describe("built-in router: a supervisor and their team", () => {
  const assigning = { agents: agents(2, "a", "b"), queues: { any: { assign: true } } };
  const settle = (site) => site.clock.advance(0);

  it("assigns with no offer, and offers what could not be recorded", async () => {
    const site = await builtinSite(assigning, { ready: ["a"] });
    await site.add("1");
    await settle(site);
    site.disk.write = () => Promise.reject(new Error("the disk is full"));
    await site.add("2");
    await settle(site);
    expect([site.accepted("a"), site.offered("a"), site.reports.length]).to.eql([["1"], ["2"], 1]);
  });

  it("makes an absent agent not ready before it returns their tasks, so that they get no next one", async () => {
    const site = await builtinSite(assigning, { ready: ["a"] });
    for (const id of ["1", "2", "3"]) await site.add(id);
    expect(await site.router.returnAll("a", { by: "lead" }, "ill")).to.eql(["1", "2"]);
    expect(site.router.desk("a").agent).to.include({ ready: false, note: "ill", accepted: 0 });
    await site.router.setReady("b", true);
    await settle(site);
    expect(tasksAt(site, "b")).to.eql(["1", "2"]);
  });

  it("gives a task to a named agent before older ones, and to anyone once they have not come", async () => {
    const site = await builtinSite({ agents: agents(1, "a", "b"), offerTimeout: "1h" });
    for (const id of ["1", "2", "3"]) await site.add(id);
    await site.router.give("3", "A", { actor: "lead" });
    await site.router.give("1", "b", { actor: "lead" });
    await site.restart();
    await site.router.setReady("a", true);
    expect(await answerAll(site, "a")).to.eql(["3", "2"]);
    await site.clock.advance(30 * MINUTE);
    expect(site.offered("a")).to.eql(["1"]);
  });

  it("frees the agent of a parked task, which comes back to them at its time, through a restart", async () => {
    const site = await builtinSite(assigning, { ready: ["a"] });
    await site.add("1");
    await settle(site);
    await site.router.park("a", "1", site.clock.now() + 2 * HOUR);
    await site.router.setReady("b", true);
    await site.restart();
    await site.clock.advance(2 * HOUR - 1);
    expect([tasksAt(site, "a"), tasksAt(site, "b"), site.router.desk("a").parked.length]).to.eql([[], [], 1]);
    await site.clock.advance(1);
    expect(tasksAt(site, "a")).to.eql(["1"]);
  });

  it("shows a task that is held too long, and then returns it by itself", async () => {
    const site = await builtinSite({ ...assigning, heldTooLong: "1m", returnHeldAfter: "2m" }, { ready: ["a", "b"] });
    await site.add("1");
    const told = () => site.router.problems().map(({ code, about }) => `${code} ${about}`);
    await site.clock.advance(MINUTE - 1);
    expect(told()).to.eql([]);
    await site.clock.advance(2);
    expect(told()).to.eql(["held-too-long a"]);
    await site.clock.advance(MINUTE + 5000);
    expect([tasksAt(site, "b"), site.router.desk("a").agent.reason, told()]).to.eql([["1"], "held-too-long", []]);
  });
});
