import { expect } from "chai";
import { createSite, evtspool } from "../support/daemon.js";
import { ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

describe("the comparison with Siebel, as an administrator sees it", () => {
  it("withdraws at a sync what Siebel has ended or deleted, and leaves its status alone", async () => {
    const site = await createSite();
    const daemon = await site.start();
    for (const id of ["ended", "deleted", "open"])
      await daemon.post(sampleTask(id)).then(() => site.fileIn(id, "waiting"));
    site.siebel.setStatus("ended", "03");
    site.siebel.delete("deleted");
    expect((await evtspool(["sync", site.spool])).stdout).to.include("contradict 2 tasks");
    await until(() => site.files().length === 1 && site.files().length === 1);
    await site.fileIn("open", "waiting");
    expect((await daemon.api("GET", "/api/queues")).at(-1).waiting).to.equal(1);
    expect(site.siebel.statusesOf("ended")).to.deep.equal(["01"]);
  });

  it("asks at a confirmed sync about the tasks beyond a page, which its dry run names", async () => {
    const site = await createSite();
    const daemon = await site.start();
    for (const id of ids(13)) await daemon.post(sampleTask(id)).then(() => site.fileIn(id, "waiting"));
    site.siebel.pageBy(10);
    site.siebel.setStatus("1-T12", "03");
    const { tasks, upTo } = await daemon.api("POST", "/api/sync", { dryRun: true });
    expect(tasks.map(({ key, change }) => `${change} ${key}`)).to.eql(["check 1-T10", "check 1-T11", "check 1-T12"]);
    await daemon.api("POST", "/api/sync", { upTo });
    await until(() => site.files().length === 12 && !site.files().some((name) => name.includes("1-T12")));
  });

  it("is a problem in status for as long as it fails", async () => {
    const site = await createSite({ config: { worker: { longestRetry: "200ms" } } });
    site.siebel.faults.QueryTaskByStatus = "ORA-03113";
    const daemon = await site.start();
    const troubles = async () => (await daemon.api("GET", "/api/status")).trouble;
    const trouble = await until(async () => (await troubles()).find(({ level }) => level === "problem"));
    expect(trouble.code).to.equal("snapshot-failed");
    expect(trouble.message).to.include("ORA-03113");
    site.siebel.faults.QueryTaskByStatus = undefined;
    await until(async () => (await troubles()).length === 0);
  });

  it("has check warn of a list of exactly 10", async () => {
    const site = await createSite();
    for (const id of ids(10)) site.siebel.add(sampleTask(id));
    const { stdout } = await evtspool(["check", site.spool, "--config", site.configFile]);
    expect(stdout).to.match(/WARNING +siebel .*exactly 10 tasks/);
  });
});
