import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import fs from "fs-extra";
import { readCustomer } from "../../src/erasure/customer.ts";
import { writeEnvelope } from "../../src/soap/envelope.ts";
import { writeTaskRecords } from "../../src/soap/task-records.ts";
import { asTerminal, BILLING, createCommandSite, fingerprint } from "../cli/support.js";
import { createSite } from "../support/daemon.js";
import { ADDRESS, THEIRS, tracesIn } from "../support/erasure.js";
import { inState } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const theirs = (id, more) => sampleTask(id, { ...THEIRS, ...more });
const STEP = `export default async (task) => {
  if (task.Value2 === "fails") throw new Error("no account for " + task.Sender + " about " + task.Subject);
  return task.Sender.startsWith("form@") ? { Sender: task.Value2 } : { Value3: "gold " + task.TypeSpecific1 };
};`;

async function startSite() {
  const site = await createCommandSite({ files: { "look-up.js": STEP } });
  site.daemon = await site.start();
  // Or the start's snapshot could take a task before its NewTask does.
  await until(() => site.daemon.log.some(({ message }) => message.startsWith("Siebel has ")));
  site.open = async (task, state = "waiting") => {
    site.siebel.add(task);
    await site.daemon.post(task);
    return site.fileIn(task.MediaURL, state);
  };
  site.finish = async (task) => {
    const path = await site.open(task);
    site.answer(task.MediaURL);
    await until(() => !site.files().some((name) => name.includes(path.match(/\d{8}T\d{9}-\w{8}/)[0])));
    await site.untilStatus(task.MediaURL, "02");
  };
  site.fields = async (id) => (await site.daemon.api("GET", `/api/event?id=${id}`)).events[0].fields;
  return site;
}

describe("erase", () => {
  it("shows what it would touch, asks, and takes one mailbox out of open and finished tasks", async () => {
    const site = await startSite();
    const others = ["zoequartz@example.org", "quartz+shop@example.org", "quartz@example.org.example.net"].map(
      (Sender, n) => sampleTask(`1-OTHER${n}`, { Sender }),
    );
    await Promise.all([
      site.finish(theirs("1-DONE", BILLING)),
      site.finish(theirs("1-FORM", { ...BILLING, Sender: "form@example.com", Value2: ADDRESS })),
      site.finish(sampleTask("1-NAMES", { Subject: `Fwd from ${ADDRESS}, urgent` })),
      ...others.map(site.finish),
      site.open(theirs("1-WAITS")),
      site.open(theirs("1-FAILS", { ...BILLING, Value2: "fails" }), "error"),
      site.open(theirs("1-HELD")).then((path) => fs.renameSync(path, inState(path, "hold"))),
      site
        .open(theirs("1-TAKEN"))
        .then(() => site.answer("1-TAKEN", { type: "routed", agentId: "agent-1", open: true })),
    ]);
    await site.untilStatus("1-TAKEN", "02");
    await site.fileIn("1-TAKEN", "waiting");
    const erase = (...args) => site.run("erase", "--sender", ADDRESS, ...args);
    const before = tracesIn(site.spool).map((name) => name.replace(/\..*$/, ""));

    const dry = await site.json(3, "erase", "--sender", ADDRESS, "--dry-run");
    expect(dry.counts).to.eql({ canceled: 3, files: 3, records: 3, left: 1 });
    const [unasked, declined] = [await erase(), await erase({ env: asTerminal("stdin"), input: "n\n" })];
    expect([unasked.code, unasked.stderr]).to.match(/^1,[^]*1-WAITS +canceled[^]*Add --yes/);
    expect([declined.code, tracesIn(site.spool).map((name) => name.replace(/\..*$/, ""))]).to.eql([1, before]);

    const run = await erase("--reason", `request of ${ADDRESS}`, { env: asTerminal("stdin"), input: "y\n" });
    expect([run.code, run.stdout]).to.match(
      /^3,[^]*3 open tasks canceled[^]*NOT erased:\n +task +1-TAKEN +agent-1 has it/,
    );
    for (const id of ["1-WAITS", "1-FAILS", "1-HELD"]) await site.untilStatus(id, "03");
    expect(await site.fields("1-TAKEN")).to.include(THEIRS);
    site.answer("1-TAKEN", { type: "closed" });
    await site.untilEmpty();
    expect(
      (await site.daemon.api("POST", "/api/erase", { sender: `Zoe <${ADDRESS.toUpperCase()}>` })).counts,
    ).to.include({ records: 1, left: 0 });

    for (const task of others) expect(await site.fields(task.MediaURL)).to.eql(task);
    expect(await site.fields("1-NAMES")).to.eql(sampleTask("1-NAMES", { Subject: "Fwd from [erased], urgent" }));
    expect(await site.fields("1-DONE")).to.eql(sampleTask("1-DONE", { ...BILLING, Sender: "", Subject: "" }));
    for (const { Sender } of others) await site.daemon.api("POST", "/api/erase", { sender: Sender });
    expect(tracesIn(site.spool)).to.eql([]);
    const { records } = await site.daemon.api("GET", "/api/audit?action=erase&task=1-WAITS");
    expect(records.map(({ reason }) => reason)).to.eql(["request of [address]"]);

    // Ids and statuses stay: Siebel is asked about a repeat, which is not routed.
    await site.daemon.stop();
    site.daemon = await site.start();
    await site.daemon.post(sampleTask("1-DONE"));
    await site.untilEmpty();
    expect(site.submitted().filter((id) => id === "1-DONE")).to.have.length(1);
  });

  it("takes them out of dropped and damaged files with no daemon running, and loses nobody else's task", async () => {
    const site = await startSite();
    const [damaged, waiting] = [await site.open(theirs("1-DAMAGED")), await site.open(theirs("1-WAITS"))];
    await site.daemon.stop();
    const soap = (tasks) => writeEnvelope(writeTaskRecords("NewTask", tasks));
    const files = {
      [damaged]: fs.readFileSync(damaged, "utf8").replace('"format":1,', '"format":1'),
      [`${waiting}~`]: fs.readFileSync(waiting),
      [`${ADDRESS}.evt`]: JSON.stringify(theirs("1-ALONE")),
      "default/json.evt": JSON.stringify(
        [theirs("1-J1"), sampleTask("1-KEEP1"), theirs("1-J2"), theirs("1-J3")],
        null,
        2,
      ),
      "default/utf-16.evt": Buffer.from(
        `\ufeff${soap([theirs("1-X1"), sampleTask("1-KEEP2", { Subject: "Grüße" })])}`,
        "utf16le",
      ),
      "default/cut-short.evt": soap([sampleTask("1-KEEP3"), theirs("1-X2")]).replace(/<\/Value1>.*/s, ""),
      "notes.txt": `Call ${ADDRESS}.`,
    };
    for (const [name, content] of Object.entries(files)) {
      const path = name.startsWith("/") ? name : join(site.spool, name);
      fs.writeFileSync(path, content);
      fs.utimesSync(path, 1e9, 1e9);
    }
    const dropped = ["1-ALONE", "1-J1", "1-J2", "1-J3", "1-X1", "1-X2"];
    for (const id of dropped) site.siebel.add(theirs(id));
    const untouched = fingerprint(site.spool);
    const dry = await site.json(3, "erase", "--sender", ADDRESS, "--dry-run");
    expect(fingerprint(site.spool)).to.eql(untouched);
    const { counts, left } = await site.json(3, "erase", "--sender", ADDRESS, "--yes");
    expect([counts, dry.counts]).to.eql(Array(2).fill({ canceled: 8, files: 7, records: 0, left: 1 }));
    expect([left[0].name, tracesIn(site.spool)]).to.eql(["notes.txt", ["notes.txt"]]);
    expect(fs.readFileSync(join(site.spool, "default/cut-short.evt"), "utf8")).to.include("1-KEEP3");

    site.daemon = await site.start();
    for (const id of [...dropped, "1-DAMAGED", "1-WAITS"]) await site.untilStatus(id, "03");
    for (const id of ["1-KEEP1", "1-KEEP2"]) await site.fileIn(id, "waiting");
    expect((await site.fields("1-KEEP2")).Subject).to.equal("Grüße");
    expect([site.submitted().filter((id) => dropped.includes(id)), tracesIn(site.spool)]).to.eql([[], ["notes.txt"]]);
  });

  it("does not call a task canceled that the router then says an agent has", async () => {
    const router = `export default (host) => ({
      submit: async ({ id }) => id,
      async cancel({ id }) {
        setTimeout(() => host.report(id, { type: "routed", agentId: "agent-1", open: true }), 500);
        return "too-late";
      },
    });`;
    const site = await createSite({
      config: { router: { type: "module", module: "./late.js" } },
      files: { "late.js": router },
    });
    const daemon = await site.start();
    await daemon.post(theirs("1-A"));
    await site.fileIn("1-A", "waiting");
    const { counts, left } = await daemon.api("POST", "/api/erase", { sender: ADDRESS });
    expect([counts.canceled, left.map(({ note }) => note)]).to.match(/^0,agent-1 has it/);
  });

  it("only names a file that is not a request, and one that it cannot search", async () => {
    const site = await startSite();
    await site.daemon.stop();
    const elsewhere = join(site.spool, "..", "elsewhere");
    fs.outputJsonSync(join(elsewhere, "old.evt"), theirs("1-OLD"));
    fs.symlinkSync(elsewhere, join(site.spool, ".archive"));
    const files = {
      "vip.json": JSON.stringify({ vip: [{ Sender: ADDRESS }], note: "our own" }),
      ".evtspool/history/2020-01-01.jsonl.bak": JSON.stringify(theirs("1-COPY")),
      "history.jsonl.gz": gzipSync(ADDRESS),
      "wide.evt": JSON.stringify(Object.fromEntries(Array.from({ length: 900_000 }, (_, n) => [n, "x"]))),
    };
    for (const [name, content] of Object.entries(files)) fs.outputFileSync(join(site.spool, name), content);
    const { counts, left } = await site.json(3, "erase", "--sender", ADDRESS, "--yes");
    expect(left.map(({ name }) => name)).to.have.members([".archive/old.evt", ...Object.keys(files).slice(0, 3)]);
    expect([counts.files, fs.readFileSync(join(site.spool, "vip.json"), "utf8")]).to.eql([0, files["vip.json"]]);
    expect(fs.readJsonSync(join(elsewhere, "old.evt"))).to.eql(theirs("1-OLD"));
  });

  it("takes their name out of dropped files' names and of lists of recipients", async () => {
    const site = await startSite();
    const Destination = `support@example.com, "Quartz, Zoe" <${ADDRESS}>, sales@example.com`;
    site.siebel.add(theirs("1-DROPPED"));
    fs.writeJsonSync(join(site.spool, "Zoe Quartz - a clock.evt"), theirs("1-DROPPED"));
    await site.fileIn("1-DROPPED", "waiting");
    await site.finish(theirs("1-COPIED", { Destination }));
    await site.finish(sampleTask("1-OTHER", { Destination }));
    await site.daemon.api("POST", "/api/erase", { sender: ADDRESS });
    await site.untilEmpty();
    expect(tracesIn(site.spool)).to.eql([]);
    expect((await site.fields("1-OTHER")).Destination).to.equal("support@example.com, [erased], sales@example.com");

    await site.finish(sampleTask("1-TO-THEM", { Destination: ADDRESS }));
    const { left } = await site.daemon.api("POST", "/api/erase", { sender: ADDRESS });
    expect(left.map(({ name }) => name)).to.eql(["1-TO-THEM"]);
  });

  it("finds nothing in a spool that has never run", async () => {
    const { counts } = await (await createCommandSite()).json(0, "erase", "--sender", ADDRESS, "--yes");
    expect(counts).to.eql({ canceled: 0, files: 0, records: 0, left: 0 });
  });

  it("takes nothing but one whole address", () => {
    for (const given of ["", " ", "quartz", "@example.org", "quartz@", "*@example.org", "a@example.org, b@example.org"])
      expect(() => readCustomer(given), given).to.throw("one whole address");
  });

  it("knows the address however it is written, and no longer one", () => {
    const customer = readCustomer("zoë@bücher.example");
    const same = [
      "Zoë@BÜCHER.example.",
      "<zoë@xn--bcher-kva.example>",
      "?to=zo%C3%AB%40b%C3%BCcher.example&",
      String.raw`\nzo\u00eb\u0040b\u00fccher.example`,
    ];
    const other = [
      "a.zoë@bücher.example",
      "o'zoë@bücher.example",
      "zoë@bücher.example.org",
      "zoë@bücher.examples",
      "zoe@bücher.example",
    ];
    expect([...same, ...other].filter(customer.isNamedIn)).to.eql(same);
    expect(
      ['"zoë@bücher.example" <x@example.org>', "=?utf-8?Q?Z?= <ZOË@xn--bcher-kva.example>"].map(customer.isIn),
    ).to.eql([false, true]);
  });
});
