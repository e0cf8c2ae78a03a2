import { walk } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import type { Entry } from "../spool/catalog.ts";
import { Unreadable } from "../spool/event-file.ts";
import { DEFAULT_GROUP } from "../spool/layout.ts";
import { decodeKey } from "../spool/names.ts";
import type { EventType, Need } from "../scheduler/event-type.ts";
import type { Task } from "../task/task.ts";
import { ANY_STYLE } from "../task/time.ts";
import type { Inbox, Origin } from "../workflow/inbox.ts";
import type { Parts } from "../workflow/parts.ts";
import { DropOrder, type Dropped } from "./drop-order.ts";
import { handIn, nameProblems, readRequest } from "./request.ts";

/** `keys` are the first MediaURLs of the `count` that the file named. The history of 0.1.0 has neither. */
export type ImportFact = { fact: "imported"; count?: number; keys?: string[]; at?: string };

const MOST_KEYS_KEPT = 100;
const IMPORT: Need = { destination: "import", internal: true, siteCode: true };

/** Whether a dropped file can be read as a whole, so that its writer must be done. */
export function isWholeRequest(bytes: Uint8Array): Promise<boolean> {
  return readRequest(bytes, ANY_STYLE).then(
    () => true,
    () => false,
  );
}

function* without(tasks: Iterable<Task>, ids: Set<string>): Iterable<Task> {
  for (const task of tasks) if (!ids.has(task.MediaURL)) yield task;
}

/** Turns a dropped file into one synced file per task. The scheduler deletes it after that. */
export function dropEvents(parts: Pick<Parts, "spool" | "groups" | "timeStyle">, inbox: Inbox): EventType {
  /** A file with some invalid tasks is tried again and again: what was taken from it is not taken twice. */
  const taken = new WeakMap<Entry, Set<string>>();
  const order = new DropOrder(parts.spool.catalog);

  /** What the file holds, less the ids in `before`. */
  async function read(entry: Entry, before: Set<string>): Promise<Dropped> {
    try {
      const bytes = await parts.spool.withKey(entry.key, (tx) => tx.readBytes(entry));
      const { tasks, removals: all, problems } = await readRequest(bytes, parts.timeStyle);
      const removals = all.filter((id) => !before.has(id));
      const ids = new Set(removals);
      await walk(without(tasks, before), ({ MediaURL }) => ids.add(MediaURL));
      return { tasks: without(tasks, before), removals, problems, ids };
    } catch (error) {
      throw error instanceof BadInput ? new Unreadable(error.message) : error;
    }
  }

  /** Gives the ids of all that it holds. */
  async function take(entry: Entry): Promise<string[]> {
    const before = taken.get(entry) ?? new Set();
    const chosen = entry.group !== DEFAULT_GROUP && parts.groups.names.includes(entry.group);
    const origin = {
      source: `file ${decodeKey(entry)}`,
      group: chosen ? entry.group : undefined,
      // An earlier run may have handed in some of it.
      stale: entry.id < parts.spool.firstId,
    } satisfies Origin;
    const { ids, problems } = await order.inTurn(
      entry,
      () => read(entry, before),
      (fresh) => handIn(fresh, inbox, origin),
    );
    const all = [...before, ...ids];
    if (problems.length === 0) return all;
    taken.set(entry, new Set(all));
    throw new Unreadable(`its valid tasks are stored, but ${problems.length} are not: ${nameProblems(problems)}`);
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
          const keys = await take(entry);
          const imported: ImportFact = { fact: "imported", count: keys.length, keys: keys.slice(0, MOST_KEYS_KEPT) };
          await record(imported);
        },
      };
    },
  };
}
