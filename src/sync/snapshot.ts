import type { Call } from "../base/context.ts";
import { forEachGently } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import { NOTE, type SiebelRecord } from "../siebel/siebel.ts";
import type { Entry } from "../spool/catalog.ts";
import { SpoolUnavailable } from "../spool/disk.ts";
import { encodeKey, TASK } from "../spool/names.ts";
import type { Transaction } from "../spool/transaction.ts";
import { isFinal, STATUS, type Status } from "../task/status.ts";
import { checkIdIsWhole, readMediaUrl, readTask, type Task } from "../task/task.ts";
import type { TimeStyle } from "../task/time.ts";
import type { TaskInbox } from "../workflow/inbox.ts";
import type { Parts } from "../workflow/parts.ts";
import { tryReadTask, type TaskRecord } from "../workflow/task-record.ts";

/** Files made at once; they share their folder syncs. */
const WIDTH = 32;
/** A query that is built on Siebel's UI Data Adapter gives pages of this size, and does not say so. */
export const PAGE = 10;

export type SnapshotResult = {
  /** Tasks that Siebel has at 00 or 01. */
  found: number;
  /** Those of them that the spool lacked. */
  added: number;
  /** Why each of the others could not be taken. */
  problems: string[];
  /** A list may be only the first page of a longer one. */
  paged?: true;
  /** Tasks in the spool that Siebel's lists contradict. Each is asked about, and withdrawn or put right. */
  rechecked?: number;
};

/** For a sync that someone has asked for. Both go by the tasks' keys. */
export type SyncWatch = {
  /** No other task is added or checked. */
  only?: { has(key: string): boolean } | undefined;
  onChange?(key: string, change: "add" | "check", task: Pick<Task, "MediaURL"> & Partial<Task>): void;
};

export type SnapshotParts = Pick<Parts, "spool" | "siebel" | "timeStyle" | "log"> &
  SyncWatch & {
    inbox: TaskInbox;
    /** Whether to take over a task that has no file. Without this, all are. */
    takes?(mediaUrl: string, status: Status): boolean;
    /** The task has a file already, and Siebel has it at `status`. */
    onKnown?(entry: Entry, status: Status): void;
    /** Gets the key of every task in the lists. */
    listed?: Set<string>;
  };

/** Siebel may leave out what is empty. */
const EMPTY_MAIL = { Sender: "", Destination: "", Subject: "" };

/** Throws BadInput. */
export function readRecord(record: SiebelRecord, status: Status, timeStyle: TimeStyle): Task {
  checkIdIsWhole(record);
  return readTask({ ...EMPTY_MAIL, ...record, MCA_RouteStatus: status }, timeStyle);
}

const isReadable = ({ ignored, state }: Entry) => !ignored && state !== "failed";

/** `files` are the task's. At 01, the router may hold a ticket that only an unreadable one names. */
export const needsFile = (files: readonly Entry[], status: Status): boolean =>
  status === STATUS.routing ? files.length === 0 : !files.some(isReadable);

/** An agent has the task, so a 00 is the task opened anew. A backlog that has not begun is spared the read. */
async function isRouted(tx: Transaction, entry: TaskRecord): Promise<boolean> {
  if (entry.state === "evt" && !entry.confirmed) return false;
  return (await tryReadTask(tx, entry))?.state.attempt.routed !== undefined;
}

/** Brings in the tasks that Siebel has at 00 or 01 and the spool lacks. Throws unless both lists were read. */
export async function takeSnapshot(parts: SnapshotParts, call: Call): Promise<SnapshotResult> {
  const { spool, siebel, inbox, log, timeStyle, listed = new Set() } = parts;
  const result: SnapshotResult = { found: 0, added: 0, problems: [] };
  const finishedBefore = spool.history.count;

  async function take(record: SiebelRecord, status: Status) {
    const mediaUrl = readMediaUrl(record);
    const key = encodeKey(TASK, mediaUrl);
    result.found = listed.add(key).size;
    await spool.withKey(key, async (tx) => {
      // A power cut may have brought back the file of a finished event.
      const files = spool.catalog.byKey(key).filter(({ id }) => !spool.history.has(id));
      const [known, ...later] = files.filter(isReadable);
      const before = spool.history.latest(key);
      if ((before?.number ?? 0) > finishedBefore) return;
      if (known) parts.onKnown?.(known, status);
      const follows = known && later.length === 0 && status === STATUS.new && (await isRouted(tx, known));
      // Its file finds that the 01 is our own, which came late, and puts the status right.
      const late = !known && status === STATUS.routing && before?.unconfirmed && isFinal(before.status);
      // A NewTask that the 01 has crossed would be taken for a repeat of that file.
      if (late && (await spool.replica?.hasWaiting(mediaUrl))) return;
      if (!follows && !needsFile(files, status)) return;
      const task = readRecord(record, status, timeStyle);
      if (!(follows || late || (parts.takes?.(mediaUrl, status) ?? true)) || parts.only?.has(key) === false) return;
      await inbox.store(tx, task, { source: "snapshot", note: record[NOTE] }, follows);
      parts.onChange?.(key, "add", task);
      if (!late) result.added++;
    });
  }

  // One list that Siebel refuses does not hold up the other. The tasks at 01 have waited longest, and are read before
  // this snapshot moves any there.
  const failures: unknown[] = [];
  for (const status of [STATUS.routing, STATUS.new]) {
    let length = 0;
    const takeOne = (record: SiebelRecord) => {
      length++;
      return take(record, status).catch((error) => {
        // A folder that takes no files holds up no task of another.
        if (error instanceof SpoolUnavailable) return void (failures[0] ??= error);
        if (!(error instanceof BadInput)) throw error;
        const task = typeof record.MediaURL === "string" ? record.MediaURL.trim() : "";
        result.problems.push(`${task || "a record"}: ${error.message}`);
      });
    };
    await siebel
      .queryByStatus(status, call)
      .then((records) => forEachGently(records, takeOne, { width: WIDTH, signal: call.signal }))
      .catch((error) => failures.push(error));
    if (length === PAGE) result.paged = true;
  }
  call.signal.throwIfAborted();
  if (failures.length > 0) throw failures[0];
  log.info(`Siebel has ${result.found} tasks at 00 or 01; ${result.added} were not in the spool.`);
  return result;
}
