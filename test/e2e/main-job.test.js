import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { formatTime } from "../../src/task/time.ts";
import { scratchFolder } from "../support/cleanup.js";
import { evtspool } from "../support/daemon.js";
import { createLedgerSite, ids, linesOf } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const request = (name) => fs.readFileSync(new URL(`../fixtures/requests/${name}.xml`, import.meta.url));

describe("the main job", () => {
  it("takes a NewTask to 01 and 02, and leaves only a line of history", async () => {
    const site = await createLedgerSite();
    const daemon = await site.start();
    expect((await daemon.soap(request("new-task"))).status).to.equal(200);
    await site.untilEmpty();
    expect(site.siebel.statusesOf("1-58DME")).to.deep.equal(["01", "02"]);
    const history = join(site.spool, ".evtspool/history");
    expect(linesOf(join(history, fs.readdirSync(history)[0]))).to.have.length(1);
    expect((await daemon.stop()).code).to.equal(0);
  });

  it("ends at 03 for a RemoveTask while the task waits, and takes the next NewTask as new", async () => {
    const site = await createLedgerSite({ router: { manual: true } });
    const daemon = await site.start();
    await daemon.soap(request("new-task"));
    const path = await site.fileIn("1-58DME", "waiting");
    expect(fs.statSync(path).mode & 0o007).to.equal(0);
    expect(linesOf(path).map(({ fact }) => fact)).to.deep.equal([undefined, "status", "ticket", "submitted"]);

    expect((await daemon.soap(request("remove-task"))).status).to.equal(200);
    await daemon.soap(request("new-task"));
    await until(() => site.submitted().length === 2);
    expect(site.calls("cancel")).to.have.length(1);
    site.answer("1-58DME");
    await site.untilEmpty();
    expect(site.siebel.statusesOf("1-58DME")).to.deep.equal(["01", "03", "01", "02"]);
  });

  it("answers a repeat with another 01, and routes nothing new even after the task has finished", async () => {
    const site = await createLedgerSite({ router: { manual: true } });
    let daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await site.fileIn("1-A", "waiting");
    site.siebel.setStatus("1-A", "00");
    expect(await daemon.post(sampleTask("1-A"))).to.include({ stored: 0, repeats: 1 });
    await site.untilStatus("1-A", "01");
    site.answer("1-A");
    await site.untilEmpty();

    await daemon.stop();
    daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await site.untilEmpty();
    expect(site.submitted()).to.deep.equal(["1-A"]);
    expect(site.siebel.statusesOf("1-A")).to.deep.equal(["01", "01", "02"]);
  });

  it("sets 03 for a removal with no file only where Siebel says 00 or 01", async () => {
    const site = await createLedgerSite();
    const daemon = await site.start();
    await until(() => site.siebel.calls.QueryTaskByStatus === 2 && daemon.stdout.includes("Siebel has 0"));
    for (const status of ["00", "01", "02", "99"]) site.siebel.add(sampleTask(`1-${status}`), status);
    for (const id of ["1-00", "1-01", "1-02", "1-99", "1-UNKNOWN"]) await daemon.remove(id);
    await site.untilEmpty();
    const statuses = ["1-00", "1-01", "1-02", "1-99", "1-UNKNOWN"].map((id) => site.siebel.statusOf(id));
    expect(statuses).to.deep.equal(["03", "03", "02", "99", undefined]);
  });

  it("reroutes a returned task with the reroute fields, and sets 99 for a refusal", async () => {
    const site = await createLedgerSite({ router: { manual: true } });
    await (await site.start()).post(sampleTask("1-A"));
    await site.fileIn("1-A", "waiting");
    site.answer("1-A", { type: "returned", reason: "REROUTE", agentId: "agent-1", scriptSelector: "Billing" });
    await until(() => site.submitted().length === 2);
    const [first, second] = site.calls("submit");
    expect(second).to.include({ scriptSelector: "Billing" }).and.not.include({ ticket: first.ticket });
    const fields = { MCA_PreviousTaskID: first.ticket, MCA_RerouteReason: "REROUTE", MCA_RerouteScript: "Billing" };
    expect(site.siebel.activity("1-A")).to.include(fields);
    site.answer("1-A", { type: "failed", reason: "NO_SCRIPT" });
    await site.untilEmpty();
    expect(site.siebel.activity("1-A")).to.include({ MCA_RouteStatus: "99", MCA_RerouteReason: "NO_SCRIPT" });
  });

  it("waits at 01 for MCA_RouteTimeStamp, in Siebel's time zone", async () => {
    const zone = "Pacific/Auckland";
    const site = await createLedgerSite({ config: { siebel: { timeZone: zone } } });
    const daemon = await site.start();
    const at = (id, ms) => sampleTask(id, { MCA_RouteTimeStamp: formatTime(Date.now() + ms, { timeZone: zone }) });
    await daemon.post([at("1-LATER", 3_600_000), at("1-SOON", 2000), at("1-PAST", -3_600_000)]);
    await site.untilStatus("1-SOON", "02");
    await site.fileIn("1-LATER", "waiting");
    expect(site.siebel.statusOf("1-LATER")).to.equal("01");
    expect(site.submitted()).to.have.members(["1-PAST", "1-SOON"]);
  });

  it("sorts tasks into groups, runs their steps and merges what they return", async () => {
    const support = { name: "support", match: { Destination: "support@*" }, scriptSelector: "S", steps: ["./step.js"] };
    const site = await createLedgerSite({
      router: { manual: true },
      config: { groups: [support] },
      files: { "step.js": "export default async (task) => ({ Value1: `for ${task.MediaURL}`, MediaURL: 'other' });" },
    });
    const others = [
      sampleTask("1-B", { MCA_RerouteScript: "Own" }),
      sampleTask("1-C", { Destination: "x@example.com" }),
    ];
    await (await site.start()).post([sampleTask("1-A"), ...others]);
    await until(() => site.submitted().length === 3);
    expect(await site.fileIn("1-A", "waiting")).to.include("support");
    expect(await site.fileIn("1-C", "waiting")).to.include("default");
    const submits = site.calls("submit").map(({ task, scriptSelector, value }) => [task, scriptSelector, value]);
    expect(submits).to.have.deep.members([
      ["1-A", "S", "for 1-A"],
      ["1-B", "Own", "for 1-B"],
      ["1-C", "default", undefined],
    ]);
  });

  it("keeps the excess over a router's limit waiting at 01, oldest first, across a restart", async () => {
    const site = await createLedgerSite({ router: { manual: true, limits: { inFlight: 2 } } });
    const daemon = await site.start();
    for (const id of ids(6)) await daemon.post(sampleTask(id)).then(() => site.fileIn(id, "waiting"));
    expect(ids(6).map((id) => site.siebel.statusOf(id))).to.deep.equal(Array(6).fill("01"));
    await until(() => site.submitted().length === 2);
    await daemon.kill();
    await site.start();
    for (const [index, id] of ids(6).entries()) {
      await until(() => site.submitted().length >= Math.min(6, index + 2));
      expect(site.submitted()).to.deep.equal(ids(6).slice(0, index + 2));
      site.answer(id);
      await site.untilStatus(id, "02");
    }
  });

  it("refuses to start without a Siebel, on a spool in use, or simulated on a real run's events", async () => {
    const alone = await evtspool(["start", scratchFolder()]);
    expect(alone).to.include({ code: 1 });
    expect(alone.stderr).to.include("--siebel-url").and.include("--simulate");

    const site = await createLedgerSite({ router: { manual: true } });
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await site.fileIn("1-A", "waiting");
    expect((await site.spawn().exited).stderr).to.include("already running");
    await daemon.stop();
    const before = site.files();
    expect((await site.spawn(["--simulate"]).exited).stderr).to.include("real run");
    expect(site.files()).to.deep.equal(before);
  });
});
