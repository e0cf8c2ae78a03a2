import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { evtspool } from "../support/daemon.js";
import { createLedgerSite, ids, linesOf } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const stepOf = (body) => `
  import { execFileSync } from "node:child_process";
  import fs from "node:fs";
  export default async (task, { signal }) => { ${body} };`;

const siteWith = (body, worker) =>
  createLedgerSite({
    config: { worker, groups: [{ name: "default", steps: ["./step.js"] }] },
    files: { "step.js": stepOf(body) },
  });

/** @type {Record<string, [string, RegExp, object?]>} */
const DEATHS = {
  exits: ["process.exit(0);", /^\.\/step\.js: the step's thread exited with code 0$/],
  "throws uncaught": [
    `setTimeout(() => { throw new TypeError("no " + task.Subject); }); await new Promise(() => {});`,
    /^\.\/step\.js: the step's thread threw an uncaught TypeError at file:\S+step\.js:4: no Private matter 1-T2$/,
  ],
  "leaves a rejection unhandled": [
    `Promise.reject(task.Subject); await new Promise(() => {});`,
    /^\.\/step\.js: the step's thread threw an uncaught \w+.*Private matter 1-T2/,
  ],
  "fills its heap": [
    "for (const kept = []; ; ) kept.push(Array(1e5).fill(0));",
    /^\.\/step\.js: the step's thread filled its heap/,
    { stepHeapMegabytes: 32 },
  ],
  spins: ["for (;;);", /^\.\/step\.js: the step's thread stopped answering$/, { stepTimeout: "2s" }],
};

describe("the step thread", () => {
  for (const [name, [trouble, cause, worker]] of Object.entries(DEATHS)) {
    it(`leaves in .crash only the task whose step ${name}, while the daemon goes on`, async () => {
      const site = await siteWith(`if (task.MediaURL === "1-T2") { ${trouble} }`, worker);
      const tasks = ids(name === "exits" ? 50 : 5);
      const daemon = await site.start();
      await daemon.post(tasks.map((id) => sampleTask(id, { Subject: `Private matter ${id}` })));
      await site.fileIn("1-T2", "crash");
      await until(() => site.files().length === 1 && site.files().length === 1);
      expect(tasks.filter((id) => site.siebel.statusOf(id) !== "02")).to.deep.equal(["1-T2"]);
      expect(site.submitted()).to.have.length(tasks.length - 1);
      const [event] = JSON.parse((await evtspool(["show", site.spool, "1-T2", "--json"])).stdout).events;
      expect(event.error).to.match(cause);
      expect(event.timeline.filter(({ fact }) => fact === "strike")).to.have.length(2);
      expect((await daemon.stop()).code).to.equal(0);
      expect(daemon.stdout + daemon.stderr).not.to.include("Private");
    });
  }

  it("passes on all that a suspect's step prints", async () => {
    const site = await siteWith(`
      const mark = new URL("exited", import.meta.url);
      if (!fs.existsSync(mark)) { fs.writeFileSync(mark, ""); process.exit(1); }
      for (const word of ["one", "two", "three"]) console.log(word);`);
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await site.untilStatus("1-A", "02");
    expect((await daemon.stop()).stdout.match(/^[a-z]+$/gm)).to.deep.equal(["one", "two", "three"]);
  });

  it("blames no suspect for what the one before it has left running", async () => {
    const site = await siteWith(`
      const mark = new URL("exited", import.meta.url);
      if (!fs.existsSync(mark)) {
        if (task.MediaURL === "1-B") { fs.writeFileSync(mark, ""); process.exit(1); }
        await new Promise(() => {});
      }
      if (task.MediaURL === "1-A") setInterval(() => globalThis.fuse && process.exit(2), 1);
      else await new Promise((resolve) => setTimeout(resolve, 50, (globalThis.fuse = true)));`);
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await site.untilStatus("1-A", "01");
    await daemon.post(sampleTask("1-B"));
    await site.untilEmpty();
    expect(site.submitted()).to.have.members(["1-A", "1-B"]);
  });

  it("is replaced when it dies between steps, and blames no task", async () => {
    const site = await siteWith(`if (task.MediaURL === "1-A") setImmediate(() => process.exit(3));`);
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await until(() => daemon.log.some(({ message }) => message.startsWith("While no step ran")));
    await daemon.post(sampleTask("1-B"));
    await site.untilEmpty();
    expect(site.submitted()).to.deep.equal(["1-A", "1-B"]);
    expect(daemon.stdout).not.to.include("may have caused crash");
  });

  it("runs changed code after a reload, and the old code if the new cannot be loaded", async () => {
    const site = await siteWith(`return { Value1: "first", helper() {} };`);
    const daemon = await site.start();
    const route = (id) => daemon.post(sampleTask(id)).then(() => site.untilStatus(id, "02"));
    async function reloadWith(body, answer) {
      fs.writeFileSync(join(site.folder, "step.js"), stepOf(body));
      daemon.child.kill("SIGHUP");
      await until(() => daemon.log.some(({ message }) => message.startsWith(answer)));
    }
    await route("1-A");
    await reloadWith(`return { Value1: "second" };`, "The config is reloaded");
    await route("1-B");
    await reloadWith("return {", "The config was not reloaded");
    await route("1-C");
    expect(site.calls("submit").map(({ value }) => value)).to.deep.equal(["first", "second", "second"]);
  });

  it("passes on the deadline as the signal, and an outage by its code", async () => {
    const body = `
      if (task.MediaURL === "1-B") throw Object.assign(new Error("no CRM"), { code: "UNAVAILABLE" });
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
      fs.writeFileSync(new URL("aborted", import.meta.url), "");`;
    const site = await siteWith(body, { stepTimeout: "500ms", firstRetry: "1m" });
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    expect(linesOf(await site.fileIn("1-A", "error")).at(-1).cause).to.include("deadline");
    await until(() => fs.existsSync(join(site.folder, "aborted")));
    await daemon.post(sampleTask("1-B"));
    await until(() => daemon.log.some(({ message }) => message.startsWith("./step.js is down")));
  });

  it("does not hold up the stop while it is blocked in a system call", async function () {
    if (process.platform === "win32") this.skip();
    const body = `execFileSync("mkfifo", [task.Value1]); fs.readFileSync(task.Value1);`;
    const site = await siteWith(body, { shutdownGrace: "100ms" });
    const daemon = await site.start();
    const pipe = join(site.folder, "pipe");
    await daemon.post(sampleTask("1-A", { Value1: pipe }));
    await until(() => fs.existsSync(pipe));
    await daemon.stop();
    expect(daemon.log.at(-1).message).to.equal("evtspool has stopped.");
    expect(linesOf(await site.fileIn("1-A", "evt")).map(({ fact }) => fact)).not.to.include("strike");
  });
});
