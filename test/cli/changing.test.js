import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { propertySet } from "../kafka/samples.js";
import { inState } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { asTerminal, BILLING, createCommandSite, fingerprint } from "./support.js";

const BAD = { ...BILLING, Subject: "bad news" };

describe("the commands that change a spool", function () {
  this.timeout(180_000);

  it("hold, release, cancel and flush under a running daemon", async () => {
    const site = await createCommandSite();
    await site.start();
    expect(await site.submit([sampleTask("1-A"), sampleTask("1-B"), sampleTask("1-C", BAD)])).to.include({ stored: 3 });
    await Promise.all([site.fileIn("1-A", "waiting"), site.fileIn("1-B", "waiting"), site.fileIn("1-C", "error")]);

    await site.json(0, "hold", "1-A");
    const held = await site.fileIn("1-A", "hold");
    await until(() => site.calls("cancel").length === 1);
    const { counts } = await site.json(3, "release", "-", { input: `${held}\r\n1-B\r\n1-NONE\r\n` });
    expect(counts).to.eql({ changed: 1, unchanged: 1, refused: 0, missing: 1 });
    await until(() => site.submitted().filter((id) => id === "1-A").length === 2);

    await site.json(0, "cancel", "1-B");
    await site.untilStatus("1-B", "03");
    site.mend();
    expect(await site.json(0, "flush")).to.include({ events: 1, running: true });
    await site.fileIn("1-C", "waiting");
  });

  it("work on a stopped spool, and the next start carries them out", async () => {
    const site = await createCommandSite();
    await site.submit([sampleTask("1-A", BILLING), sampleTask("1-B"), sampleTask("1-C")]);
    const first = await site.fileIn("1-A", "evt");
    expect(first).to.include("billing");
    fs.renameSync(first, inState(first, "crash"));
    expect((await site.json(0, "requeue", "--state", "crash")).counts.changed).to.equal(1);
    await site.json(0, "cancel", "1-B");
    await site.json(0, "hold", "1-C");

    await site.start();
    await Promise.all([site.fileIn("1-A", "waiting"), site.untilStatus("1-B", "03"), site.fileIn("1-C", "hold")]);
    expect(site.submitted()).to.eql(["1-A"]);
  });

  it("change nothing in a dry run", async () => {
    const site = await createCommandSite();
    await site.submit(sampleTask("1-A"));
    site.siebel.add(sampleTask("1-NEW"));
    const before = fingerprint(site.spool);
    for (const [said, ...args] of [
      ["1 event would be put on hold", "hold", "--all"],
      ["2 events would be canceled", "cancel", "1-A", "1-B"],
      ["would be paused", "pause"],
      ["would be cleared", "resume", "--destination", "siebel"],
      ["1 task would be stored", "submit", "-f", "MediaURL=1-B", "--group", "default"],
      ["1 would be added", "sync", "--config", site.configFile],
    ]) {
      expect((await site.run(...args, "--dry-run")).stdout).to.include(said);
    }
    expect(fingerprint(site.spool)).to.eql(before);
  });

  it("count in a dry run of sync just what a sync then adds", async () => {
    const site = await createCommandSite();
    await site.submit([sampleTask("1-A"), sampleTask("1-B")]);
    for (const [id, status] of Object.entries({ "1-A": "00", "1-B": "01" })) {
      const file = await site.fileIn(id, "evt");
      fs.renameSync(file, inState(file, "failed"));
      site.siebel.add(sampleTask(id), status);
    }
    site.siebel.add({ MediaURL: "1-NOCHANNEL" });
    const preview = await site.json(3, "sync", "--config", site.configFile, "--dry-run");
    expect(preview).to.include({ found: 3, added: 1 });
    expect(await site.json(3, "sync", "--config", site.configFile)).to.eql(preview);
  });

  it("ask before a bulk cancel", async () => {
    const site = await createCommandSite();
    await site.submit([sampleTask("1-A"), sampleTask("1-B"), sampleTask("1-C", BILLING)]);
    const before = fingerprint(site.spool);
    const cancel = (options) => site.run("cancel", "--group", "default", options);
    const env = asTerminal("stdin");
    expect(await cancel({ input: "y\n" }))
      .to.include({ code: 1 })
      .and.property("stderr")
      .includes("--yes");
    expect(await cancel({ env, input: "n\n" }))
      .to.include({ code: 1 })
      .and.property("stderr")
      .includes("Cancel 2 tasks?");
    expect(await cancel({ env, input: "" })).to.include({ code: 1 });
    expect(fingerprint(site.spool)).to.eql(before);
    expect((await cancel({ env, input: "y\n" })).stdout).to.include("2 events being canceled");
    expect((await site.json(0, "cancel", "--all", "--yes")).counts).to.include({ changed: 1, unchanged: 2 });
  });

  it("never take a missing or empty selection for everything", async () => {
    const site = await createCommandSite();
    await site.submit(sampleTask("1-A"));
    expect(await site.run("hold")).to.include({ code: 2 });
    expect(await site.run("hold", "1-A", "--all")).to.include({ code: 2 });
    expect(await site.run("hold", "--sender", "")).to.include({ code: 1 });
    expect(await site.run("hold", "-")).to.include({ code: 3 });
    await site.fileIn("1-A", "evt");
  });

  it("keep a pause across a restart, and refuse a misspelt name", async () => {
    const site = await createCommandSite();
    const first = await site.start();
    expect((await site.run("pause", "--group", "biling")).stderr).to.include("billing");
    await site.json(0, "pause", "--group", "billing");
    await first.stop();
    await (await site.start()).post([sampleTask("1-A", BILLING), sampleTask("1-B")]);
    await site.fileIn("1-B", "waiting");
    expect((await site.run("show", "1-A")).stdout).to.include(`evtspool resume ${site.spool} --group billing`);
    expect(site.submitted()).to.eql(["1-B"]);
    await site.json(0, "resume", "--group", "billing");
    await site.fileIn("1-A", "waiting");
  });

  for (const state of ["running", "stopped"]) {
    it(`allow logins again when siebel is resumed, with the daemon ${state}`, async () => {
      const login = { username: "EAIUSER", password: "right" };
      const site = await createCommandSite({ siebel: login, config: { siebel: login } });
      site.siebel.setPassword("other");
      if (state === "running") {
        await (await site.start()).post(sampleTask("1-A"));
        await until(async () =>
          (await site.run("status")).stdout.includes(`resume ${site.spool} --destination siebel`),
        );
        expect((await site.json(3, "status")).trouble[0]).to.include({ code: "login-refused" });
      } else {
        await site.submit(sampleTask("1-A"));
        for (let tries = 0; tries < 4; tries++) await site.run("sync", "--config", site.configFile);
        expect(site.siebel.failedLogins).to.equal(3);
      }
      site.siebel.setPassword("right");
      await site.json(0, "resume", "--destination", "siebel");
      if (state === "stopped") await site.start();
      await site.untilStatus("1-A", "01");
    });
  }

  it("sync adds what the spool lacks, once, and names what it cannot take", async () => {
    const site = await createCommandSite();
    site.siebel.add(sampleTask("1-A", BILLING), "01");
    expect((await site.run("sync")).stderr).to.include("--config");
    expect(await site.json(0, "sync", "--config", site.configFile)).to.include({ found: 1, added: 1 });
    await site.start();
    expect(await site.fileIn("1-A", "waiting")).to.include("billing");
    site.siebel.add(sampleTask("1-B"));
    site.siebel.add(sampleTask("1-ODD", { MCA_RouteTimeStamp: "soon" }));
    const preview = await site.json(3, "sync", "--dry-run");
    expect(preview).to.include({ found: 3, added: 1 });
    expect(preview.problems.join()).to.include("1-ODD");
    expect(await site.json(3, "sync")).to.eql(preview);
  });

  it("submit takes fields or a SOAP file, all or none, and guesses no group", async () => {
    const site = await createCommandSite();
    const input = JSON.stringify([sampleTask("1-A"), { MediaURL: "1-B" }]);
    expect((await site.run("submit", "-", { input })).stderr).to.include("task 2 (1-B): ChannelType");
    expect((await site.run("submit", "-f", "MediaURL=1-A")).stderr).to.include("--config FILE, or --group");
    expect(site.files()).to.eql([]);
    const fields = ["-f", "MediaURL=00123", "-f", "subject=a=b", "--group", "default"];
    expect(await site.json(0, "submit", ...fields)).to.include({ stored: 1 });
    expect(await site.json(0, "submit", ...fields)).to.include({ stored: 0, repeats: 1 });
    expect((await site.json(0, "show", "00123")).events[0].subject).to.equal("a=b");
    const soap = join(import.meta.dirname, "../fixtures/requests/new-task.xml");
    expect(await site.json(0, "submit", soap, "--config", site.configFile)).to.include({ stored: 1 });
  });

  it("leave only files of the spool's owner when root runs them", async function () {
    if (process.getuid?.() !== 0) this.skip();
    const site = await createCommandSite();
    const owner = 54_321;
    fs.chmodSync(site.folder, 0o755);
    fs.chmodSync(site.configFile, 0o600);
    fs.chmodSync(site.spool, 0o775);
    expect((await site.run("pause")).stderr).to.include("as the daemon's user");
    fs.chownSync(site.spool, owner, owner);
    site.siebel.add(sampleTask("1-S"));
    await site.submit(sampleTask("1-A", BILLING));
    for (const args of [["pause"], ["cancel", "1-B"], ["sync", "--config", site.configFile]])
      await site.json(0, ...args);
    await site.json(0, "send-event", { input: propertySet() });
    expect(site.files()).to.have.length(4);
    for (const name of fs.readdirSync(site.spool, { recursive: true })) {
      expect(fs.statSync(join(site.spool, name)), name).to.include({ uid: owner, gid: owner });
    }
  });
});
