import type { Call } from "../base/context.ts";
import { forEachGently } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import { NOTE, type SiebelRecord } from "../siebel/siebel.ts";
import type { Entry } from "../spool/catalog.ts";
import { SpoolUnavailable } from "../spool/disk.ts";
import { REMEMBERED } from "../spool/history.ts";
import { encodeKey, TASK } from "../spool/names.ts";
import { STATUS, type Status } from "../task/status.ts";
import { readMediaUrl, readTask, type Task } from "../task/task.ts";
import type { Parts } from "./parts.ts";
import type { TaskInbox } from "./inbox.ts";

/** Files made at once; they share their folder syncs. */
const WIDTH = 32;
const MOST_PROBLEMS_NAMED = 20;

export type SnapshotResult = {
  /** Tasks that Siebel has at 00 or 01. */
  found: number;
  /** Those of them that the spool lacked. */
  added: number;
  /** Why each of the others could not be taken. */
  problems: string[];
};

export type SnapshotParts = Pick<Parts, "spool" | "siebel" | "timeZone" | "log" | "notices"> & {
  inbox: TaskInbox;
  /** The task has a file already, and Siebel has it at `status`. */
  onKnown?(entry: Entry, status: Status): void;
};

/** Siebel may leave out what is empty. */
const EMPTY_MAIL = { Sender: "", Destination: "", Subject: "" };

/** Throws BadInput. */
export const readRecord = (record: SiebelRecord, status: Status, timeZone: string): Task =>
  readTask({ ...EMPTY_MAIL, ...record, MCA_RouteStatus: status }, timeZone);

const isReadable = ({ ignored, state }: Entry) => !ignored && state !== "failed";

/** `files` are the task's. At 01, the router may hold a ticket that only an unreadable one names. */
export const needsFile = (files: readonly Entry[], status: Status): boolean =>
  status === STATUS.routing ? files.length === 0 : !files.some(isReadable);

/** Brings in the tasks that Siebel has at 00 or 01 and the spool lacks. Throws unless both lists were read. */
export async function takeSnapshot(parts: SnapshotParts, call: Call): Promise<SnapshotResult> {
  const { spool, siebel, inbox, log, timeZone } = parts;
  const result: SnapshotResult = { found: 0, added: 0, problems: [] };
  const finishedBefore = spool.history.count;
  const counted = new Set<string>();

  async function take(record: SiebelRecord, status: Status) {
    const key = encodeKey(TASK, readMediaUrl(record));
    if (!counted.has(key)) result.found++;
    counted.add(key);
    await spool.withKey(key, async (tx) => {
      const files = spool.catalog.byKey(key);
      const known = files.find(isReadable);
      if (known) return parts.onKnown?.(known, status);
      if (!needsFile(files, status)) return;
      if ((spool.history.latest(key)?.number ?? 0) > finishedBefore) return;
      const task = readRecord(record, status, timeZone);
      // Too much has finished meanwhile to know that this is not among it.
      const stale = spool.history.count - finishedBefore >= REMEMBERED;
      await inbox.store(tx, task, { source: "snapshot", stale, note: record[NOTE] });
      result.added++;
    });
  }

  // One list that Siebel refuses does not hold up the other. The tasks at 01 have waited longest, and are read before
  // this snapshot moves any there.
  const failures: unknown[] = [];
  for (const status of [STATUS.routing, STATUS.new]) {
    const takeOne = (record: SiebelRecord) =>
      take(record, status).catch((error) => {
        // A folder that takes no files holds up no task of another.
        if (error instanceof SpoolUnavailable) return void (failures[0] ??= error);
        if (!(error instanceof BadInput)) throw error;
        const task = typeof record.MediaURL === "string" ? record.MediaURL.trim() : "";
        result.problems.push(`${task || "a record"}: ${error.message}`);
        log.error(`A task in Siebel cannot be taken over: ${error.message}`, { task });
      });
    await siebel
      .queryByStatus(status, call)
      .then((records) => forEachGently(records, takeOne, { width: WIDTH, signal: call.signal }))
      .catch((error) => failures.push(error));
  }
  call.signal.throwIfAborted();
  if (failures.length > 0) throw failures[0];
  log.info(`Siebel has ${result.found} tasks at 00 or 01; ${result.added} were not in the spool.`);
  if (result.problems.length > 0) {
    const named = result.problems.slice(0, MOST_PROBLEMS_NAMED).join("; ");
    const message = `${result.problems.length} tasks in Siebel cannot be taken over. ${named}`;
    const remedy = "Mend them in Siebel, then run: evtspool sync <spool>";
    parts.notices.emit({ type: "trouble", code: "odd-records", message, remedy });
  }
  return result;
}
