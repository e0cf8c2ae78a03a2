// The times that an iCalendar file closes.
import { createRequire } from "node:module";
import type ICAL from "ical.js";
import { DateTime, IANAZone } from "luxon";
import { BadInput, messageOf } from "../base/errors.ts";
import type { Span } from "./calendar.ts";

/** Of a holiday that repeats. Each start and reload looks ahead anew. */
const YEARS_AHEAD = 10;
const MOST_OCCURRENCES = 50_000;

/** Loaded only for a config that names such a file. */
const load = () => createRequire(import.meta.url)("ical.js") as typeof ICAL;

/** `named` is the TZID of a time whose zone the file does not define. */
function onTheWall(time: ICAL.Time, timeZone: string, named: string | undefined): number {
  const { year, month, day, hour, minute, second, isDate, zone } = time;
  const written = DateTime.fromObject({ year, month, day, hour, minute, second }, { zone: "utc" });
  const isFloating = zone.tzid === "floating";
  if (isDate || (isFloating && !named)) return written.toMillis();
  if (isFloating && !IANAZone.isValidZone(named ?? "")) throw new Error(`it does not define the time zone ${named}`);
  const moment = isFloating ? written.setZone(named, { keepLocalTime: true }) : DateTime.fromSeconds(time.toUnixTime());
  return moment.setZone(timeZone).setZone("utc", { keepLocalTime: true }).toMillis();
}

type Occurrence = { item: ICAL.Event; startDate: ICAL.Time; endDate: ICAL.Time };

function* occurrencesOf(event: ICAL.Event, lastYear: number): Generator<Occurrence, void, void> {
  if (!event.isRecurring()) return yield { item: event, startDate: event.startDate, endDate: event.endDate };
  const { component, startDate: first } = event;
  const rule = component.getFirstPropertyValue("rrule") as ICAL.Recur | null;
  // The library leaves the first out where there is no rule, and moves 29 February to 1 March.
  if (!rule) component.addPropertyWithValue("rdate", first);
  const keepsItsDay =
    rule?.freq === "YEARLY" && Object.keys(rule.parts).length === 0 && !component.hasProperty("rdate");
  const starts = event.iterator();
  for (let start = starts.next(); start && start.year <= lastYear; start = starts.next())
    if (!keepsItsDay || start.day === first.day) yield event.getOccurrenceDetails(start);
}

/** Unfolded, and with no spaces at their ends. */
function inPlainLines(text: string): string {
  const lines = text.replace(/(?:\r\n?|\n)[ \t]/g, "").split(/\r\n?|\n/);
  return lines
    .map((line) => line.trimEnd())
    .join("\n")
    .trim();
}

/** The library would carry a 13th month into the next year, and cannot read a date that is not marked as one. */
function withCheckedDates(text: string): string {
  return text.replace(
    /^(DTSTART|DTEND|RDATE|EXDATE)(;[^:\n]*)?:(\d{8})(T?)/gim,
    (all, name, given, date: string, time) => {
      if (!DateTime.fromFormat(date, "yyyyMMdd").isValid) throw new Error(`${date} is no date`);
      return time || given ? all : `${name};VALUE=DATE:${date}`;
    },
  );
}

function spansIn(text: string, timeZone: string, thisYear: number): Span[] {
  const { Component, Event, parse } = load();
  const parsed = parse(withCheckedDates(inPlainLines(text))) as unknown[];
  const calendars = (typeof parsed[0] === "string" ? [parsed] : parsed).map((each) => new Component(each as unknown[]));
  const all = calendars.flatMap((calendar) => calendar.getAllSubcomponents("vevent"));
  if (all.length === 0) throw new Error("it has no event");
  const isChange = (each: ICAL.Component) => each.hasProperty("recurrence-id");
  const uidOf = (each: ICAL.Component) => each.getFirstPropertyValue("uid");
  const changes = all.filter(isChange);
  const repeating = new Set(all.filter((each) => !isChange(each)).map(uidOf));
  const spans: Span[] = [];
  for (const component of all.filter((each) => !isChange(each) || !repeating.has(uidOf(each)))) {
    if (!component.hasProperty("dtstart")) throw new Error("an event has no DTSTART");
    const event = new Event(component, {
      exceptions: isChange(component) ? [] : changes.filter((each) => uidOf(each) === uidOf(component)),
    });
    for (const { item, startDate, endDate } of occurrencesOf(event, thisYear + YEARS_AHEAD)) {
      const { component: own } = item;
      if (own.getFirstPropertyValue("status") === "CANCELLED") continue;
      // Outlook may write a whole day from midnight to midnight in its author's zone.
      const isWholeDay = own.getFirstPropertyValue("x-microsoft-cdo-alldayevent") === "TRUE" && startDate.hour === 0;
      const zones = [own.getFirstProperty("dtstart"), own.getFirstProperty("dtend") ?? own.getFirstProperty("dtstart")];
      const [from = 0, to = 0] = [startDate, endDate].map((time, index) =>
        isWholeDay
          ? Date.UTC(time.year, time.month - 1, time.day)
          : onTheWall(time, timeZone, zones[index]?.getParameter("tzid") as string | undefined),
      );
      // Some programs end a day's event on that same day.
      const span: Span = [from, startDate.isDate ? Math.max(to, from + 86_400_000) : to];
      if (span[1] <= from) throw new Error(`the event of ${startDate.toString()} has no end after its start`);
      if (spans.push(span) > MOST_OCCURRENCES) throw new Error(`it has over ${MOST_OCCURRENCES} occurrences`);
    }
  }
  return spans;
}

/** In the zone's wall time. Throws BadInput. */
export function readHolidays(text: string, timeZone: string, thisYear: number): Span[] {
  try {
    return spansIn(text, timeZone, thisYear);
  } catch (error) {
    throw new BadInput(`it is no iCalendar file of holidays: ${messageOf(error).slice(0, 200)}`);
  }
}
