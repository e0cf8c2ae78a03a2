import { DateTime } from "luxon";
import { z } from "zod";
import { messageOf } from "../base/errors.ts";
import { nearest } from "../base/nearest.ts";
import { fileText, oneOrMore, timeZone } from "../config/values.ts";
import { createCalendar, DAY, type CalendarSettings, type Span } from "./calendar.ts";
import { readHolidays } from "./holidays.ts";

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const MINUTES_A_DAY = 1440;
const DASH = /\s*[-\u2010-\u2015]\s*/;

function refuse(context: z.RefinementCtx, message: string, path: PropertyKey[] = []): never {
  context.addIssue({ code: "custom", message, path });
  return z.NEVER;
}

function minuteOf(text = ""): number {
  const [, hour, minute] = /^(\d\d?):([0-5]\d)$/.exec(text) ?? [];
  return Number(hour) * 60 + Number(minute);
}

const range = z.string().transform((text, context): Span => {
  const ends = text.trim().split(DASH);
  const [from, to] = [minuteOf(ends[0]), minuteOf(ends[1])];
  if (ends.length !== 2 || !(from < MINUTES_A_DAY && to <= MINUTES_A_DAY))
    return refuse(context, 'write a range such as "08:00-18:00", and several as a list');
  if (from === to) return refuse(context, 'it ends as it begins: for the whole day, write "00:00-24:00"');
  return [from, to > from ? to : to + MINUTES_A_DAY];
});

/** From `mon`, `mon-fri`, `fri-mon` or `sat, sun`. Undefined if that is not what it is. */
function weekdaysIn(text: string): number[] | undefined {
  const numberOf = (word: string) =>
    WEEKDAYS.findIndex((name) => word.length >= 3 && name.startsWith(word.toLowerCase()));
  const parts = text.split(",").map((part) => part.trim().split(DASH).map(numberOf));
  if (parts.some((ends) => ends.length > 2 || ends.includes(-1))) return undefined;
  return parts.flatMap(([first = 0, last = first]) =>
    Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, n) => (first + n) % 7),
  );
}

const hours = z
  .record(
    z.string(),
    oneOrMore(z.array(range)).describe(
      "For `mon`, `mon-fri` or `sat,sun`: a range such as `08:00-18:00`, or a list. It may pass midnight",
    ),
  )
  .transform((given, context) => {
    const week = WEEKDAYS.map((): Span[] | undefined => undefined);
    for (const [days, ranges] of Object.entries(given)) {
      const numbers = weekdaysIn(days);
      if (!numbers) return refuse(context, "name days such as mon, mon-fri or sat,sun", [days]);
      const twice = numbers.find((day) => week[day]);
      if (twice !== undefined)
        return refuse(context, `${WEEKDAYS[twice]} is there twice: give all its ranges as one list`, [days]);
      for (const day of numbers) week[day] = ranges;
    }
    return week.map((ranges) => ranges ?? []);
  });

/** A day, or the text of a file. */
const holiday = z.string().transform((text, context): Span | string => {
  if (/\.(ics|ical)$/i.test(text)) {
    const { data, error } = fileText.safeParse(text);
    return data ?? refuse(context, error?.issues[0]?.message ?? "");
  }
  const day = DateTime.fromFormat(text.trim(), "yyyy-MM-dd", { zone: "utc" });
  if (!day.isValid)
    return refuse(context, "write a date such as 2030-12-25, or name an iCalendar file that ends in .ics");
  return [day.toMillis(), day.toMillis() + DAY];
});

const calendar = z
  .strictObject({
    timeZone: timeZone.meta({ description: "Such as `Europe/Zurich`", unset: "the machine's" }),
    hours: hours.describe("When it is open"),
    holidays: oneOrMore(z.array(holiday))
      .default([])
      .describe("Dates such as `2030-12-25`, and `.ics` files: one or a list"),
  })
  .transform(({ holidays, ...rest }, context): CalendarSettings => {
    const now = Date.now();
    let closed: Span[];
    try {
      const thisYear = new Date(now).getUTCFullYear();
      closed = holidays.flatMap((each) =>
        typeof each === "string" ? readHolidays(each, rest.timeZone, thisYear) : [each],
      );
    } catch (error) {
      return refuse(context, messageOf(error), ["holidays"]);
    }
    if (rest.hours.flat().length === 0) return refuse(context, "the calendar is never open: give it hours", ["hours"]);
    const settings = { ...rest, closed };
    if (createCalendar(settings).add(now, 1) > now + 366 * DAY)
      return refuse(context, "the calendar is never open: its holidays cover the next year", ["holidays"]);
    return settings;
  });

export const calendarsSettings = z.record(z.string(), calendar).default({});

export function knownCalendars(
  { calendars, groups }: { calendars: Record<string, unknown>; groups: { calendar?: string | undefined }[] },
  context: z.RefinementCtx,
): void {
  for (const [index, { calendar: name }] of groups.entries()) {
    if (name === undefined || Object.hasOwn(calendars, name)) continue;
    const near = nearest(name, Object.keys(calendars));
    refuse(context, `calendars has no "${name}"${near ? `: did you mean ${near.name}?` : ": add it there"}`, [
      "groups",
      index,
      "calendar",
    ]);
  }
}
