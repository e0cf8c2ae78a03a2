import { expect } from "chai";
import { outageWatch } from "../../../src/monitoring/alerts/outages.ts";
import { overdueSearch } from "../../../src/monitoring/alerts/overdue.ts";
import { quoted } from "../../../src/base/text.ts";
import { realDisk } from "../../../src/spool/real-disk.ts";
import { spoolSettings } from "../../../src/spool/settings.ts";
import { Spool } from "../../../src/spool/spool.ts";
import { configSchema } from "../../../src/settings.ts";
import { createGroups } from "../../../src/workflow/groups.ts";
import { scratchFolder } from "../../support/cleanup.js";
import { testContext } from "../../support/context.js";
import { withKeys } from "../../support/spool.js";
import { fakeClock } from "../../support/fake-clock.js";
import { sampleTask } from "../../support/tasks.js";

const HOUR = 3_600_000;

describe("the watch for outages", () => {
  async function kindsFor(states) {
    const clock = fakeClock();
    const look = outageWatch(clock);
    const kinds = [];
    for (const state of states.split(" ")) {
      kinds.push(...look([{ name: "siebel", state }], 2000).map(({ kind }) => kind));
      await clock.advance(1000);
    }
    return kinds;
  }

  it("tells once of an outage that lasts, and of its end", async () => {
    expect(await kindsFor("up down down down down paused down up up")).to.eql(["outage", "recovered"]);
  });

  it("says nothing of short outages or of a maintenance window", async () => {
    expect(await kindsFor("down down up down down paused paused paused up")).to.eql([]);
  });
});

describe("the search for tasks that have waited too long", () => {
  it("counts from arrival, route time or transfer, leaves out held tasks, and finds each once", async () => {
    const clock = fakeClock();
    const options = { root: scratchFolder(), disk: realDisk, settings: spoolSettings.parse({}), simulated: false };
    const spool = await Spool.open(options, testContext(clock));
    const create = (key, fields) => {
      const task = sampleTask(key, fields);
      return withKeys(spool).create({
        kind: "task",
        key,
        group: "default",
        body: { source: "json", task },
        urgent: true,
      });
    };
    const report = async (entry, outcome) =>
      withKeys(spool).append(entry, await withKeys(spool).read(entry), [
        { fact: "outcome", ticket: `${entry.id}.1`, outcome },
      ]);
    const search = overdueSearch({
      spool,
      clock,
      groups: createGroups({ groups: [] }),
      timeStyle: { timeZone: "UTC", dayFirst: false },
    });
    async function foundAfter(ms) {
      await clock.advance(ms);
      const found = [];
      await search(HOUR, ({ task }) => found.push(task), new AbortController().signal);
      return found;
    }

    await create("plain");
    await create("later", { MCA_RouteTimeStamp: new Date(clock.now() + 5 * HOUR).toISOString() });
    await withKeys(spool).move(await create("parked"), "hold");
    await report(await create("rejected"), { type: "returned", reason: "REJECT", agentId: "agent-1" });
    const held = await create("held");
    await report(held, { type: "routed", agentId: "agent-1", open: true });

    expect(await foundAfter(0.9 * HOUR)).to.eql([]);
    expect(await foundAfter(0.2 * HOUR)).to.eql(["plain", "rejected"]);
    expect(await foundAfter(2 * HOUR)).to.eql([]);
    await report(held, { type: "returned", reason: "TRANSFER", agentId: "agent-1" });
    expect(await foundAfter(0.9 * HOUR)).to.eql([]);
    expect(await foundAfter(0.2 * HOUR)).to.eql(["held"]);
    expect(await foundAfter(2 * HOUR)).to.eql(["later"]);
  });

  it("is silent while the group is closed, counts open hours, and warns before a task is due", async () => {
    const context = testContext(fakeClock());
    const { clock } = context;
    const place = { root: scratchFolder(), disk: realDisk, settings: spoolSettings.parse({}), simulated: false };
    const spool = await Spool.open(place, context);
    const groups = createGroups(
      configSchema.parse({
        calendars: { late: { timeZone: "UTC", hours: { mon: "09:00-11:00", wed: "09:00-17:00" } } },
        groups: [{ name: "mail", calendar: "late", answerWithin: "8h" }],
      }),
    );
    await withKeys(spool).create({
      kind: "task",
      key: "1-A",
      group: "mail",
      body: { task: sampleTask("1-A") },
      urgent: true,
    });
    const search = overdueSearch({ spool, clock, groups, timeStyle: { timeZone: "UTC" } });
    const found = [];
    for (let hour = 1; hour < 7 * 24; hour++) {
      await clock.advance(HOUR);
      const raise = ({ kind }) =>
        found.push(`${new Date(clock.now()).toUTCString().replace(/,.* (\d\d):.*/, " $1")} ${kind}`);
      await search(2 * HOUR, raise, new AbortController().signal);
    }
    expect(found).to.eql(["Wed 09 waited-too-long", "Wed 13 due-soon"]);
  });
});

describe("a remedy", () => {
  it("keeps an odd id as one word of the command", () => {
    expect(["1-58DME", "it's $HOME"].map(quoted)).to.eql(["1-58DME", `'it'\\''s $HOME'`]);
  });
});
