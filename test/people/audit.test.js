import { hostname, userInfo } from "node:os";
import { expect } from "chai";
import fs from "fs-extra";
import { searchAudit } from "../../src/operations/audit.ts";
import { Audit } from "../../src/people/audit.ts";
import { realDisk } from "../../src/spool/real-disk.ts";
import { spoolSettings } from "../../src/spool/settings.ts";
import { Spool } from "../../src/spool/spool.ts";
import { createCommandSite } from "../cli/support.js";
import { adminCaller, basic } from "../support/builtin.js";
import { scratchFolder } from "../support/cleanup.js";
import { testContext } from "../support/context.js";
import { fakeClock } from "../support/fake-clock.js";
import { inState } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const DAY = 86_400_000;
const brief = ({ user, via, action, about, tasks, reason }) =>
  [user, via, action, about, ...(tasks ?? []), reason].filter(Boolean).join(" ");
const timelineOf = async (daemon, id) =>
  (await daemon.api("GET", `/api/event?id=${id}`)).events[0].timeline.map(({ text }) => text);

async function auditOn(disk = realDisk, keepMs = 30 * DAY) {
  const [root, context] = [scratchFolder(), testContext(fakeClock(Date.UTC(2030, 0, 1, 12)))];
  const spool = await Spool.open(
    { root, disk, settings: spoolSettings.parse({ keepHistory: "1d" }), simulated: false },
    context,
  );
  const audit = new Audit(spool, keepMs, context);
  return { ...context, audit, search: (query) => searchAudit({ disk: realDisk, root }, query) };
}

describe("the audit log", () => {
  it("names who did what from where and why, by command, by the API and by hand, and so does the task", async () => {
    const site = await createCommandSite();
    const [me, sudo] = [userInfo().username, { env: { SUDO_USER: "operator-1" } }];
    const submit = [
      "-",
      "--group",
      "default",
      { input: JSON.stringify(["1-A", "1-B", "1-C"].map((id) => sampleTask(id))), env: { SUDO_USER: "" } },
    ];
    await site.json(0, "submit", ...submit);
    const stopped = await site.fileIn("1-C", "evt");
    fs.renameSync(stopped, inState(stopped, "hold"));
    const daemon = await site.start();
    const records = async () => (await daemon.api("GET", "/api/audit")).records.toReversed();
    const untilCount = (count) => until(async () => (await records()).length === count);
    await untilCount(2);
    await site.fileIn("1-A", "waiting");
    await site.json(0, "hold", "1-A", "--reason", "a duplicate?", sudo);
    const { token } = await daemon.api("POST", "/api/tokens/add", { name: "cleaner", role: "administrator" });
    const headers = { authorization: `Bearer ${token}`, "x-forwarded-for": "198.51.100.1, 192.0.2.7" };
    const post = (path, body) =>
      fetch(`${daemon.adminUrl}/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    await post("cancel", { ids: ["1-A"], dryRun: true });
    await post("cancel", { ids: ["1-A"], reason: "it was" });
    for (const path of ["pause", "resume"]) await post(path, { group: "billing" });
    for (const path of ["flush", "sync"]) await post(path, {});
    const waiting = await site.fileIn("1-B", "waiting");
    fs.renameSync(waiting, inState(waiting, "hold"));
    await untilCount(10);
    fs.removeSync(inState(stopped, "hold"));
    await untilCount(11);
    daemon.child.kill("SIGHUP");
    await untilCount(12);
    await daemon.kill();

    const { records: found } = await site.json(0, "audit");
    expect(found.map(brief)).to.eql([
      `${me} command submit default 1-A 1-B 1-C`,
      "unknown rename rename 1-C",
      "operator-1 command hold 1-A a duplicate?",
      "spool token token-add cleaner",
      "cleaner token cancel 1-A it was",
      "cleaner token pause the group billing",
      "cleaner token resume the group billing",
      "cleaner token flush",
      "cleaner token sync",
      "unknown rename rename 1-B",
      "unknown rename delete 1-C",
      "unknown signal reload",
    ]);
    expect(found[2]).to.include({ as: me, from: hostname() });
    expect(found[4]).to.include({ from: "127.0.0.1", forwardedFor: "192.0.2.7", role: "administrator" });
    expect(found[9].detail).to.equal("from default/*.waiting to default/*.hold");
    const { stdout } = await site.run("audit", "--task", "1-A", "--user", "OPERATOR-1", "--from", "1h");
    expect(stdout.split("\n").slice(1)).to.match(
      new RegExp(`^\\S+ \\S+ +operator-1 as ${me} .*hold +1-A +a duplicate\\?,$`),
    );
    const { events } = await site.json(0, "show", "1-A");
    expect(events[0].timeline.map(({ text }) => text)).to.include.members([
      `Received, submitted by ${me}`,
      "Put on hold by operator-1: a duplicate?",
      "Removal asked for by cleaner: it was",
    ]);
  });

  it("puts what is done at an agent's desk down to whoever did it", async () => {
    const router = { type: "builtin", someoneElseWait: "0s", agents: [{ id: "agent-1", password: "secret" }] };
    const site = await createCommandSite({ config: { router, admin: { username: "lead-1", password: "secret" } } });
    const daemon = await site.start();
    const as = (name) => (method, path, body) =>
      adminCaller(daemon.adminUrl, basic(name, "secret"))(method, `/api/agents/agent-1${path}`, body);
    const [agent, lead] = [as("agent-1"), as("lead-1")];
    const offer = () => until(async () => (await agent("GET", "")).body.tasks[0]);
    await agent("PUT", "/ready", { ready: true });
    await daemon.post(sampleTask("1-A"));
    const first = await offer();
    await agent("POST", `/tasks/${first.ticketId}/accept`);
    await lead("POST", `/tasks/${first.ticketId}/transfer`, { reason: "off sick" });
    const second = await offer();
    expect(second.returns).to.eql([{ agentId: "agent-1", reason: "REROUTE", by: "lead-1" }]);
    for (const action of ["accept", "done"]) await lead("POST", `/tasks/${second.ticketId}/${action}`);
    await site.untilEmpty();
    expect((await timelineOf(daemon, "1-A")).filter((text) => text.includes(" by "))).to.eql([
      "Accepted by agent-1",
      "Given back by lead-1, from agent-1: REROUTE",
      "Accepted by lead-1 for agent-1",
      "Closed by lead-1",
    ]);
    expect((await daemon.api("GET", "/api/audit?user=agent-1")).records.map(brief).reverse()).to.eql([
      "agent-1 config ready agent-1",
      "agent-1 config accept agent-1 1-A",
      "lead-1 config transfer agent-1 1-A off sick",
      "lead-1 config accept agent-1 1-A",
      "lead-1 config done agent-1 1-A",
    ]);
  });

  it("is searched by time and a page at a time across days, and has its own retention", async () => {
    const { audit, clock, search } = await auditOn(realDisk, 10 * DAY);
    for (let day = 1; day <= 20; day++, await clock.advance(DAY))
      await Promise.all(["a", "b"].map((user) => audit.record({ user, via: "command" }, { action: `${day}${user}` })));
    const actions = [];
    for (let page = { next: undefined }, isFirst = true; isFirst || page.next; isFirst = false) {
      page = await search({ limit: 3, cursor: page.next });
      actions.push(...page.records.map(({ action }) => action));
    }
    expect(actions).to.eql(Array.from({ length: 11 }, (_, n) => [`${20 - n}b`, `${20 - n}a`]).flat());
    const { records } = await search({ user: "A", from: "2030-01-15T13:00:00+01:00", to: "2030-01-17T12:00:00Z" });
    expect(records.map(({ action }) => action)).to.eql(["16a", "15a"]);
  });

  it("keeps a record that the disk refuses, says so, and writes it when it can", async () => {
    let isFull = true;
    const append = (...args) =>
      isFull ? Promise.reject(Object.assign(new Error("no space"), { code: "ENOSPC" })) : realDisk.append(...args);
    const { audit, clock, notices, logged, search } = await auditOn({ ...realDisk, append });
    for (const action of ["hold", "cancel"])
      await audit.record({ user: "a", via: "command" }, { action, tasks: ["1-A"] });
    expect([notices.problems()[0].code, logged.length]).to.eql(["audit-unwritten", 2]);
    isFull = false;
    await clock.advance(5000);
    await until(() => notices.problems().length === 0);
    expect((await search({})).records.map(({ action }) => action)).to.eql(["cancel", "hold"]);
  });
});
