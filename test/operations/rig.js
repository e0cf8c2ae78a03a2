import { systemClock } from "../../src/base/clock.ts";
import { quietContext } from "../../src/base/context.ts";
import { createOperations } from "../../src/operations/operations.ts";
import { Audit } from "../../src/people/audit.ts";
import { realDisk } from "../../src/spool/real-disk.ts";
import { spoolSettings } from "../../src/spool/settings.ts";
import { Spool } from "../../src/spool/spool.ts";
import { createGroups } from "../../src/workflow/groups.ts";
import { TaskInbox } from "../../src/workflow/inbox.ts";
import { scratchFolder } from "../support/cleanup.js";
import { withKeys } from "../support/spool.js";
import { sampleTask } from "../support/tasks.js";

/** The operations on a real spool with no scheduler. `time.now` is its clock. */
export async function createRig(onDisk = realDisk) {
  const time = { now: Date.UTC(2026, 0, 1) };
  const context = { ...quietContext(), clock: { ...systemClock, now: () => time.now } };
  const root = scratchFolder();
  const spool = await Spool.open({ root, disk: onDisk, settings: spoolSettings.parse({}), simulated: false }, context);
  const inbox = new TaskInbox({
    ...context,
    spool,
    groups: () => createGroups({ groups: [] }),
    timeStyle: { timeZone: "UTC" },
  });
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
  const audit = new Audit(spool, Infinity, context);
  const operations = createOperations({ view, spool, inbox, audit, destinations: () => ["siebel"] })({
    user: "lead-1",
    via: "command",
  });
  async function add(id, fields) {
    await operations.submit({ tasks: [sampleTask(id, fields)] });
    return [...catalog.all()].at(-1);
  }
  const finish = async (entry) =>
    withKeys(spool).finish(entry, await withKeys(spool).read(entry), { result: "removed", status: "03" });
  const keys = async (query) => (await operations.search(query)).events.map(({ key }) => key);
  return { time, spool, operations, add, finish, keys };
}
