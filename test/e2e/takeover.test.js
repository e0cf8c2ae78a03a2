import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { createLedgerSite, ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const allAt = (site, list, status) =>
  until(() => list.every((id) => site.siebel.statusOf(id) === status), status, 150_000);

describe("when what we know may be stale", function () {
  this.timeout(200_000);

  it("an empty spool takes over 5,000 tasks and routes each once, but for an odd one @volume", async () => {
    const site = await createLedgerSite();
    const all = ids(5000);
    for (const [n, id] of all.entries()) site.siebel.add(sampleTask(id, { Subject: "R&D <é>" }), n % 2 ? "00" : "01");
    site.siebel.add(sampleTask("1-ODD", { MCA_RouteTimeStamp: "02/30/2026 10:00:00" }));
    site.siebel.add(sampleTask("1-DONE"), "02");
    const daemon = await site.start();
    // Siebel resends those at 00 meanwhile.
    await daemon.post(all.filter((_, n) => n % 50 === 1).map((id) => sampleTask(id)));
    await allAt(site, all, "02");
    await site.untilEmpty();
    expect(site.submitted().sort()).to.deep.equal(all.toSorted());
    expect(site.calls("submit").find(({ task }) => task === "1-T0")).to.include({ recovered: true });
    expect(daemon.log.find(({ message }) => message.includes("1-ODD")).message).to.include("MCA_RouteTimeStamp");
  });

  it("a failed snapshot is tried again, and revives nothing that finished while it was on its way", async () => {
    const site = await createLedgerSite();
    site.siebel.faults.QueryTaskByStatus = "SBL-DAT-00500";
    for (const id of ["1-A", "1-B"]) site.siebel.add(sampleTask(id), "01");
    const daemon = await site.start();
    await until(() => daemon.stdout.includes("SBL-DAT-00500"));
    site.siebel.beforeReply = async (operation) => {
      if (operation !== "QueryTaskByStatus" || site.siebel.faults.QueryTaskByStatus) return;
      site.siebel.beforeReply = undefined;
      await daemon.remove("1-A");
      await site.untilEmpty();
    };
    delete site.siebel.faults.QueryTaskByStatus;
    await site.untilStatus("1-B", "02");
    await site.untilEmpty();
    expect(site.submitted()).to.deep.equal(["1-B"]);
    expect(site.siebel.statusesOf("1-A")).to.deep.equal(["03"]);
  });

  it("yesterday's backup routes nothing that has been answered since", async () => {
    const site = await createLedgerSite({ router: { manual: true, limits: { inFlight: 5 } } });
    let daemon = await site.start();
    await daemon.post(ids(10).map((id) => sampleTask(id)));
    await allAt(site, ids(10), "01");
    await site.siebel.stop();
    await daemon.post(ids(10, "1-Q").map((id) => sampleTask(id)));
    await daemon.stop();
    await site.siebel.start();
    fs.copySync(site.spool, join(site.folder, "backup"));

    daemon = await site.start();
    const answered = [...ids(10), ...ids(9, "1-Q")];
    for (const id of answered) site.answer(id);
    await allAt(site, answered, "02");
    await until(() => site.submitted().length === 20);
    await daemon.stop();
    const written = answered.map((id) => site.siebel.statusesOf(id));

    fs.moveSync(join(site.folder, "backup"), site.spool, { overwrite: true });
    await site.start();
    site.answer("1-Q9");
    await site.untilEmpty();
    expect(site.submitted()).to.have.length(20);
    expect(answered.map((id) => site.siebel.statusesOf(id))).to.deep.equal(written);
    expect(site.siebel.statusOf("1-Q9")).to.equal("02");
  });

  it("10,000 tasks sit out an outage with a handful of probes, and then drain @volume", async () => {
    const site = await createLedgerSite({ config: { worker: { firstRetry: "5s" } } });
    site.siebel.databaseDown = true;
    const daemon = await site.start();
    const all = ids(10_000);
    await daemon.post(all.map((id) => sampleTask(id)));
    await until(() => site.siebel.calls.QueryTaskById >= 3);
    expect(site.files().filter((name) => name.endsWith(".evt")).length).to.be.above(9900);
    expect(Object.values(site.siebel.calls).reduce((sum, calls) => sum + calls)).to.be.below(20);
    site.siebel.databaseDown = false;
    await allAt(site, all, "02");
    expect(site.submitted()).to.have.length(10_000);
    expect(daemon.log.filter(({ level }) => level === "error")).to.deep.equal([]);
  });
});
