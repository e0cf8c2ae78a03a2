// Readers take no lock, so a file may be renamed or deleted before the catalog knows.
import { expect } from "chai";
import fs from "fs-extra";
import { realDisk } from "../../src/spool/real-disk.ts";
import { withKeys } from "../support/spool.js";
import { createRig } from "./rig.js";

/** A task that an agent has. Its finish stops just before and just after the deletion, to call `rig.at`. */
async function withTakenTask() {
  async function remove(path) {
    await rig.at?.("before");
    await realDisk.remove(path);
    await rig.at?.("after");
  }
  const rig = await createRig({ ...realDisk, remove });
  const entry = await rig.add("1-A", { Subject: "an invoice" });
  const outcome = { type: "routed", agentId: "agent-1", open: true };
  const tx = withKeys(rig.spool);
  await tx.append(entry, await tx.read(entry), [{ fact: "outcome", ticket: `${entry.id}.1`, outcome }]);
  await tx.move(entry, "waiting");
  return Object.assign(rig, { entry });
}

const briefly = ({ events }) => events.map(({ group, state, agentId, error }) => [group, state, agentId, error]);

describe("an event that finishes while it is read", () => {
  async function during(read) {
    const rig = await withTakenTask();
    const seen = {};
    rig.at = async (moment) => (seen[moment] = await read(rig));
    await rig.finish(rig.entry);
    return seen;
  }

  it("is shown once and whole, by its key and by its id", async () => {
    for (const nameOf of [() => "1-A", ({ id }) => id])
      expect(await during(async ({ operations, entry }) => briefly(await operations.show(nameOf(entry))))).to.eql({
        before: [["default", "waiting", "agent-1", undefined]],
        after: [["default", "done", "agent-1", undefined]],
      });
  });

  it("is listed once, and not as a file that cannot be read", async () => {
    expect(await during(async ({ operations }) => briefly(await operations.search({ history: true })))).to.eql({
      before: [["default", "waiting", "agent-1", undefined]],
      after: [["default", "done", "agent-1", undefined]],
    });
  });

  it("is not canceled", async () => {
    const cancel = async ({ operations }) =>
      (await operations.bulkAction("cancel", { ids: ["1-A"], dryRun: true })).events[0].effect;
    expect(await during(cancel)).to.eql({ before: "refused", after: "missing" });
  });
});

describe("a finished event whose file is put back on hold", () => {
  it("is shown and listed with its record in the history", async () => {
    const { entry, spool, operations, ...rig } = await withTakenTask();
    const bytes = fs.readFileSync(spool.pathOf(entry));
    await rig.finish(entry);
    await spool.withKey(entry.key, (tx) => tx.takeIn(Object.assign(entry, { state: "hold" }), bytes));
    for (const { events } of [await operations.show("1-A"), await operations.search({ history: true })])
      expect(events.map(({ state }) => state)).to.eql(["hold", "done"]);
  });
});

describe("an event whose file has just been moved to another group and state", () => {
  async function moved() {
    const rig = await withTakenTask();
    fs.moveSync(rig.spool.pathOf(rig.entry), rig.spool.pathOf(rig.entry, "evt", "billing"));
    return rig;
  }

  it("is shown, and found by its content, where it is now", async () => {
    const { operations } = await moved();
    for (const found of [await operations.show("1-A"), await operations.search({ subject: "invoice" })])
      expect(briefly(found)).to.eql([["billing", "evt", "agent-1", undefined]]);
  });

  it("is not taken from its agent", async () => {
    const { operations } = await moved();
    const { events } = await operations.bulkAction("cancel", { filter: { subject: "invoice" } });
    expect(events.map(({ effect, note }) => [effect, note])).to.eql([["refused", "agent-1 already has it"]]);
  });
});
