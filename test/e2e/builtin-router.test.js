import { expect } from "chai";
import fs from "fs-extra";
import { createSite, evtspool } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const TEAM = {
  type: "builtin",
  offerTimeout: "10m",
  agents: [{ id: "agent-1" }, { id: "agent-2" }, { id: "biller", skills: ["billing"] }],
  queues: { Billing: { skills: ["billing"] } },
};

/** An agent's desktop. It names a task by its MediaURL, and waits until the task is there. */
function desktop(daemon, id) {
  const path = `/api/agents/${id}`;
  const desk = () => daemon.api("GET", path);
  const find = (mediaUrl) =>
    until(async () => (await desk()).tasks.find(({ task }) => task.MediaURL === mediaUrl), `${mediaUrl} at ${id}`);
  return {
    desk,
    find,
    tasks: async () => (await desk()).tasks.map(({ task, state }) => `${task.MediaURL} ${state}`),
    ready: () => daemon.api("PUT", `${path}/ready`, { ready: true }),
    async act(action, mediaUrl, body) {
      return daemon.api("POST", `${path}/tasks/${encodeURIComponent((await find(mediaUrl)).ticketId)}/${action}`, body);
    },
  };
}

/** The task 1-A is offered to agent-1. */
async function startOffering(settings, config) {
  const site = await createSite({ config: { router: { ...TEAM, ...settings }, ...config } });
  const daemon = await site.start();
  const one = desktop(daemon, "agent-1");
  await one.ready();
  await daemon.post(sampleTask("1-A"));
  return { site, daemon, one, siebel: site.siebel };
}

const untilWaiting = (daemon, count) =>
  until(async () => (await daemon.api("GET", "/api/queues")).at(-1).waiting === count, `${count} queued`);

describe("the built-in router in the daemon", () => {
  it("sets 02 on an accept, and keeps the file until the agent is done", async () => {
    const { site, one, siebel } = await startOffering();
    await one.act("accept", "1-A");
    await site.untilStatus("1-A", "02");
    await site.fileIn("1-A", "waiting");
    await one.act("done", "1-A");
    await site.untilEmpty();
    expect(siebel.statusesOf("1-A")).to.eql(["01", "02"]);
  });

  it("writes the agent with the 02 if asked to, and the selector only when a return changes it", async () => {
    const { site, daemon, one, siebel } = await startOffering({}, { siebel: { writeAgentId: true } });
    const [two, biller] = [desktop(daemon, "agent-2"), desktop(daemon, "biller")];
    await one.act("reject", "1-A");
    await two.ready();
    await two.act("accept", "1-A");
    await site.untilStatus("1-A", "02");
    expect(siebel.activity("1-A"))
      .to.include({ MCA_PreferredAgentID: "agent-2" })
      .and.not.have.property("MCA_RerouteScript");
    await two.act("transfer", "1-A", { queue: "Billing" });
    await site.untilStatus("1-A", "01");
    expect(siebel.activity("1-A")).to.include({ MCA_PreferredAgentID: "", MCA_RerouteScript: "Billing" });
    await biller.ready();
    await biller.act("accept", "1-A");
    await site.untilStatus("1-A", "02");
    expect(siebel.activity("1-A")).to.include({ MCA_PreferredAgentID: "biller", MCA_RerouteScript: "Billing" });
  });

  it("answers an accept with a 503 while the task's file cannot be read", async () => {
    const { site, one } = await startOffering();
    const path = await site.fileIn("1-A", "waiting");
    const text = fs.readFileSync(path, "utf8");
    fs.writeFileSync(path, text.replace('"Subject"', "Subject"));
    const refusal = await one.act("accept", "1-A").catch(({ message }) => message);
    expect(refusal).to.match(/^503: .*the task's file cannot be read/);
    await site.fileIn("1-A", "error");
    expect(site.siebel.statusOf("1-A")).to.equal("01");
  });

  it("gives a rejected task to someone else, and tells Siebel why", async () => {
    const { site, daemon, one, siebel } = await startOffering();
    const { ticketId } = await one.find("1-A");
    await one.act("reject", "1-A");
    await untilWaiting(daemon, 1);
    expect(siebel.activity("1-A")).to.include({ MCA_RerouteReason: "REJECT", MCA_PreviousTaskID: ticketId.slice(-30) });
    const two = desktop(daemon, "agent-2");
    await two.ready();
    await two.act("accept", "1-A");
    await site.untilStatus("1-A", "02");
    expect(await one.tasks()).to.eql([]);
  });

  it("reroutes an offer that is not answered, and makes the agent not ready", async () => {
    const { daemon, one, siebel } = await startOffering({ offerTimeout: "200ms" });
    await until(() => siebel.activity("1-A")?.MCA_RerouteReason === "RONA");
    await untilWaiting(daemon, 1);
    expect((await one.desk()).agent).to.include({ ready: false, reason: "no-answer" });
  });

  it("transfers to another queue, with Siebel back at 01 and the reroute fields set", async () => {
    const { site, daemon, one, siebel } = await startOffering();
    const biller = desktop(daemon, "biller");
    const { ticketId } = await one.find("1-A");
    await one.act("accept", "1-A");
    await site.untilStatus("1-A", "02");
    await one.act("transfer", "1-A", { queue: "Billing" });
    await biller.ready();
    expect(await biller.find("1-A")).to.include({ queue: "Billing" });
    expect(siebel.activity("1-A")).to.include({
      MCA_RerouteReason: "REROUTE",
      MCA_RerouteScript: "Billing",
      MCA_PreviousTaskID: ticketId.slice(-30),
    });
    await biller.act("accept", "1-A");
    await biller.act("done", "1-A");
    await site.untilEmpty();
    expect(siebel.statusesOf("1-A")).to.eql(["01", "02", "01", "02"]);
  });

  it("gives a task whose selector names no queue to its group's, with a note, also after a reload", async () => {
    const groups = (scriptSelector) => [{ name: "invoices", match: { Destination: "billing@*" }, scriptSelector }];
    const site = await createSite({ config: { router: TEAM, groups: groups("Billing") } });
    const daemon = await site.start();
    const waiting = async () =>
      Object.fromEntries((await daemon.api("GET", "/api/queues")).map((queue) => [queue.name, queue.waiting]));
    const Destination = "billing@example.com";
    await daemon.post([
      sampleTask("1-SLIP", { Destination, MCA_RerouteScript: "Biling" }),
      sampleTask("1-PLAIN", { Destination }),
      sampleTask("1-ANYONE", { Destination, MCA_RerouteScript: "default" }),
    ]);
    const [slip, plain] = await Promise.all(["1-SLIP", "1-PLAIN", "1-ANYONE"].map((id) => site.fileIn(id, "waiting")));
    expect(await waiting()).to.deep.equal({ Billing: 2, default: 1 });
    expect(fs.readFileSync(slip, "utf8")).to.match(/"note".*No queue is named \\"Biling\\".*queue, Billing/);
    expect(fs.readFileSync(plain, "utf8")).to.not.include('"note"');
    const shown = await evtspool(["show", site.spool, "1-SLIP"]);
    expect(shown.stdout).to.include("It waits in the queue Billing");

    site.configure({ router: { ...TEAM, queues: { Accounts: { skills: ["billing"] } } }, groups: groups("Accounts") });
    daemon.child.kill("SIGHUP");
    await until(async () => "Accounts" in (await waiting()), "the reload");
    expect(await waiting()).to.deep.equal({ Accounts: 2, default: 1 });
  });

  it("warns of a task that keeps coming back, and still routes it", async () => {
    const { site, daemon, one } = await startOffering({ someoneElseWait: "0s" });
    for (let n = 0; n < 5; n++) await one.act("reject", "1-A");
    await until(() => daemon.log.some(({ message }) => message.includes("come back 5 times")));
    expect((await one.find("1-A")).returns).to.have.length(5);
    await one.act("accept", "1-A");
    await site.untilStatus("1-A", "02");
  });

  it("withdraws an open offer on RemoveTask", async () => {
    const { site, daemon, one, siebel } = await startOffering();
    const { ticketId } = await one.find("1-A");
    await daemon.remove("1-A");
    await site.untilEmpty();
    expect([await one.tasks(), siebel.statusesOf("1-A")]).to.eql([[], ["01", "03"]]);
    const late = await fetch(`${daemon.adminUrl}/api/agents/agent-1/tasks/${ticketId}/accept`, {
      method: "POST",
      headers: daemon.headers,
    });
    expect(late.status).to.equal(409);
  });

  it("frees an agent whose task's file an administrator deletes", async () => {
    const { site, daemon, one } = await startOffering();
    await one.act("accept", "1-A");
    await site.untilStatus("1-A", "02");
    await daemon.post(sampleTask("1-B"));
    await untilWaiting(daemon, 1);
    await fs.unlink(await site.fileIn("1-A", "waiting"));
    await one.find("1-B");
    expect(await one.tasks()).to.eql(["1-B offered"]);
  });

  it("does not begin the wait for someone else anew at a restart", async () => {
    const { site, daemon, one } = await startOffering({ someoneElseWait: "1h" });
    await one.act("reject", "1-A");
    await untilWaiting(daemon, 1);
    await daemon.stop();
    const file = await site.fileIn("1-A", "waiting");
    const longAgo = `"at":"${new Date(Date.now() - 2 * 3_600_000).toISOString()}"`;
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll(/"at":"[^"]+"/g, longAgo));
    expect(await desktop(await site.start(), "agent-1").find("1-A")).to.include({ state: "offered" });
  });

  it("keeps the queue, the agents' loads and who is ready through kill -9", async () => {
    const { site, daemon, one, siebel } = await startOffering();
    await one.find("1-A");
    for (const id of ["1-B", "1-C"]) await daemon.post(sampleTask(id));
    await untilWaiting(daemon, 2);
    await one.act("accept", "1-A");
    await daemon.kill();

    const restarted = await site.start();
    const again = desktop(restarted, "agent-1");
    await untilWaiting(restarted, 2);
    expect(await again.tasks()).to.eql(["1-A accepted"]);
    await again.act("done", "1-A");
    for (const id of ["1-B", "1-C"]) {
      await again.act("accept", id);
      await again.act("done", id);
    }
    await site.untilEmpty();
    expect(["1-A", "1-B", "1-C"].map((id) => siebel.statusOf(id))).to.eql(["02", "02", "02"]);
  });
});
