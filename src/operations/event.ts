// One event as it is shown, from its file or from the history. Reading takes no lock and mends nothing.
import { join } from "node:path";
import { BadInput, DiskFault, messageOf } from "../base/errors.ts";
import { shorten } from "../base/text.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { isMissing } from "../spool/disk.ts";
import { FORMAT, NotOurs, parseEventFile, readBytes, Unreadable, type EventFile } from "../spool/event-file.ts";
import { FileFinder } from "../spool/finder.ts";
import type { Finished } from "../spool/history-reader.ts";
import { COPY, DROP, receivedAt, TASK } from "../spool/names.ts";
import { readable } from "../task/mail-text.ts";
import { isoOf } from "../workflow/due.ts";
import { foldTask, type TaskState } from "../workflow/task-state.ts";
import type { EventSummary } from "./api-types.ts";
import { diagnoseDrop } from "./drop-diagnosis.ts";
import { causeOf } from "./failures.ts";
import type { View } from "./view.ts";

const LONGEST_SHOWN = 300;

export type Content = { file?: Pick<EventFile, "header" | "facts">; taskState?: TaskState; unreadable?: string };
export type Reading = Content & ({ entry: Entry; record?: undefined } | { entry?: undefined; record: Finished });

function contentOf(kind: string, file: NonNullable<Content["file"]>): Content {
  try {
    return { file, taskState: kind === TASK || (kind === COPY && file.header.task) ? foldTask(file) : undefined };
  } catch (error) {
    return { file, unreadable: messageOf(error) };
  }
}

async function contentOfDrop(view: View, entry: Entry): Promise<Content> {
  const isStuck = ["error", "failed", "hold"].includes(entry.state) && view.live?.causeOf(entry) === undefined;
  return {
    file: { header: { format: FORMAT, event: entry.stem }, facts: entry.holds ?? [] },
    unreadable: isStuck ? await diagnoseDrop(view, entry) : undefined,
  };
}

async function contentAt(view: View, entry: Entry): Promise<Content> {
  if (entry.kind === DROP) return contentOfDrop(view, entry);
  return contentOf(entry.kind, parseEventFile(await readBytes(view.disk, join(view.root, refOf(entry).file))));
}

/** A catalog learns of a rename only after it, and one without a daemon never does. So this follows the file. */
async function follow(view: View, entry: Entry, place = entry): Promise<Reading | undefined> {
  const { disk, root, catalog } = view;
  if (!catalog.has(entry)) return undefined;
  try {
    return { entry: place, ...(await contentAt(view, place)) };
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
  const found = await new FileFinder(disk, root, () => catalog.size).find(entry);
  const isKnown = found?.group === entry.group && found.state === entry.state;
  return found && follow(view, entry, isKnown ? entry : { ...entry, ...found });
}

/** Undefined for an event that has finished or was deleted meanwhile. The reading's entry says where the file is. */
export async function readEvent(view: View, entry: Entry): Promise<Reading | undefined> {
  try {
    return await follow(view, entry);
  } catch (error) {
    if (![Unreadable, NotOurs, BadInput, DiskFault].some((kind) => error instanceof kind)) throw error;
    return { entry, unreadable: messageOf(error) };
  }
}

export function readFinished(record: Finished): Reading {
  return { record, ...contentOf(record.kind, { header: record.header, facts: record.facts ?? [] }) };
}

export const isCanceling = ({ entry, taskState }: Reading): boolean =>
  Boolean(entry && taskState?.removal && !taskState.attempt.routed && taskState.settled === undefined);

export function summarise(view: View, reading: Reading): EventSummary {
  const { entry, record, taskState } = reading;
  const { id, kind, key, group } = entry ? refOf(entry) : record;
  const received = receivedAt(id);
  const task = taskState?.bare ? undefined : taskState?.task;
  return {
    id,
    kind,
    key: taskState?.task.MediaURL ?? key,
    group,
    state: entry?.state ?? "done",
    received: new Date(received).toISOString(),
    ageMs: Math.max(0, view.clock.now() - received),
    dueAt: isoOf(taskState && (taskState.dueAt ?? (entry && view.live?.dueAt(group, taskState)))),
    answeredAt: isoOf(taskState?.answeredAt),
    priority: taskState?.priority,
    file: entry && refOf(entry).file,
    sender: task && shorten(readable(task.Sender), LONGEST_SHOWN),
    recipient: task && shorten(readable(task.Destination), LONGEST_SHOWN),
    subject: task && shorten(readable(task.Subject), LONGEST_SHOWN),
    agentId: taskState?.attempt.routed?.agentId,
    error: causeOf(view, reading),
    canceling: isCanceling(reading) || undefined,
    finished: record?.finished,
    result: record?.result,
  };
}
