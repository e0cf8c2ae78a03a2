// A report: the statistics of finished tasks, and the open tasks as their files are now.
import { DateTime } from "luxon";
import { forEachGently } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import { printable, shorten } from "../base/text.ts";
import type { Catalog, Entry } from "../spool/catalog.ts";
import type { EventFile } from "../spool/event-file.ts";
import { receivedAt, TASK } from "../spool/names.ts";
import { foldName } from "../task/mail-text.ts";
import { contributionsOf } from "./contributions.ts";
import {
  addContribution,
  addCounts,
  addStored,
  noCounts,
  percentile,
  type Contribution,
  type Counts,
} from "./counts.ts";
import type { ReportQuery, ReportRow, TeamReport } from "./shapes.ts";
import type { Statistics } from "./statistics.ts";

const MOST_DAYS = 800;

export type ReportParts = {
  statistics: Statistics;
  catalog: Catalog;
  now: number;
  /** Undefined for a file that is gone or cannot be read. */
  read(entry: Entry): Promise<Pick<EventFile, "header" | "facts"> | undefined>;
  takeTimes?: (() => Promise<void>) | undefined;
};

const dateOf = (day: string) => DateTime.fromFormat(day, "yyyy-MM-dd", { zone: "utc" });
export const daysAfter = (day: string, days: number): string => dateOf(day).plus({ days }).toISODate() ?? day;

function readDay(text: string, today: string): string {
  const day = { today, yesterday: daysAfter(today, -1) }[text.trim().toLowerCase()] ?? text.trim();
  if (typeof day === "string" && dateOf(day).isValid) return day;
  throw new BadInput(`"${printable(shorten(text, 40))}" is no date: write one such as 2030-01-31, today or yesterday.`);
}

/** Throws BadInput. */
function daysOf({ from, to }: ReportQuery, today: string): string[] {
  const [first, last] = [readDay(from ?? to ?? today, today), readDay(to ?? today, today)];
  const length = dateOf(last).diff(dateOf(first), "days").days + 1;
  if (length < 1) throw new BadInput(`The report would end on ${last}, before it begins on ${first}.`);
  if (length > MOST_DAYS) throw new BadInput(`A report covers ${MOST_DAYS} days at most.`);
  return Array.from({ length }, (_, days) => daysAfter(first, days));
}

function rowOf(name: string, counts: Counts, ofAgents: boolean): ReportRow {
  const { received, answered, canceled, open, overdue, due, within, rejects, missed, transfers, readyMs, busyMs } =
    counts;
  const judged = due + overdue;
  return {
    name,
    received,
    answered,
    canceled,
    open,
    overdue,
    within,
    judged,
    serviceLevel: judged > 0 ? within / judged : undefined,
    waitMedianMs: percentile(counts.waits, 0.5),
    waitP90Ms: percentile(counts.waits, 0.9),
    handlingMedianMs: percentile(counts.handlings, 0.5),
    handlingP90Ms: percentile(counts.handlings, 0.9),
    rejects,
    missed,
    transfers,
    ...(ofAgents && { readyMs: Math.round(readyMs), occupancy: readyMs > 0 ? busyMs / readyMs : undefined }),
  };
}

/** Throws BadInput. */
export async function makeReport(parts: ReportParts, query: ReportQuery): Promise<TeamReport> {
  const { statistics, catalog, now } = parts;
  const { basis } = statistics;
  const { by = "group", group } = query;
  const days = daysOf(query, basis.dayOf(now));
  const [from = "", to = ""] = [days[0], days.at(-1)];
  const dimension = by === "day" ? "group" : by;
  if (group !== undefined && dimension !== "group")
    throw new BadInput("Only a report by group or by day can be of one group.");
  const isWanted = (day: string, name: string) => day >= from && day <= to && (group === undefined || name === group);

  // Siebel writes logins in capitals, and so an agent can have two spellings.
  const rows = new Map<string, { name: string; counts: Counts }>();
  const keys = new Map<string, string>();
  function rowFor(day: string, given: string): Counts {
    const name = by === "day" ? day : given;
    const key = keys.get(name) ?? (by === "agent" ? foldName(name) : name);
    keys.set(name, key);
    if (!rows.has(key)) rows.set(key, { name, counts: noCounts() });
    return (rows.get(key) as { counts: Counts }).counts;
  }
  if (by === "day") for (const day of days) rowFor(day, day);

  await statistics.exclusively(async () => {
    // The spool first: a task that finishes meanwhile is then met in the history, and counted there alone.
    const open = new Map<string, Contribution[]>();
    // An agent's day may have a task of any earlier one.
    const mayCount = ({ kind, id }: Entry) => kind === TASK && (by === "agent" || basis.dayOf(receivedAt(id)) >= from);
    await forEachGently([...catalog.all()].filter(mayCount), async (entry) => {
      const lines = await parts.read(entry);
      const found = lines ? contributionsOf({ ...lines, group: entry.group }, basis, now) : [];
      const wanted = found.filter((each) => each.by === dimension && isWanted(each.day, each.name));
      if (wanted.length > 0) open.set(entry.id, wanted);
    });
    // The history's days are those of UTC.
    const firstDay = daysAfter(from, -1);
    await statistics.catchUp(firstDay, (id) => open.delete(id));
    for (const [id, found] of open)
      if (!statistics.hasLatelyCounted(id))
        for (const each of found) addContribution(rowFor(each.day, each.name), each);
    for await (const stored of statistics.rows(dimension, firstDay))
      for (const row of stored) if (isWanted(row[0], row[1])) addStored(rowFor(row[0], row[1]), row);
    if (by !== "agent") return;
    await parts.takeTimes?.();
    for (const day of days)
      for (const [name, time] of await statistics.agentTimes(day))
        addContribution(rowFor(day, name), { by, day, name, ...time });
  });

  const total = noCounts();
  for (const { counts } of rows.values()) addCounts(total, counts);
  const sorted = [...rows.values()].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const shown = (name: string, counts: Counts) => rowOf(name, counts, by === "agent");
  return {
    by,
    from,
    to,
    timeZone: basis.timeZone,
    rows: sorted.map(({ name, counts }) => shown(name, counts)),
    total: shown("Total", total),
  };
}
