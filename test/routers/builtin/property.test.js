import { expect } from "chai";
import fc from "fast-check";
import { UserError } from "../../../src/base/errors.ts";
import { builtinSite } from "../../support/builtin.js";
import { cleanUp } from "../../support/cleanup.js";

const IDS = ["a", "b", "c"];
const WAITS = { preferred: 20_000, someoneElse: 45_000, escalation: 60_000, named: 25_000, conversation: 35_000 };
const LEAD = { by: "lead" };
const NO_REFUSALS = ["RONA", "PARK"];
const QUEUES = {
  X: { skills: ["x"], priority: 1 },
  XY: { skills: ["x", "y"], escalate: [{ after: `${WAITS.escalation}ms`, skills: ["y"], priority: 2 }] },
  talk: { conversations: { wait: `${WAITS.conversation}ms` } },
  assign: { assign: true },
};

const room = fc.integer({ min: 0, max: 2 });
const anAgent = fc.record({
  skills: fc.subarray(["x", "y"]),
  capacity: fc.oneof(fc.record({ "*": room }), fc.record({ mail: room, "*": room })),
});
const who = fc.constantFrom(...IDS);
const selector = fc.constantFrom("X", "XY", "default", "talk", "talk", "assign");
const step = (weight, type, fields = {}) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) });
const aStep = fc.oneof(
  step(6, "add", {
    selector,
    channel: fc.constantFrom("mail", "chat"),
    preferred: fc.option(who, { freq: 2 }),
    customer: fc.nat(1),
    dueIn: fc.nat(100),
  }),
  step(4, "ready", { who, ready: fc.constantFrom(true, true, true, false) }),
  step(4, "accept", { n: fc.nat() }),
  step(2, "reject", { n: fc.nat() }),
  step(2, "done", { n: fc.nat() }),
  step(2, "transfer", { n: fc.nat(), selector }),
  step(1, "passOn", { n: fc.nat(), who }),
  step(1, "park", { n: fc.nat(), ms: fc.constantFrom(10_000, 50_000) }),
  step(1, "give", { n: fc.nat(), who }),
  step(1, "priority", { n: fc.nat(), priority: fc.nat(3) }),
  step(1, "returnAll", { who }),
  step(1, "meddle", { n: fc.nat(), who }),
  step(2, "wait", { ms: fc.constantFrom(1000, 15_000, 20_000, 30_000, 61_000) }),
  step(1, "remove", { n: fc.nat() }),
  step(1, "restart"),
  step(1, "stall"),
  step(2, "flush"),
);

/** A run, and the rules said a second time in the plainest way, from the tickets and the desks alone. */
class Run {
  /** Reports that wait for the disk, while it is stalled. */
  stalled;
  /** For each task: when it was first queued, last refused and last sent to another queue. */
  times = new Map();
  seenTickets = new Set();
  /** Who has been told "accepted" for each task, and has not asked to be rid of it. */
  told = new Map();
  /** For each customer: when an agent last had a task of theirs in the queue "talk". */
  talkedAt = new Map();
  count = 0;

  constructor(site, agents) {
    Object.assign(this, { site, agents });
    site.disk.write = () => this.stalled && new Promise((resolve) => this.stalled.push(resolve));
  }

  shown = () => IDS.flatMap((who) => this.site.router.desk(who).tasks.map((view) => ({ who, ...view })));

  async take({ type, n, ...step }) {
    const { site } = this;
    const pick = (list) => list[n % list.length];
    const allowRefusal = (error) => expect(error).to.be.instanceOf(UserError);
    const ticket = pick([...site.tickets.values()]);
    if (type === "add") {
      const fields = {
        selector: step.selector,
        ChannelType: step.channel,
        MCA_PreferredAgentID: step.preferred ?? undefined,
        Sender: `customer-${step.customer}@example.org`,
        ticket: { dueAt: site.clock.now() + step.dueIn * 1000 },
      };
      await site.add(`t${this.count++}`, fields);
    } else if (type === "ready") await site.router.setReady(step.who, step.ready);
    else if (type === "wait") for (let ms = 0; ms < step.ms; ms += 1000) await this.tick(1000);
    else if (type === "stall") this.stalled ??= [];
    else if (type === "flush") this.flush();
    else if (type === "restart") {
      this.stalled = undefined;
      await site.restart();
    } else if (type === "remove") {
      if (ticket && (await site.router.cancel(ticket)) === "canceled") {
        expect(this.told.has(ticket.task.MediaURL), "an accepted task was canceled").to.equal(false);
        site.tickets.delete(ticket.id);
      }
    } else if (type === "returnAll") {
      // It waits for accepts that are on their way to the disk, and returns those too.
      this.flush();
      for (const task of await site.router.returnAll(step.who, LEAD)) this.told.delete(task);
    } else if (type === "give" || type === "priority") {
      const task = ticket?.task.MediaURL;
      if (type === "priority") site.router.setPriority(task, step.priority, {}).catch(allowRefusal);
      else if (!this.stalled)
        await site.router.give(task, step.who, {}).then(() => this.told.delete(task), allowRefusal);
    } else if (type === "meddle") {
      if (ticket) this.accept(step.who, ticket.id, ticket.task.MediaURL).catch(allowRefusal);
    } else {
      const state = type === "accept" || type === "reject" ? "offered" : "accepted";
      const view = pick(this.shown().filter((view) => view.state === state));
      if (view && state === "accepted") this.told.delete(view.task.MediaURL);
      if (view && type === "accept") this.accept(view.who, view.ticketId, view.task.MediaURL).catch(allowRefusal);
      else if (view) {
        const [action, argument] = {
          transfer: [type, { queue: step.selector }],
          passOn: ["transfer", { agent: step.who }],
          park: [type, site.clock.now() + step.ms],
        }[type] ?? [type];
        site.router[action](view.who, view.ticketId, argument).catch(allowRefusal);
      }
    }
    await this.tick(0);
  }

  async accept(who, ticketId, task) {
    await this.site.router.accept(who, ticketId);
    this.twice ||= (this.told.get(task) ?? who) !== who;
    this.told.set(task, who);
  }

  flush() {
    for (const resume of this.stalled ?? []) resume();
    this.stalled = undefined;
  }

  /** Every wait is whole seconds, so this sees each ticket at the moment it is submitted. */
  async tick(ms) {
    const held = [...this.site.tickets.values()].filter(({ id }) => this.withAgents?.has(id));
    await this.site.clock.advance(ms);
    const now = this.site.clock.now();
    const shown = this.shown().filter(({ queue }) => queue === "talk");
    for (const { task } of [...held, ...shown]) this.talkedAt.set(task.Sender, now);
    this.withAgents = new Set([
      ...shown.map(({ ticketId }) => ticketId),
      ...(this.stalled ? held.map(({ id }) => id) : []),
    ]);
    for (const { id, task, outcomes } of this.site.tickets.values()) {
      if (this.seenTickets.has(id)) continue;
      this.seenTickets.add(id);
      const times = this.times.get(task.MediaURL) ?? { queued: now, inThisQueue: now };
      const returned = outcomes.findLast(({ type }) => type === "returned");
      if (returned && returned.reason !== "RONA") times.refused = now;
      if (returned?.scriptSelector) times.inThisQueue = now;
      this.times.set(task.MediaURL, times);
    }
  }

  roomFor(who, channel, shown) {
    const { capacity } = this.agents[IDS.indexOf(who)];
    const slot = (name) => (name in capacity ? name : "*");
    const load = shown.filter((view) => view.who === who && slot(view.task.ChannelType) === slot(channel));
    return capacity[slot(channel)] - load.length;
  }

  /** A task that may be waiting for its customer's agent is left to the examples, and to the end of that wait. */
  mayHave(who, { task, outcomes, scriptSelector, forAgent, notBefore = 0, directedAt }) {
    const now = this.site.clock.now();
    const { queued, refused, inThisQueue } = this.times.get(task.MediaURL);
    const waited = now - queued;
    const returns = outcomes.filter(({ type }) => type === "returned");
    if (now < notBefore) return false;
    if (
      forAgent &&
      now < Math.max(notBefore, directedAt) + WAITS.named &&
      this.roomFor(forAgent, task.ChannelType, []) > 0
    )
      return who === forAgent;
    const owner = task.MCA_PreferredAgentID;
    if (owner && returns.length === 0 && waited < WAITS.preferred && this.roomFor(owner, task.ChannelType, []) > 0) {
      return who === owner;
    }
    if (
      now - refused < WAITS.someoneElse &&
      returns.some((it) => it.agentId === who && !NO_REFUSALS.includes(it.reason))
    )
      return false;
    if (scriptSelector === "talk" && now - Math.max(queued, this.talkedAt.get(task.Sender) ?? 0) <= WAITS.conversation)
      return false;
    const escalated = now - inThisQueue >= WAITS.escalation;
    const needs = scriptSelector === "XY" && escalated ? ["y"] : (QUEUES[scriptSelector]?.skills ?? []);
    return needs.every((skill) => this.agents[IDS.indexOf(who)].skills.includes(skill));
  }

  check() {
    const { router, tickets } = this.site;
    const shown = this.shown();
    const tasks = shown.map(({ task }) => task.MediaURL);
    expect(new Set(tasks).size === tasks.length && !this.twice, "a task has two agents").to.equal(true);
    for (const { who, task, ticketId } of shown) {
      expect(this.roomFor(who, task.ChannelType, shown), `${who} is over capacity`).to.be.at.least(0);
      expect(tickets.get(ticketId)?.notBefore ?? 0, `${ticketId} is parked`).to.be.at.most(this.site.clock.now());
      expect(tickets.has(ticketId), `${ticketId} has ended but is shown`).to.equal(true);
    }
    for (const [task, who] of this.told) {
      const kept = shown.some((view) => view.who === who && view.task.MediaURL === task && view.state === "accepted");
      expect(kept, `${who} lost ${task}`).to.equal(true);
    }
    // A task whose outcome waits for the disk is on no desk and in no queue, and rightly keeps its agent's room.
    if (this.stalled?.length) return;
    const waiting = [...tickets.values()].filter(({ task }) => !tasks.includes(task.MediaURL));
    expect(
      router.queues().reduce((sum, queue) => sum + queue.waiting + (queue.parked ?? 0), 0),
      "tasks waiting",
    ).to.equal(waiting.length);
    for (const { id } of router.agents().filter(({ ready }) => ready)) {
      const missed = waiting.find((it) => this.roomFor(id, it.task.ChannelType, shown) > 0 && this.mayHave(id, it));
      expect(missed?.id, `${id} is idle beside a task`).to.equal(undefined);
    }
  }
}

describe("built-in router: under any order of events", () => {
  it("has no task with two agents, none lost, nobody over capacity and nobody idle beside a task for them", async () => {
    const seen = new Set();
    const steps = fc.array(aStep, { minLength: 1, maxLength: 80, size: "max" });
    const property = fc.asyncProperty(fc.tuple(anAgent, anAgent, anAgent), steps, async (agents, steps) => {
      const config = {
        agents: agents.map((agent, index) => ({ id: IDS[index], ...agent })),
        queues: QUEUES,
        preferredAgentWait: `${WAITS.preferred}ms`,
        namedAgentWait: `${WAITS.named}ms`,
        someoneElseWait: `${WAITS.someoneElse}ms`,
      };
      const run = new Run(await builtinSite(config, { ready: IDS }), agents);
      for (const step of steps) {
        await run.take(step);
        run.check();
      }
      for (const { type, reason } of run.site.reports) seen.add(reason ?? type);
    });
    await fc.assert(property.afterEach(cleanUp), { seed: 20260105, numRuns: 400 });
    expect([...seen]).to.have.members(["routed", "closed", "REJECT", "RONA", "REROUTE", "PARK"]);
  });
});
