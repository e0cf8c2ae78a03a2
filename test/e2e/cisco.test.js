import { expect } from "chai";
import fs from "fs-extra";
import { startCcpSimulator } from "../../src/simulator/ccp.ts";
import { afterTest } from "../support/cleanup.js";
import { createSite } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const QUICK = { perSecond: 500, requestsPerHour: 2e6, pollInterval: "100ms", noAnswerTime: "300ms", searchDelay: "1s" };

async function ciscoSite(router = {}, simulator = {}) {
  const ccp = await startCcpSimulator({
    perSecond: Infinity,
    requestsPerHour: Infinity,
    noAnswerTime: 250,
    indexDelay: 600,
    ...simulator,
  });
  afterTest(() => ccp.close());
  const { feedUrl, username, password } = ccp;
  const site = await createSite({
    config: { router: { type: "cisco", feedUrl, username, password, ...QUICK, ...router } },
  });
  return { ccp, site };
}

const isRefused = (n) => n % 50 === 1;
const discardsOf = (n) => (n % 10 === 0 ? 1 + Number(n % 100 === 0) : 0);

/** Task number n meets the same fate in every run. */
function playCisco(ccp) {
  const { contacts } = ccp;
  const offers = new Map();
  const holding = new Map();
  const timer = setInterval(() => {
    for (const contact of contacts.waiting) {
      const n = Number(contact.title.slice(2));
      const offer = (offers.get(contact) ?? 0) + 1;
      offers.set(contact, offer);
      if (isRefused(n)) contacts.discard(contact, "NOTIFICATION_NO_SCRIPT");
      else if (ccp.titled(contact.title).length <= discardsOf(n))
        contacts.discard(contact, "NOTIFICATION_CCE_CONNECTION_LOST");
      else {
        contacts.offer(contact, `agent-${offer}`);
        if (n % 7 === 0 && offer < 3) continue;
        contacts.accept(contact);
        holding.set(contact, { until: Date.now() + (n % 3) * 400, transfer: n % 11 === 0 && offer === 1 });
      }
    }
    for (const [contact, work] of holding) {
      if (Date.now() < work.until) continue;
      holding.delete(contact);
      if (work.transfer) contacts.requeue(contact);
      else contacts.finish(contact);
    }
  }, 25);
  afterTest(() => clearInterval(timer));
}

/** Runs `action` once CCP has created that many tasks, before it replies. Those replies never come. */
function whenCreated(ccp, count, action) {
  return new Promise((resolve) => {
    let acting;
    ccp.beforeReply = async ({ method }) => {
      if (method !== "POST" || ccp.contacts.all.size < count) return undefined;
      await (acting ??= action());
      ccp.beforeReply = undefined;
      resolve();
      return "drop";
    };
  });
}

describe("the daemon with Cisco", () => {
  it("takes 500 tasks through no-answers, discards, an outage and kill -9, each created once per ticket @volume", async function () {
    this.timeout(180_000);
    const { ccp, site } = await ciscoSite({ inFlight: 100 });
    playCisco(ccp);
    const ids = Array.from({ length: 500 }, (_, n) => `1-${n}`);
    let daemon = await site.start();
    const posted = daemon.post(ids.map((id) => sampleTask(id)));
    await whenCreated(ccp, 100, () => posted.then(() => daemon.kill()));

    const outage = whenCreated(ccp, 250, () => ccp.stop());
    daemon = await site.start();
    await outage;
    await until(() => site.files().some((name) => name.endsWith(".paused")), "the outage to be noticed");
    await ccp.start();
    await whenCreated(ccp, 400, () => daemon.kill());
    await site.start();
    await site.untilEmpty();

    const ticketTags = [...ccp.contacts.all.values()].map(({ tags }) => tags[0]);
    expect(new Set(ticketTags).size).to.equal(ticketTags.length);
    for (const [n, id] of ids.entries()) {
      const fates = isRefused(n) ? ["discarded"] : [...Array(discardsOf(n)).fill("discarded"), "handled"];
      expect(
        ccp.titled(id).map(({ status }) => status),
        id,
      ).to.deep.equal(fates);
      expect(site.siebel.statusesOf(id).join(" "), id).to.match(isRefused(n) ? /^(01 )+99( 99)*$/ : /^(01 )+02( 02)*$/);
    }
  });

  it("keeps the excess in the spool at 01, and submits it oldest first as room is made", async () => {
    const { ccp, site } = await ciscoSite({ inFlight: 1, variables: { pv1: "Subject" } });
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A", { Subject: "Thanks 😀" }));
    await until(() => ccp.titled("1-A")[0]);
    for (const id of ["1-B", "1-C"]) {
      await daemon.post(sampleTask(id));
      await site.untilStatus(id, "01");
      await site.fileIn(id, "waiting");
    }
    expect(ccp.contacts.all.size).to.equal(1);
    expect(fs.readFileSync(await site.fileIn("1-A", "waiting"), "utf8")).to.include("Subject in pv1 was changed");

    await daemon.remove("1-A");
    await site.untilStatus("1-A", "03");
    const contact = await until(() => ccp.titled("1-B")[0]);
    ccp.contacts.offer(contact, "1001");
    ccp.contacts.finish(contact);
    await site.untilStatus("1-B", "02");
    await until(async () => (await daemon.api("GET", "/api/cisco/tasks"))[0]?.MediaURL === "1-C");
    await daemon.api("POST", "/api/cisco/tasks/1-C/accepted", { agentId: "1002" });
    await site.untilStatus("1-C", "02");
    expect([...ccp.contacts.all.values()].map(({ title }) => title)).to.deep.equal(["1-A", "1-B", "1-C"]);
    expect(ccp.titled("1-A")[0].status).to.equal("discarded");
  });

  it("ends a removed, a held and a deleted task right when CCE takes long over their cancels", async () => {
    const { ccp, site } = await ciscoSite({}, { cancelTime: 3_600_000 });
    const daemon = await site.start();
    const ids = ["1-REMOVED", "1-TAKEN", "1-HELD", "1-DELETED"];
    await daemon.post(ids.map((id) => sampleTask(id)));
    const contacts = await Promise.all(ids.map((id) => until(() => ccp.titled(id)[0])));
    const [removed, taken, held, deleted] = contacts;
    const submitted = async (id) => {
      const file = await site.fileIn(id, "waiting");
      return fs.readFileSync(file, "utf8").includes('"submitted"') && file;
    };
    const heldFile = await until(() => submitted("1-HELD"));
    fs.renameSync(heldFile, heldFile.replace(/waiting$/, "hold"));
    fs.removeSync(await until(() => submitted("1-DELETED")));
    await Promise.all([daemon.remove("1-REMOVED"), daemon.remove("1-TAKEN")]);
    await until(() => contacts.every(({ reason }) => reason.includes("CANCEL_REQUESTED")));
    await until(() => daemon.stdout.split("Too late to withdraw").length === 3);
    expect(ids.map((id) => site.siebel.statusOf(id))).to.deep.equal(["01", "01", "01", "01"]);

    for (const contact of [removed, held, deleted]) ccp.contacts.discard(contact, "EXTERNALLY_CANCELLED");
    ccp.contacts.offer(taken, "1001");
    ccp.contacts.finish(taken);
    await site.untilStatus("1-REMOVED", "03");
    await site.untilStatus("1-TAKEN", "02");
    await until(async () => (await daemon.api("GET", "/api/cisco/tasks")).length === 0);
    expect(ccp.contacts.all.size).to.equal(4);
    fs.renameSync(await site.fileIn("1-HELD", "hold"), heldFile.replace(/waiting$/, "evt"));
    await until(() => ccp.titled("1-HELD").length === 2);
  });

  it("takes over another host's task at Cisco with an empty spool", async () => {
    const { ccp, site } = await ciscoSite();
    site.siebel.add(sampleTask("1-A"));
    const first = await site.start();
    const contact = await until(() => ccp.titled("1-A")[0]);
    await first.kill();
    fs.removeSync(site.spool);
    const second = await site.start();
    await until(async () => (await second.api("GET", "/api/cisco/tasks")).length > 0);
    ccp.contacts.offer(contact, "1001");
    ccp.contacts.finish(contact);
    await site.untilStatus("1-A", "02");
    expect(ccp.contacts.all.size).to.equal(1);
  });
});
