import { BadInput } from "../base/errors.ts";
import { duration } from "../config/values.ts";
import type { Search, StateOrDone } from "./api-types.ts";
import type { Reading } from "./event.ts";
import { standingCause } from "./failures.ts";
import { decodeKey, DROP, encodeKey, idAt, withoutDropEnding } from "../spool/names.ts";
import { compileQuery, mayHold, type TextQuery } from "../task/query.ts";
import type { Task } from "../task/task.ts";
import type { View } from "./view.ts";

type Named = { id: string; kind: string; group: string; state: StateOrDone };

export type Matcher = {
  /** Needs no file. */
  byName(event: Named): boolean;
  /** Undefined when the names say it all. */
  byContent?: (reading: Reading) => boolean;
  /** False only for a line of the history that cannot match, which then need not be parsed. */
  mayBeIn(line: string): boolean;
  /** No event with a lower id matches. */
  firstId: string;
};

function idAgo(view: View, text: string): string {
  const parsed = duration.safeParse(text);
  if (parsed.success) return idAt(view.clock.now() - parsed.data);
  throw new BadInput(`"${text}" is not an age: write a number and a unit, such as 30s, 5m, 2h or 1d.`);
}

/** Siebel sends the display names of a mail's sender and recipient in fields of their own. */
const namesOf = (task: Task) => (/mail/i.test(task.ChannelType) ? [task.TypeSpecific1, task.TypeSpecific2] : []);

function isFrom(task: Task, query: TextQuery): boolean {
  return query.inAddresses(task.Sender) || query.inName(namesOf(task)[0] ?? "");
}

/** The name of a dropped file, or of the one that a task came in. */
function droppedAs({ entry, record, file }: Reading): string | undefined {
  if ((entry ?? record).kind === DROP) return `${entry ? decodeKey(entry) : record.key}.evt`;
  const source = file?.header.source;
  return typeof source === "string" && source.startsWith("file ") ? `${source.slice("file ".length)}.evt` : undefined;
}

function isAnywhereIn(view: View, reading: Reading, query: TextQuery): boolean {
  const { entry, record, taskState } = reading;
  const task = taskState?.task;
  const texts = [
    ...(entry ? [entry.id, decodeKey(entry)] : [record.id, record.key]),
    ...(task ? [task.MediaURL, task.Sender, task.Destination, task.Subject, ...namesOf(task)] : []),
    taskState?.attempt.routed?.agentId,
    droppedAs(reading),
    standingCause(view, reading),
  ];
  if (texts.some((text) => text && query.inText(text))) return true;
  return task !== undefined && (query.inAddresses(task.Sender) || query.inAddresses(task.Destination));
}

const TEXT_FILTERS = ["sender", "subject", "error", "text"] as const;
type TextFilter = (typeof TEXT_FILTERS)[number];

const TESTS: Record<TextFilter, (view: View, reading: Reading, query: TextQuery) => boolean> = {
  sender: (_, { taskState }, query) => taskState !== undefined && isFrom(taskState.task, query),
  subject: (_, { taskState }, query) => query.inText(taskState?.task.Subject ?? ""),
  error: (view, reading, query) => query.inText(standingCause(view, reading) ?? ""),
  text: isAnywhereIn,
};

/** Any one of them must match. Throws BadInput. */
function queriesFor(field: TextFilter, given: string): TextQuery[] {
  const query = compileQuery(given);
  // An unset shell variable must not turn a bulk action on a few events into one on all.
  if (!query) throw new BadInput(`The filter's ${field} is empty: give some text, or leave it out.`);
  if (field !== "text") return [query];
  // The history has a dropped file's name without its ending, and of a long name only the start and a hash.
  const words = query.words.filter((word) => !"evt".includes(word));
  const byHash = compileQuery(/~\w+$/.exec(encodeKey(DROP, withoutDropEnding(given.trim())))?.[0] ?? "");
  return [{ ...query, words }, ...(byHash ? [byHash] : [])];
}

/** Throws BadInput. */
export function compileFilter(view: View, filter: Search): Matcher {
  const ids = filter.ids && new Set(filter.ids);
  const { group, state, kind, olderThan, newerThan } = filter;
  const firstId = newerThan === undefined ? "" : idAgo(view, newerThan);
  const lastId = olderThan === undefined ? "~" : idAgo(view, olderThan);
  const wanted = TEXT_FILTERS.flatMap((field) => {
    const given = filter[field];
    return given === undefined ? [] : [{ test: TESTS[field], queries: queriesFor(field, given) }];
  });
  const byContent = (reading: Reading) =>
    wanted.every(({ test, queries }) => queries.some((query) => test(view, reading, query)));

  return {
    byName: (event) =>
      (ids === undefined || ids.has(event.id)) &&
      (group === undefined || event.group === group) &&
      (kind === undefined || event.kind === kind) &&
      (state === undefined || state.includes(event.state)) &&
      event.id > firstId &&
      event.id < lastId,
    byContent: wanted.length > 0 ? byContent : undefined,
    mayBeIn: (line) =>
      (filter.ids?.some((id) => line.includes(id)) ?? true) &&
      wanted.every(({ queries }) => queries.some(({ words }) => mayHold(line, words))),
    firstId,
  };
}
