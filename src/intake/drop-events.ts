import { BadInput } from "../base/errors.ts";
import type { Entry } from "../spool/catalog.ts";
import { Unreadable } from "../spool/event-file.ts";
import { DEFAULT_GROUP } from "../spool/layout.ts";
import { decodeKey } from "../spool/names.ts";
import type { EventType, Need } from "../scheduler/event-type.ts";
import type { Inbox, Origin } from "../workflow/inbox.ts";
import type { Parts } from "../workflow/parts.ts";
import { DropOrder } from "./drop-order.ts";
import { handIn, readRequest, type Request } from "./request.ts";

const MOST_PROBLEMS_NAMED = 10;
const IMPORT: Need = { destination: "import", internal: true, siteCode: true };

/** Whether a dropped file can be read as a whole, so that its writer must be done. */
export function isWholeRequest(bytes: Uint8Array): boolean {
  try {
    readRequest(bytes, "UTC");
    return true;
  } catch {
    return false;
  }
}

/** Turns a dropped file into one synced file per task. The scheduler deletes it after that. */
export function dropEvents(parts: Pick<Parts, "spool" | "groups" | "timeZone">, inbox: Inbox): EventType {
  /** A file with some invalid tasks is tried again and again: what was taken from it is not taken twice. */
  const taken = new WeakMap<Entry, Set<string>>();
  const order = new DropOrder(parts.spool.catalog);

  async function read(entry: Entry): Promise<Request> {
    try {
      return readRequest(await parts.spool.withKey(entry.key, (tx) => tx.readBytes(entry)), parts.timeZone);
    } catch (error) {
      throw error instanceof BadInput ? new Unreadable(error.message) : error;
    }
  }

  async function take(entry: Entry): Promise<void> {
    const { tasks, removals, problems } = await read(entry);
    const before = taken.get(entry) ?? new Set();
    const chosen = entry.group !== DEFAULT_GROUP && parts.groups.names.includes(entry.group);
    const origin = {
      source: `file ${decodeKey(entry)}`,
      group: chosen ? entry.group : undefined,
      // An earlier run may have handed in some of it.
      stale: entry.id < parts.spool.firstId,
    } satisfies Origin;
    const fresh = {
      tasks: tasks.filter(({ MediaURL }) => !before.has(MediaURL)),
      removals: removals.filter((id) => !before.has(id)),
      problems,
    };
    await order.inTurn(entry, fresh, () => handIn(fresh, inbox, origin));
    if (problems.length === 0) return;
    taken.set(entry, new Set([...before, ...tasks.map(({ MediaURL }) => MediaURL), ...removals]));
    const named = problems.slice(0, MOST_PROBLEMS_NAMED).join("; ");
    throw new Unreadable(`its valid tasks are stored, but ${problems.length} are not: ${named}`);
  }

  return {
    firstNeed: () => IMPORT,
    next(entry, { facts }) {
      if (facts.some(({ fact }) => fact === "imported")) return { type: "done", result: "imported" };
      return {
        type: "step",
        name: "import",
        need: IMPORT,
        async run({ record }) {
          await take(entry);
          await record({ fact: "imported" });
        },
      };
    },
  };
}
