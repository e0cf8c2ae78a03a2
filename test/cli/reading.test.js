import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { Hono } from "hono";
import { commandsOf, openCommandPort } from "../../src/api/command-port.ts";
import { quietContext } from "../../src/base/context.ts";
import { VERSION } from "../../src/base/package.ts";
import { callDaemon } from "../../src/cli/shared/remote.ts";
import { statusLines } from "../../src/cli/status.ts";
import { afterTest, scratchFolder } from "../support/cleanup.js";
import { evtspool, projectRoot } from "../support/daemon.js";
import { ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { asTerminal, BILLING, createCommandSite, fingerprint } from "./support.js";

const keysOf = ({ events }) => events.map(({ key }) => key);

/** 1-DONE is in the history, 1-WAIT waits, and 1-BAD is in .error. */
async function busySite() {
  const site = await createCommandSite();
  const daemon = await site.start();
  await daemon.post(sampleTask("1-DONE", { Sender: "Anna <anna@example.org>" }));
  site.answer("1-DONE");
  await site.untilStatus("1-DONE", "02");
  await site.untilEmpty();
  await daemon.post(sampleTask("1-WAIT"));
  await daemon.post(sampleTask("1-BAD", { ...BILLING, Subject: "bad news", Sender: "anna@example.org" }));
  await Promise.all([site.fileIn("1-WAIT", "waiting"), site.fileIn("1-BAD", "error")]);
  // The daemon's own last write, which must not pass for a command's.
  await until(() => fs.existsSync(join(site.spool, ".evtspool/trouble.json")));
  return { site, daemon };
}

describe("status, list and show", function () {
  this.timeout(180_000);

  for (const state of ["running", "stopped"]) {
    it(`say where a customer's mail is and why, with the daemon ${state}, and change nothing`, async () => {
      const { site, daemon } = await busySite();
      if (state === "stopped") await daemon.stop();
      const before = fingerprint(site.spool);

      const status = await site.run("status");
      expect(status.code).to.equal(3);
      expect(status.stdout).to.include(`Daemon   ${state}`).and.include("1-BAD: the lookup failed");
      expect(status.stdout).to.include(`\nVersion  ${VERSION}\n`);
      expect(status.stdout).to.include(`evtspool flush ${site.spool}`);
      expect(status.stdout).to.match(/^billing +- +- +- +1 +- +- +- +- +1 /m);

      const shown = await site.run("show", "anna@example.org");
      expect(shown.stdout).to.match(/^1-BAD is \.error[^]+Last error +the lookup failed\n +Next try +\d{4}-/);
      expect(shown.stdout).to.match(/^1-DONE is done.+routed to agent-1[^]+Set to 02/m);

      expect(keysOf(await site.json(0, "list"))).to.eql(["1-WAIT", "1-BAD"]);
      const listed = await site.run("list", "--sender", "ANNA@");
      expect(listed.stdout).to.match(/^1-BAD .+the lookup failed\n1-DONE .+routed to agent-1\.\n$/m);
      expect(await site.run("show", "1-NONE")).to.include({ code: 3, stdout: "" });
      expect(fingerprint(site.spool)).to.eql(before);
    });
  }

  it("keep a customer's escape sequences off the terminal, and intact in JSON", async () => {
    const site = await createCommandSite();
    const Subject = "a\x1b[2Jb\x9b31m\r\nc\u202e";
    await site.submit(sampleTask("1-\u202eA", { Subject, Sender: "\x1b]0;x\x07@example.org", Value1: Subject }));
    const runs = [["list"], ["show", "1-\u202eA"], ["hold", "--all"], ["status"], ["list", "--json"]];
    for (const args of runs) {
      const { stdout } = await site.run(...args);
      expect(stdout).to.include("1-\\u202eA");
      expect(stdout.replaceAll("\n", "")).not.to.match(/[\p{Cc}\u202e]/u);
      if (args.includes("--json")) expect(JSON.parse(stdout).events[0].subject).to.equal(Subject);
    }
  });

  it("cut a list short only on a terminal, and say so", async () => {
    const site = await createCommandSite();
    await site.submit(ids(120).map((id) => sampleTask(id)));
    expect((await site.run("list", "--ids")).stdout.match(/\n/g)).to.have.length(120);
    const cut = await site.run("list", "--ids", { env: asTerminal("stdout") });
    expect(cut.stdout.match(/\n/g)).to.have.length(100);
    expect(cut.stderr).to.include("--limit all");
  });

  it("tell a killed daemon from one that hangs, and read the files in both cases", async function () {
    if (process.platform === "win32") this.skip();
    const site = await createCommandSite();
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await site.fileIn("1-A", "waiting");
    daemon.child.kill("SIGSTOP");
    const silent = await site.json(3, "status");
    expect(silent).to.deep.include({ daemon: { state: "silent" }, total: 1 });
    expect(statusLines(silent, "spool")).to.include(`Version  unknown; this command is ${VERSION}`);
    expect((await site.run("hold", "1-A")).stderr).to.include("nothing was changed");
    await daemon.kill();
    expect(await site.json(0, "status")).to.deep.include({ daemon: { state: "stopped" }, version: VERSION, total: 1 });
    await site.json(3, "status", "--need-daemon");
  });

  it("take a copy of a running spool for a stopped one", async () => {
    const { site } = await busySite();
    const copy = join(site.folder, "copy");
    fs.copySync(site.spool, copy);
    expect(await evtspool(["hold", copy, "1-WAIT"])).to.include({ code: 0 });
    expect(site.files().join()).to.include("1-WAIT.waiting");
  });

  it("refuse a folder that is no spool, and make none", async () => {
    const { folder } = await createCommandSite();
    const before = fingerprint(folder);
    expect(await evtspool(["pause", folder]))
      .to.include({ code: 1 })
      .and.property("stderr")
      .includes("not a spool");
    expect((await evtspool(["status", join(folder, "typo")])).stderr).to.include("no such folder");
    expect(fingerprint(folder)).to.eql(before);
  });

  for (const [told, version] of [
    ["0.0.9", "0.0.9"],
    [undefined, "0.1.0"],
  ]) {
    it(`show the version of a daemon that was not restarted, if it tells ${told ?? "none"}`, async () => {
      const site = await createCommandSite();
      const older = join(site.folder, "older.cjs");
      const manifest = JSON.stringify(join(projectRoot, "package.json"));
      fs.writeFileSync(older, `require(${manifest}).version = ${JSON.stringify(told)};`);
      await site.start([], { env: { NODE_OPTIONS: `--require "${older}"` } });
      const [status, { stdout }] = await Promise.all([site.json(0, "status"), site.run("status")]);
      expect(status).to.include({ version });
      expect(stdout).to.include(
        `Version  ${version} is running, but this command is ${VERSION}. After an upgrade, restart the daemon.`,
      );
    });
  }

  it("say that a daemon which lacks a command must be restarted", async () => {
    const root = scratchFolder();
    fs.ensureDirSync(join(root, ".evtspool/tmp"));
    const port = await openCommandPort(commandsOf(new Hono()), { root, token: "any" }, quietContext());
    afterTest(() => port.close());
    const refusal = await (await callDaemon(root)).audit({}).catch(({ message }) => message);
    expect(refusal).to.equal("The daemon does not know this command. After an upgrade, restart the daemon.");
  });

  it("show Kafka's health, and its lag by topic", async () => {
    const status = await (await createCommandSite()).json(0, "status");
    const lag = [1200, 34].map((messages, partition) => ({ topic: "ContactEvent", partition, messages }));
    const text = statusLines({ ...status, kafka: { brokers: "down", cause: "refused", lag } }, "spool").join("\n");
    expect(text)
      .to.include("Kafka's brokers are down: refused")
      .and.match(/^ContactEvent +2 +1,234 +1,200$/m);
  });
});
