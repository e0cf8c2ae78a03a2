import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { newEntry } from "../../src/spool/catalog.ts";
import { DROP, makeName } from "../../src/spool/names.ts";
import { withKeys } from "../support/spool.js";
import { sampleTask } from "../support/tasks.js";
import { createRig } from "./rig.js";

const HOUR = 3_600_000;

describe("the administrator's operations", () => {
  const timelineOf = async (operations, name) => (await operations.show(name)).events[0].timeline.slice(1);

  it("write each hold and release into the timeline, with its time, but not a dry run's or a repeat's", async () => {
    const { time, operations, add } = await createRig();
    await add("1-A");
    for (const [action, dryRun] of [["hold", true], ["hold"], ["hold"], ["release"], ["release"]]) {
      time.now += HOUR;
      await operations.bulkAction(action, { ids: ["1-A"], dryRun });
    }
    expect(await timelineOf(operations, "1-A")).to.eql([
      { at: "2026-01-01T02:00:00.000Z", fact: "held", text: "Put on hold by lead-1" },
      { at: "2026-01-01T04:00:00.000Z", fact: "released", text: "Released by lead-1" },
    ]);
  });

  it("hold a file that cannot take the line, and leave its bytes alone", async () => {
    const { spool, operations, add } = await createRig();
    const entry = await add("1-A");
    fs.writeFileSync(spool.pathOf(entry), "spoilt");
    await operations.bulkAction("hold", { ids: ["1-A"] });
    expect(fs.readFileSync(spool.pathOf(entry, "hold"), "utf8")).to.equal("spoilt");
    expect(await timelineOf(operations, "1-A")).to.eql([{ fact: "held", text: "Put on hold" }]);
  });

  it("name what is wrong with a parked dropped file of any size, as it now stands", async () => {
    const { spool, operations } = await createRig();
    const entry = newEntry(makeName(spool.newId(), DROP, "batch"), "default", "failed");
    const write = (...last) =>
      fs.outputFileSync(spool.pathOf(entry), JSON.stringify([...Array(3000).fill(sampleTask("1-A")), ...last]));
    const cause = async () => (await operations.show(entry.id)).events[0].error;
    write({});
    spool.catalog.add(entry);
    expect(await cause()).to.equal("task 3001: MediaURL must have a value");
    await operations.bulkAction("hold", { ids: [entry.id] });
    expect(await cause()).to.equal("task 3001: MediaURL must have a value");
    write({}, {});
    expect(await cause()).to.match(/^2 of its tasks are invalid: task 3001: .*; task 3002: /);
    write();
    expect(await cause()).to.equal(undefined);
  });

  it("page through the spool and several days of history with no gap or repeat, at any page size", async () => {
    const { time, operations, add, finish } = await createRig();
    for (let n = 0; n < 9; n++, time.now += 10 * HOUR) {
      const entry = await add(`1-${n}`);
      if (n % 3 > 0) await finish(entry);
    }
    for (const limit of [1, 2, 3, 4, 100]) {
      const found = [];
      let cursor;
      do {
        const page = await operations.search({ history: true, limit, cursor });
        expect(page.events.length).to.be.at.most(limit);
        found.push(...page.events.map(({ key }) => key.slice(2)));
        cursor = page.next;
      } while (cursor);
      expect(found.join(""), `${limit} a page`).to.equal("036875421");
    }
  });

  it("filter and count by age", async () => {
    const { time, operations, add, keys } = await createRig();
    await add("1-OLD");
    time.now += 2 * HOUR;
    await add("1-NEW");
    time.now += 1000;
    expect([await keys({ olderThan: "1h" }), await keys({ newerThan: "1h" })]).to.eql([["1-OLD"], ["1-NEW"]]);
    expect(await operations.status()).to.deep.include({ ages: [1, 0, 0, 0, 1, 0, 0, 0], oldestMs: 2 * HOUR + 1000 });
  });

  it("find a task by an id that its file name cannot hold", async () => {
    const { operations, add, finish } = await createRig();
    for (const id of ["..", "a/b c", "x".repeat(500)]) {
      await finish(await add(id));
      await add(id);
      const { events } = await operations.show(id);
      expect(events.map(({ key, state }) => [key, state])).to.eql([
        [id, "evt"],
        [id, "done"],
      ]);
    }
  });

  it("requeue a held event only when the request names it", async () => {
    const { operations, add } = await createRig();
    await add("1-A");
    await operations.bulkAction("hold", { ids: ["1-A"] });
    expect((await operations.bulkAction("requeue", { filter: {} })).events).to.eql([]);
    expect((await operations.bulkAction("requeue", { ids: ["1-A"], filter: {} })).events).to.eql([]);
    expect((await operations.bulkAction("requeue", { ids: ["1-A"] })).counts.changed).to.equal(1);
  });

  it("leave alone what arrived after the dry run", async () => {
    const { operations, add } = await createRig();
    await add("1-A");
    const { upTo } = await operations.bulkAction("cancel", { filter: {}, dryRun: true });
    await add("1-B");
    expect((await operations.bulkAction("cancel", { filter: {}, upTo })).events.map(({ key }) => key)).to.eql(["1-A"]);
  });

  it("take no older event that has come to match since the dry run, and account for one that has gone", async () => {
    const { operations, add, finish } = await createRig();
    const entries = [await add("1-OLDER"), await add("1-A"), await add("1-GONE")];
    await operations.bulkAction("hold", { ids: ["1-A", "1-GONE"] });
    const filter = { state: ["hold"] };
    const { upTo } = await operations.bulkAction("cancel", { filter, dryRun: true });
    await operations.bulkAction("hold", { ids: ["1-OLDER"] });
    await finish(entries[2]);
    const { events } = await operations.bulkAction("cancel", { filter, upTo });
    expect(events.map(({ key, effect, overtaken }) => [key, effect, overtaken])).to.eql([
      ["1-A", "changed", undefined],
      ["1-GONE", "missing", true],
    ]);
  });

  it("do nothing for the upTo of another request, or one that is not known", async () => {
    const { operations, add } = await createRig();
    const entry = await add("1-A");
    const { upTo } = await operations.bulkAction("cancel", { filter: {}, dryRun: true });
    const refusal = (request) => operations.bulkAction("hold", request).catch(({ message }) => message);
    expect(await refusal({ filter: {}, upTo })).to.include("another request");
    expect(await refusal({ filter: {}, upTo: entry.id })).to.include("no longer known");
    expect(entry.state).to.equal("evt");
  });

  it("neither hold nor cancel a task that an agent has", async () => {
    const { spool, operations, add } = await createRig();
    const entry = await add("1-A");
    const outcome = { type: "routed", agentId: "ann", open: true };
    await withKeys(spool).append(entry, await withKeys(spool).read(entry), [
      { fact: "outcome", ticket: `${entry.id}.1`, outcome },
    ]);
    for (const state of ["xevt", "waiting"]) await withKeys(spool).move(entry, state);
    for (const action of ["hold", "cancel"]) {
      const { events } = await operations.bulkAction(action, { ids: ["1-A"] });
      expect(events[0]).to.include({ effect: "refused", note: "ann already has it" });
    }
  });

  it("show a garbled file with its cause", async () => {
    const { spool, operations, add } = await createRig();
    await add("1-A");
    await operations.bulkAction("hold", { filter: {} });
    const [{ file }] = (await operations.search({})).events;
    fs.writeFileSync(join(spool.root, file), "");
    expect((await operations.show("1-A")).events[0]).to.include({ state: "hold", error: "the file is empty" });
  });
});

describe("a search", () => {
  const MAIL = {
    plain: { Sender: "anna@example.org", TypeSpecific1: "=?utf-8?Q?Anna_M=C3=BCller?=" },
    dressed: { Sender: "'Łukasz Søren' <SMTP:Anna+shop@Example.org\u200b>", Subject: 'Cafe\u0301 "Zoë"' },
    longer: { Sender: "joanna@example.org", Subject: "CAFÉ “ZOE”" },
    further: { Sender: "anna@example.org.uk", Subject: "=?iso-8859-1?Q?Neue_Stra=DFe?=" },
    accent: { Sender: "änna@example.org", Subject: "Late\r\n de\u00adliv\u0001ery" },
    posing: { Sender: "anna@example.org <x@other.example>", Subject: "non-urgent" },
    punycode: { Sender: "ben@xn--mnchen-3ya.example", Subject: "Not sent to anna@example.org." },
    unicode: { Sender: "Ben <ben@münchen.example>", Subject: "Not sent to joanna@example.org - urgent" },
    copied: { Destination: "Help <help@example.com>, anna@example.org", TypeSpecific2: "Équipe İzmir" },
  };
  const cases = [
    [{ sender: "anna@example.org" }, "plain dressed"],
    [{ sender: " <mailto:ANNA@example.org> " }, "plain dressed"],
    [{ sender: "anna+shop@example.org" }, "dressed"],
    [{ sender: "änna@example.org" }, "accent"],
    [{ sender: "Anna <anna@example.org>" }, "plain"],
    [{ sender: "anna@" }, "plain dressed longer further accent"],
    [{ sender: "@other.example" }, "posing"],
    [{ sender: "ben@münchen.example" }, "punycode unicode"],
    [{ sender: "@xn--mnchen-3ya." }, "punycode unicode"],
    [{ sender: "munchen" }, "punycode unicode"],
    [{ sender: "anna muller" }, "plain"],
    [{ sender: "lukasz soren" }, "dressed"],
    [{ sender: "smtp:" }, "dressed"],
    [{ subject: 'café "zoë' }, "dressed longer"],
    [{ subject: "STRASSE" }, "further"],
    [{ subject: "=?utf-8?Q?Stra=C3=9Fe?=" }, "further"],
    [{ subject: "late delivery" }, "accent"],
    [{ subject: " – urgent" }, "unicode"],
    [{ subject: "anna@example.org" }, "punycode"],
    [{ subject: "to anna@example.org" }, "punycode"],
    [{ text: "anna@example.org" }, "plain dressed posing punycode copied"],
    [{ text: "equipe izmir" }, "copied"],
    [{ text: "ｃａｆｅ", sender: "jo" }, "longer"],
  ];
  let rig;
  beforeEach(async () => {
    rig = await createRig();
    for (const [id, fields] of Object.entries(MAIL)) {
      await rig.finish(await rig.add(id, fields));
      await rig.add(id, fields);
    }
  });

  it("finds mailboxes and text as people read them, in the spool and in the history", async () => {
    for (const [filter, found] of cases) {
      const ids = found.split(" ");
      expect(await rig.keys({ ...filter, history: true }), JSON.stringify(filter)).to.eql([
        ...ids,
        ...ids.toReversed(),
      ]);
    }
  });

  it("decides what cancel takes", async () => {
    const { events } = await rig.operations.bulkAction("cancel", { filter: cases[0][0], dryRun: true });
    expect(events.map(({ key }) => key)).to.eql(["plain", "dressed"]);
  });

  it("for nothing that can be seen is refused, and does not find everything", async () => {
    for (const text of ["\u200b", "\u0301", "=?utf-8?Q?_?="]) {
      expect(String(await rig.keys({ text }).catch((error) => error))).to.include("is empty");
    }
  });

  it("shows encoded words decoded, and leaves the task's fields as they came", async () => {
    const [event] = (await rig.operations.show("further")).events;
    expect([event.subject, event.fields.Subject]).to.eql(["Neue Straße", MAIL.further.Subject]);
  });
});
