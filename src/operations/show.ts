import { readHistory, type Finished } from "../spool/history-reader.ts";
import { DROP, withoutDropEnding } from "../spool/names.ts";
import { isParked } from "../spool/states.ts";
import type { Details, EventDetail } from "./api-types.ts";
import { readEvent, readFinished, summarise, type Reading } from "./event.ts";
import { lastError } from "./failures.ts";
import { createFinder, eventIdIn } from "./find.ts";
import { importOf, timelineOf } from "./timeline.ts";
import type { View } from "./view.ts";
import { createExplainer, type Explain } from "./why.ts";

/** A Kafka key can have any number of events. */
const MOST_SHOWN = 50;

function nextTryOf({ live }: View, reading: Reading): string | undefined {
  const { entry } = reading;
  if (entry?.state !== "error" && entry?.state !== "paused") return undefined;
  const wait = live?.waitOf(entry);
  const time = wait?.for === "retry" ? wait.until : undefined;
  return time === undefined ? lastError(reading)?.nextTry : new Date(time).toISOString();
}

function detail(view: View, reading: Reading, explain: Explain): EventDetail {
  const summary = summarise(view, reading);
  const { file, taskState, record } = reading;
  const { format: _format, event: _event, ...body } = file?.header ?? {};
  return {
    ...summary,
    ...explain(reading),
    waitsFor: reading.entry && view.live?.waitOf(reading.entry)?.for,
    nextTry: nextTryOf(view, reading),
    siebelStatus: record?.status ?? taskState?.settled ?? taskState?.attempt.status ?? taskState?.asked,
    fields: taskState?.task ?? body,
    imported: importOf(reading),
    timeline: timelineOf(summary, reading),
  };
}

function goesBy({ kind, key, header }: Finished, name: string): boolean {
  if (key === name || (kind === DROP && key === withoutDropEnding(name))) return true;
  return (header.task as { MediaURL?: string } | undefined)?.MediaURL === name;
}

/** Every event that goes by this MediaURL, key, event id or file name, in the spool and in the history. */
export async function show(view: View, name: string): Promise<Details> {
  const explain = await createExplainer(view);
  const events: EventDetail[] = [];
  for (const entry of (await createFinder(view.catalog))(name).slice(0, MOST_SHOWN).reverse()) {
    const reading = await readEvent(view, entry);
    if (reading) events.push(detail(view, reading, explain));
  }
  // Tasks before the copies that were set aside.
  events.sort((a, b) => Number(a.kind === "copy") - Number(b.kind === "copy"));
  const id = eventIdIn(name);
  if (id && events.length > 0) return { events };
  // One that finishes just now is in both. A parked one that is in both was put back, and is shown twice.
  const inSpool = new Set(events.filter(({ state }) => state !== "done" && !isParked(state)).map((event) => event.id));
  const marks = [id ?? name, withoutDropEnding(name)].map((text) => JSON.stringify(text));
  for await (const record of readHistory(view.disk, view.root, (line) => marks.some((mark) => line.includes(mark)))) {
    if (inSpool.has(record.id) || (record.id !== id && !goesBy(record, name))) continue;
    if (events.push(detail(view, readFinished(record), explain)) >= MOST_SHOWN || id) break;
  }
  return { events };
}
