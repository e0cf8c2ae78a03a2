import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { createOperations } from "../../src/operations/operations.ts";
import { systemClock } from "../../src/base/clock.ts";
import { quietContext } from "../../src/base/context.ts";
import { realDisk } from "../../src/spool/real-disk.ts";
import { spoolSettings } from "../../src/spool/settings.ts";
import { Spool } from "../../src/spool/spool.ts";
import { TaskInbox } from "../../src/workflow/inbox.ts";
import { scratchFolder } from "../support/cleanup.js";
import { withKeys } from "../support/spool.js";
import { sampleTask } from "../support/tasks.js";

const HOUR = 3_600_000;

/** The operations on a real spool with no scheduler. `time.now` is its clock. */
async function createRig() {
  const time = { now: Date.UTC(2026, 0, 1) };
  const context = { ...quietContext(), clock: { ...systemClock, now: () => time.now } };
  const root = scratchFolder();
  const spool = await Spool.open(
    { root, disk: realDisk, settings: spoolSettings.parse({}), simulated: false },
    context,
  );
  const inbox = new TaskInbox({ ...context, spool, chooseGroup: () => "default" });
  const { disk, catalog } = spool;
  const view = {
    root,
    disk,
    catalog,
    clock: context.clock,
    daemon: { state: "stopped" },
    groups: () => ["default"],
    dropped: 0,
  };
  const operations = createOperations({ view, spool, inbox, destinations: () => ["siebel"] });
  async function add(id, fields) {
    await operations.submit({ tasks: [sampleTask(id, fields)] });
    return [...catalog.all()].at(-1);
  }
  const finish = async (entry) =>
    withKeys(spool).finish(entry, await withKeys(spool).read(entry), { result: "removed", status: "03" });
  const keys = async (query) => (await operations.search(query)).events.map(({ key }) => key);
  return { time, spool, operations, add, finish, keys };
}

describe("the administrator's operations", () => {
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

  it("match text in any case and normal form, in the history too", async () => {
    const { add, finish, keys } = await createRig();
    await add("1-A", { Subject: 'Cafe\u0301 "Zoë"' });
    await finish(await add("1-B", { Subject: 'CAFÉ "ZOË"' }));
    await add("1-C");
    expect(await keys({ subject: 'café "zoë', history: true })).to.eql(["1-A", "1-B"]);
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
