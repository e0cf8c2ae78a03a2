import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import fs from "fs-extra";
import { createLedgerSite, ids, inState, linesOf } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const json = (id) => JSON.stringify(sampleTask(id));
const request = (name) => fs.readFileSync(new URL(`../fixtures/requests/${name}.xml`, import.meta.url));
const LONG_AGO = new Date(Date.now() - 60_000);

function dropOld(site, name, content) {
  const path = join(site.folder, "dropping");
  fs.writeFileSync(path, content);
  fs.utimesSync(path, LONG_AGO, LONG_AGO);
  fs.moveSync(path, join(site.spool, name));
}

async function waitingTask(options) {
  const site = await createLedgerSite({ router: { manual: true }, ...options });
  const daemon = await site.start();
  await daemon.post(sampleTask("1-A", { Subject: "café {\n" }));
  return { site, daemon, path: await site.fileIn("1-A", "waiting") };
}

describe("dropped files", () => {
  it("become tasks, whatever their letter case and folder", async () => {
    const site = await createLedgerSite({ router: { manual: true }, config: { groups: [{ name: "sales" }] } });
    await site.start();
    fs.writeFileSync(join(site.spool, "default/request.EVT"), request("new-task"));
    fs.writeFileSync(join(site.spool, "sales/two tasks.evt"), `[${json("1-A")},${json("1-B")}]`);
    fs.writeFileSync(join(site.spool, "loose.evt"), json("1-C"));
    fs.outputFileSync(join(site.spool, "new-folder/x.evt"), json("1-D"));
    fs.writeFileSync(join(site.spool, "default/notes.txt"), json("1-NOT"));
    await until(() => site.submitted().length === 5);
    expect(await site.fileIn("1-A", "waiting")).to.include("sales");

    fs.writeFileSync(join(site.spool, "default/request.EVT"), request("remove-task"));
    for (const id of ["1-A", "1-B", "1-C", "1-D"]) site.answer(id);
    await until(() => site.files().join() === "default/notes.txt");
    expect(site.siebel.statusesOf("1-58DME")).to.deep.equal(["01", "03"]);
  });

  it("may be finished by a slow writer", async () => {
    const site = await createLedgerSite();
    await site.start();
    const path = join(site.spool, "default/slow.evt");
    fs.writeFileSync(path, request("new-task").subarray(0, 400));
    await setTimeout(5000);
    fs.appendFileSync(path, request("new-task").subarray(400));
    await site.untilStatus("1-58DME", "02");
    await site.untilEmpty();
  });

  it("go to .error and .failed untouched when unreadable, and stop nothing else", async () => {
    const site = await createLedgerSite({ config: { worker: { failUnreadableAfter: "1m" } } });
    const garbled = Buffer.from([0xff, 0x00, 0x13, 0x7b]);
    dropOld(site, "default/bad.evt", garbled);
    dropOld(site, "default/empty.evt", "");
    dropOld(site, "default/20260101T000000000-00aaaaaa_1-EMPTY.evt", "");
    dropOld(site, "default/partly.evt", `[${json("1-GOOD")}, {"MediaURL": "1-BAD"}]`);
    for (const id of ids(200)) fs.outputFileSync(join(site.spool, ".evtspool/tmp", id), "{");
    const daemon = await site.start();
    await until(() => site.files().filter((name) => name.endsWith(".failed")).length === 4);
    expect(fs.readFileSync(await site.fileIn("drop+bad", "failed"))).to.deep.equal(garbled);
    expect(daemon.log.map(({ cause }) => cause).join()).to.include("1-BAD");

    fs.writeFileSync(join(site.spool, "default/bad.evt"), json("1-SAME-NAME"));
    await daemon.post(sampleTask("1-EMPTY"));
    await until(() => site.submitted().length === 3 && site.files().length === 4);
    expect(site.submitted()).to.have.members(["1-GOOD", "1-SAME-NAME", "1-EMPTY"]);
    expect(fs.readdirSync(join(site.spool, ".evtspool/tmp"))).to.deep.equal([]);
  });

  it("are all found when thousands come at once @volume", async () => {
    const site = await createLedgerSite();
    await site.start();
    for (const id of ids(2000)) fs.writeFileSync(join(site.spool, `default/${id}.evt`), json(id));
    await until(() => ids(2000).every((id) => site.siebel.statusOf(id) === "02"));
    expect(site.submitted()).to.have.length(2000);
  });
});

describe("an administrator's changes under a running daemon", () => {
  it("a deleted file is withdrawn from the router, and Siebel is not told", async () => {
    const { site, daemon, path } = await waitingTask();
    fs.removeSync(path);
    await until(() => site.calls("cancel").length === 1);
    await until(() => daemon.log.some(({ task, message }) => task === "1-A" && message.includes("gone")));
    expect(site.siebel.statusesOf("1-A")).to.deep.equal(["01"]);
  });

  it("a file on hold is withdrawn, and gets a new ticket when it is released", async () => {
    const { site, path } = await waitingTask();
    fs.renameSync(path, inState(path, "hold"));
    await until(() => linesOf(inState(path, "hold")).at(-1).fact === "outcome");
    expect(site.calls("cancel")).to.have.length(1);
    fs.renameSync(inState(path, "hold"), `${inState(path, "hold")}.evt`);
    await until(() => site.submitted().length === 2);
    site.answer("1-A");
    await site.untilEmpty();
    expect(site.siebel.statusOf("1-A")).to.equal("02");
  });

  it("a file that is moved to a folder outside the config keeps its ticket and drains", async () => {
    const { site, path } = await waitingTask();
    fs.moveSync(path, join(site.spool, "elsewhere", basename(path)));
    site.answer("1-A");
    await site.untilEmpty();
    expect([site.submitted(), site.calls("cancel")]).to.deep.equal([["1-A"], []]);
    expect(site.siebel.statusOf("1-A")).to.equal("02");
  });

  it("a copy goes on hold, and routes nothing when it is released later", async () => {
    const { site, path } = await waitingTask();
    fs.copyFileSync(path, inState(path, "evt"));
    fs.copyFileSync(path, join(site.spool, "default/a copy.evt"));
    await until(() => site.files().filter((name) => name.endsWith("_copy+1-A.hold")).length === 2);
    site.answer("1-A");
    await until(() => site.siebel.statusOf("1-A") === "02" && site.files().length === 2);
    for (const name of site.files()) {
      fs.renameSync(join(site.spool, name), join(site.spool, inState(name, "evt")));
      const count = site.files().length;
      await until(() => site.files().length < count && site.files().every((each) => each.endsWith(".hold")));
    }
    expect(site.submitted()).to.deep.equal(["1-A"]);
    expect(site.siebel.statusesOf("1-A")).to.deep.equal(["01", "02"]);
  });

  const pretty = (path) => linesOf(path).map((line) => JSON.stringify(line, null, 2));
  const editors = {
    "pretty-printed": (path) => pretty(path).join("\n"),
    "saved by Notepad as UTF-16": (path) => Buffer.from(`\ufeff${pretty(path).join("\r\n")}`, "utf16le"),
    "torn in its last line": (path) => `${fs.readFileSync(path, "utf8")}{"at":"20`,
  };
  for (const [name, save] of Object.entries(editors)) {
    it(`a file that is ${name} goes on, as JSON Lines again`, async () => {
      const { site, path } = await waitingTask();
      const before = linesOf(path);
      fs.writeFileSync(path, save(path));
      site.answer("1-A", { type: "returned", reason: "RONA", agentId: "agent-1" });
      await until(() => site.submitted().length === 2);
      expect(linesOf(await site.fileIn("1-A", "waiting")).slice(0, before.length)).to.deep.equal(before);
    });
  }

  it("a file of a newer format is left untouched, in any state", async () => {
    const site = await createLedgerSite();
    const names = ["evt", "xevt", "waiting", "error"].map(
      (state, n) => `20260101T00000000${n}-00aaaaaa_1-N${n}.${state}`,
    );
    for (const name of names) dropOld(site, `default/${name}`, '{"format":2,"more":true}\nwho knows');
    await (await site.start()).post(sampleTask("1-A"));
    await until(() => site.siebel.statusOf("1-A") === "02" && site.files().length === 4);
    expect(site.files()).to.deep.equal(names.map((name) => `default/${name}`));
    for (const name of site.files()) expect(fs.statSync(join(site.spool, name)).mtimeMs).to.be.below(+LONG_AGO + 1000);
  });
});
