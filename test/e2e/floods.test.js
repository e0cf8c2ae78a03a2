import { expect } from "chai";
import { createCommandSite } from "../cli/support.js";
import { ids } from "../support/ledger-site.js";
import { startWebhook } from "../support/mail-server.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const STEP = `export default async ({ Subject }) => {
  if (Subject === "throws") throw new Error("no account");
  if (Subject === "down") throw Object.assign(new Error("no database"), { code: "UNAVAILABLE" });
  return Subject.startsWith("{") ? JSON.parse(Subject) : undefined;
};`;

async function startWith(groups, config) {
  const site = await createCommandSite({ config: { groups, ...config }, files: { "step.js": STEP } });
  const daemon = await site.start();
  const event = async (id) => (await daemon.api("GET", `/api/event?id=${id}`)).events[0];
  return { site, daemon, event, story: async (id) => (await event(id)).timeline.map(({ text }) => text).join("\n") };
}
const ALL = { name: "all", match: { MediaURL: "*" } };

describe("floods and loops", () => {
  it("a group or a step cancels or holds a task before any agent can get it, and a release routes it", async () => {
    const { site, daemon, event, story } = await startWith([
      { name: "loops", match: { Sender: "*@example.com" }, action: "cancel" },
      { name: "replies", match: { Subject: "Automatic reply*" }, action: "hold" },
      { ...ALL, steps: ["./step.js"] },
    ]);
    const verdict = (id, given) => sampleTask(id, { Subject: JSON.stringify(given) });
    await daemon.post([
      sampleTask("1-LOOP", { Sender: "support@example.com" }),
      sampleTask("1-AWAY", { Subject: "Automatic reply: away" }),
      verdict("1-SPAM", { action: "cancel" }),
      verdict("1-ODD", { action: "hold", reason: "looks odd" }),
      verdict("1-VIP", { priority: 7 }),
      verdict("1-WRONG", { action: "delete" }),
    ]);
    for (const id of ["1-LOOP", "1-SPAM"]) await site.untilStatus(id, "03");
    for (const [id, state] of Object.entries({ AWAY: "hold", ODD: "hold", VIP: "waiting", WRONG: "error" }))
      await site.fileIn(`1-${id}`, state);
    expect([site.submitted(), (await event("1-VIP")).priority]).to.eql([["1-VIP"], 7]);
    expect((await event("1-WRONG")).error).to.include("route, hold or cancel");
    expect(await story("1-ODD")).to.include("looks odd");

    await daemon.stop();
    await site.start();
    await site.json(0, "release", "1-AWAY", "1-ODD");
    for (const id of ["1-AWAY", "1-ODD"]) await site.fileIn(id, "waiting");
    expect(site.submitted()).to.have.members(["1-VIP", "1-AWAY", "1-ODD"]);
  });

  it("one sender's excess is held, with one alert that does not name them, and nobody else's is", async () => {
    const hook = await startWebhook();
    const { site, daemon } = await startWith([{ ...ALL, perSenderHour: 3 }], {
      sharedSenders: "form@*",
      alerts: { webhook: { url: hook.url } },
    });
    const flood = ids(20).map((id, n) => sampleTask(id, { Sender: `Robot ${n} <loop@example.org>` }));
    for (const task of [...flood.slice(0, 2), ...flood]) await daemon.post(task);
    await daemon.post([
      sampleTask("1-REAL"),
      ...ids(5, "1-F").map((id) => sampleTask(id, { Sender: "form@a.example" })),
    ]);
    await until(() => site.submitted().length === 9 && hook.calls.length > 0);
    expect(site.submitted()).to.have.members([...ids(3), "1-REAL", ...ids(5, "1-F")]);
    expect(hook.calls.map(({ counts }) => counts)).to.eql([{ flood: 1 }]);
    const { trouble } = await daemon.api("GET", "/api/status");
    expect(trouble.find(({ code }) => code === "flood").message).to.match(/sent 20 tasks.*held: 17 so far/);
    expect(JSON.stringify([hook.calls, trouble, daemon.log])).not.to.include("loop@");

    await site.json(0, "cancel", "--sender", "loop@example.org", "--state", "hold", "--yes");
    await until(() => site.files().length === 9);
    expect(site.siebel.statusOf("1-T19")).to.equal("03");
  });

  it("a repeat of a finished task is neither held nor counted against its sender", async () => {
    const { site, daemon } = await startWith([{ ...ALL, perSenderHour: 2 }]);
    await daemon.post(sampleTask("1-A"));
    await site.fileIn("1-A", "waiting");
    site.answer("1-A");
    for (let repeats = 0; repeats < 2; repeats++) {
      await site.untilEmpty();
      await daemon.post(sampleTask("1-A"));
    }
    await site.untilEmpty();
    await daemon.post(sampleTask("1-B"));
    await site.fileIn("1-B", "waiting");
    expect((await site.json(0, "report", "--from", "yesterday")).total).to.include({ received: 2, answered: 1 });
  });

  it("with no limit, a flood is routed and raises an alert", async () => {
    const { site, daemon } = await startWith([]);
    const floods = async () => (await daemon.api("GET", "/api/status")).trouble.filter(({ code }) => code === "flood");
    await daemon.post(ids(100).map((id) => sampleTask(id)));
    expect(await floods()).to.eql([]);
    await daemon.post(sampleTask("1-MORE"));
    expect(await floods()).to.have.length(1);
    await until(() => site.submitted().length === 101);
  });

  it("an optional step that fails or is down is left out, with a note, and any other is not", async () => {
    const { site, daemon, story } = await startWith([
      { name: "strict", match: { Value1: "strict" }, steps: ["./step.js"] },
      { ...ALL, steps: [{ module: "./step.js", optionalAfter: "1s" }] },
    ]);
    await daemon.post(sampleTask("1-STRICT", { Subject: "throws", Value1: "strict" }));
    await site.fileIn("1-STRICT", "error");
    for (const Subject of ["throws", "down"]) {
      await daemon.post(sampleTask(Subject, { Subject }));
      await site.fileIn(Subject, "waiting");
      expect(await story(Subject)).to.match(/without|left out/i);
    }
    expect(site.submitted()).to.eql(["throws", "down"]);
  });
});
