import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import fs from "fs-extra";
import { createLedgerSite, ids, inState, linesOf } from "../support/ledger-site.js";
import { seeded } from "../support/random.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

/** A site with two steps: one notes its runs, and the other does `trouble` while the file "trouble" exists. */
async function troubledSite(trouble, { worker, router } = {}) {
  const prelude = `import fs from "node:fs"; const here = (name) => new URL(name, import.meta.url);`;
  const site = await createLedgerSite({
    router,
    config: { worker, groups: [{ name: "default", steps: ["./first.js", "./second.js"] }] },
    files: {
      trouble: "",
      "first.js": `${prelude} export default async (task) => fs.appendFileSync(here("runs"), task.MediaURL + " ");`,
      "second.js": `${prelude} export default async (task) => { if (fs.existsSync(here("trouble"))) { ${trouble} } };`,
    },
  });
  site.mend = () => fs.removeSync(join(site.folder, "trouble"));
  site.firstStepRuns = () => fs.readFileSync(join(site.folder, "runs"), "utf8").trim().split(" ");
  return site;
}

const messages = (run, level) => run.log.filter((line) => line.level === level).map(({ message }) => message);

describe("failures", () => {
  it("blames one task among 50 for two crashes, and runs it again when it is renamed", async () => {
    const site = await troubledSite(`if (task.MediaURL === "1-T20") process.kill(process.pid, "SIGKILL");`);
    await site.siebel.stop();
    const first = await site.start();
    await first.post(ids(50).map((id) => sampleTask(id)));
    await first.stop();
    await site.siebel.start();
    await site.spawn().exited;

    const second = await site.spawn().exited;
    const warning = /^Event default\/\S+_1-T20\.retry\.evt may have caused crash, requeuing event for one retry\.$/;
    expect(messages(second, "warn").filter((message) => warning.test(message))).to.have.length(1);
    const third = await site.start();
    await until(() => site.files().length === 1 && site.files().length === 1);
    const crashed = await site.fileIn("1-T20", "crash");
    expect(messages(third, "error")).to.deep.equal([
      `Event ${site.files()[0]} may have caused crash, change .crash extension to .evt to requeue on restart.`,
    ]);
    expect(ids(50).filter((id) => site.siebel.statusOf(id) !== "02")).to.deep.equal(["1-T20"]);

    site.mend();
    fs.renameSync(crashed, inState(crashed, "evt"));
    // Below the rescan's 30 s: the watcher must have seen it.
    await until(() => site.siebel.statusOf("1-T20") === "02", "the requeued task", 15_000);
    expect(site.submitted()).to.have.members(ids(50));
  });

  it("runs only the cancel and the 03 for a RemoveTask on .crash", async () => {
    const site = await troubledSite(`process.exit(7);`);
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await site.fileIn("1-A", "crash");
    await daemon.remove("1-A");
    await site.untilEmpty();
    expect(site.siebel.statusOf("1-A")).to.equal("03");
    expect(site.submitted()).to.deep.equal([]);
  });

  it("heals .error unattended, without running finished steps again or logging the subject", async () => {
    const site = await troubledSite(`throw new Error("no account for " + task.Subject);`);
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A", { Subject: "My private matter" }));
    await site.fileIn("1-A", "error");
    const logged = await until(() => daemon.log.find(({ level }) => level === "error"));
    expect(logged).to.include({ task: "1-A", cause: "no account for [subject]" });
    expect(logged.message).to.match(
      /^Error invoking method \.\/second\.js on event \S+_1-A\.error\. Event will be reprocessed within 1 seconds\.$/,
    );
    site.mend();
    await site.untilEmpty();
    expect(site.firstStepRuns()).to.deep.equal(["1-A"]);
    expect(site.siebel.statusesOf("1-A")).to.deep.equal(["01", "02"]);
    expect(daemon.stdout).not.to.include("private");
  });

  it("gives .error to a step that passes its deadline", async () => {
    const site = await troubledSite(`await new Promise(() => {});`, {
      worker: { stepTimeout: "1s", firstRetry: "1m" },
    });
    await (await site.start()).post(sampleTask("1-A"));
    expect(linesOf(await site.fileIn("1-A", "error")).at(-1).cause).to.include("deadline");
  });

  it("pauses for a stopped Siebel, and heals without running finished steps again", async () => {
    const site = await troubledSite("", { router: { manual: true }, worker: { firstRetry: "1s" } });
    await (await site.start()).post(sampleTask("1-A"));
    await site.fileIn("1-A", "waiting");
    await site.siebel.stop();
    site.answer("1-A");
    await site.fileIn("1-A", "paused");
    await site.siebel.start();
    await site.untilEmpty();
    expect(site.siebel.statusesOf("1-A")).to.deep.equal(["01", "02"]);
    expect([site.firstStepRuns(), site.submitted()]).to.deep.equal([["1-A"], ["1-A"]]);
  });

  it("sets 01 while the router is down, and routes when it is back", async () => {
    const site = await createLedgerSite();
    site.setRouterDown(true);
    const daemon = await site.start();
    for (const id of ids(10)) await daemon.post(sampleTask(id)).then(() => site.untilStatus(id, "01"));
    expect(messages(daemon, "error")).to.deep.equal([]);
    site.setRouterDown(false);
    await site.untilEmpty();
    expect(site.submitted()).to.have.members(ids(10));
  });

  for (const signal of ["SIGTERM", "SIGINT"]) {
    it(`leaves no strike when ${signal} outlasts the grace time`, async () => {
      const site = await troubledSite(`await new Promise(() => {});`, { worker: { shutdownGrace: "100ms" } });
      const daemon = await site.start();
      await daemon.post(sampleTask("1-A"));
      await site.fileIn("1-A", "xevt");
      expect((await daemon.kill(signal)).code).to.equal(0);
      expect(linesOf(await site.fileIn("1-A", "evt")).map(({ fact }) => fact)).not.to.include.members(["strike"]);
      site.mend();
      const again = await site.start();
      await site.untilEmpty();
      expect(again.stdout).not.to.include("crash");
    });
  }

  it("loses no acknowledged task and routes none twice under kill -9 @volume", async function () {
    this.timeout(180_000);
    const random = seeded(2);
    const site = await createLedgerSite();
    // The snapshot would bring back a lost task, and hide the loss.
    site.siebel.faults.QueryTaskByStatus = "SBL-DAT-00500";
    const acknowledged = [];
    let sent = 0;
    for (let round = 0; round < 8; round++) {
      const daemon = await site.start();
      const send = async () => {
        for (let id; sent < 400 * (round + 1); acknowledged.push(id))
          await daemon.post(sampleTask((id = `1-K${sent++}`)));
      };
      const senders = Promise.allSettled(Array.from({ length: 16 }, send));
      await until(() => acknowledged.length > round * 10);
      await setTimeout(random() * 400);
      await daemon.kill();
      await senders;
    }
    await site.start();
    await until(() => {
      const crashed = site.files().filter((name) => name.endsWith(".crash"));
      for (const name of crashed) fs.renameSync(join(site.spool, name), join(site.spool, inState(name, "evt")));
      return site.files().length === 0 && site.files().length === 0;
    });
    expect(acknowledged.filter((id) => site.siebel.statusOf(id) !== "02")).to.deep.equal([]);
    expect(new Set(site.submitted()).size).to.equal(site.submitted().length);
  });
});
