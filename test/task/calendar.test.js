import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import fs from "fs-extra";
import { calendarsSettings } from "../../src/task/calendar-settings.ts";
import { createCalendar } from "../../src/task/calendar.ts";
import { scratchFolder } from "../support/cleanup.js";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

const calendarOf = (given) => createCalendar(calendarsSettings.parse({ it: given }).it);
const refusalOf = (given) => calendarsSettings.safeParse({ it: given }).error?.issues[0].message;
const after = (calendar, from, hours) => new Date(calendar.add(Date.parse(from), hours * HOUR)).toISOString();
const OFFICE = { timeZone: "Europe/Zurich", hours: { "mon-fri": ["08:00-12:00", "13:00-18:00"] } };

/** A day on which each zone's clocks change: by an hour, by half an hour, at midnight, by a whole day, and not at all. */
const CHANGES = [
  ["Europe/Zurich", "2026-03-29"],
  ["Europe/Zurich", "2026-10-25"],
  ["America/New_York", "2026-11-01"],
  ["Australia/Lord_Howe", "2026-04-05"],
  ["America/Santiago", "2026-09-06"],
  ["Pacific/Apia", "2011-12-30"],
  ["Asia/Kathmandu", "2026-06-01"],
];

/** Each minute of nine days around a change, as a clock on the wall shows it. */
function minutesAround([timeZone, day]) {
  const numbers = Object.fromEntries(["year", "month", "day", "hour", "minute"].map((name) => [name, "2-digit"]));
  const format = new Intl.DateTimeFormat("en", {
    ...numbers,
    year: "numeric",
    weekday: "short",
    hourCycle: "h23",
    timeZone,
  });
  return Array.from({ length: 9 * 1440 }, (_, n) => {
    const time = Date.parse(day) - 3 * DAY + n * MINUTE;
    const wall = Object.fromEntries(format.formatToParts(time).map(({ type, value }) => [type, value]));
    const [date, weekday] = [`${wall.year}-${wall.month}-${wall.day}`, WEEKDAYS.indexOf(wall.weekday)];
    return { time, date, weekday, minute: wall.hour * 60 + Number(wall.minute) };
  });
}

describe("a calendar", () => {
  it("agrees with counting minutes, whatever its hours and holidays, across each kind of clock change", () => {
    const minute = fc.oneof(fc.integer({ min: 0, max: 1439 }), fc.constantFrom(0, 60, 120, 150, 180));
    const range = fc.tuple(minute, minute).filter(([from, to]) => from !== to);
    const aWeek = fc.array(fc.array(range, { maxLength: 3 }), { minLength: 7, maxLength: 7 });
    const clock = (count) => `${Math.floor(count / 60)}:${String(count % 60).padStart(2, "0")}`;
    for (const change of CHANGES) {
      const minutes = minutesAround(change);
      const index = fc.nat(minutes.length - 1);
      const someDays = fc.subarray([...new Set(minutes.map(({ date }) => date))], { maxLength: 2 });
      const property = fc.property(aWeek, someDays, index, index, (week, holidays, from, to) => {
        fc.pre(week.flat().length > 0);
        const hours = Object.fromEntries(
          week.map((each, n) => [WEEKDAYS[n], each.map((it) => it.map(clock).join("-"))]),
        );
        const calendar = calendarOf({ timeZone: change[0], hours, holidays });
        const isOpen = ({ date, weekday, minute: now }) =>
          !holidays.includes(date) &&
          (week[weekday].some(([a, b]) => now >= a && (now < b || b < a)) ||
            week[(weekday + 6) % 7].some(([a, b]) => b < a && now < b));
        const open = minutes.slice(from, to).filter(isOpen);
        const start = minutes[from].time;
        expect(calendar.isOpen(start)).to.equal(isOpen(minutes[from]));
        expect(calendar.between(start, minutes[to].time)).to.equal(open.length * MINUTE);
        expect(calendar.add(start, open.length * MINUTE)).to.equal(open.length ? open.at(-1).time + MINUTE : start);
      });
      fc.assert(property, { seed: 20260329, numRuns: 120 });
    }
  });

  it("counts from its next opening for a task that comes while it is closed", () => {
    expect(after(calendarOf(OFFICE), "2026-03-28T10:00Z", 5)).to.equal("2026-03-30T12:00:00.000Z");
  });

  it("counts over months when it is open on one day a week", () => {
    const calendar = calendarOf({ timeZone: "UTC", hours: { wed: "09:00-10:00" }, holidays: "2026-01-14" });
    expect(after(calendar, "2026-01-01T00:00Z", 9.5)).to.equal("2026-03-18T09:30:00.000Z");
  });

  for (const [given, cause] of [
    [{ hours: {} }, "never open"],
    [{ hours: { mon: [] } }, "never open"],
    [{ hours: { mon: "08:00-08:00" } }, "00:00-24:00"],
    [{ hours: { mon: "8am-6pm" } }, "08:00-18:00"],
    [{ hours: { weekdays: "08:00-18:00" } }, "mon-fri"],
    [{ hours: { "mon-fri": "08:00-18:00", fri: "08:00-12:00" } }, "friday is there twice"],
    [{ holidays: ["25.12.2030"] }, "2030-12-25"],
  ])
    it(`refuses ${JSON.stringify(given)}`, () => expect(refusalOf({ ...OFFICE, ...given })).to.include(cause));
});

describe("a file of holidays", () => {
  const ics = (...events) =>
    [
      "BEGIN:VCALENDAR",
      "VERSION:2.0",
      ...events.flatMap((lines, n) => ["BEGIN:VEVENT", `UID:${n}`, ...lines, "END:VEVENT"]),
      "END:VCALENDAR",
      "",
    ].join("\r\n");
  function withFile(content) {
    const holidays = join(scratchFolder(), "holidays.ics");
    fs.writeFileSync(holidays, content);
    return { timeZone: "Europe/Zurich", hours: { "mon-sun": "00:00-24:00" }, holidays };
  }
  const closedHours = (content) =>
    (365 * DAY - calendarOf(withFile(content)).between(Date.parse("2026-01-01"), Date.parse("2027-01-01"))) / HOUR;
  const oneDay = ics(["DTSTART;VALUE=DATE:20260801", "SUMMARY:Fête nationale"]);

  for (const [what, content, hours] of [
    ["a day with no end", oneDay, 24],
    ["a byte order mark and plain line ends", `\ufeff${oneDay.replaceAll("\r", "")}`, 24],
    ["UTF-16", Buffer.from(`\ufeff${oneDay}`, "utf16le"), 24],
    ["the day that summer time begins", ics(["DTSTART;VALUE=DATE:20260329", "DTEND;VALUE=DATE:20260330"]), 23],
    ["a yearly rule", ics(["DTSTART;VALUE=DATE:20001224", "DTEND;VALUE=DATE:20001227", "RRULE:FREQ=YEARLY"]), 72],
    ["a year left out", ics(["DTSTART;VALUE=DATE:20001225", "RRULE:FREQ=YEARLY", "EXDATE;VALUE=DATE:20261225"]), 0],
    ["an afternoon", ics(["DTSTART;TZID=Europe/London:20261224T110000", "DTEND:20261224T160000Z"]), 5],
    ["a first date and a further one", ics(["DTSTART;VALUE=DATE:20260501", "RDATE;VALUE=DATE:20260601"]), 48],
    ["a date that is not marked as one", ics(["DTSTART:20261225"]), 24],
    ["29 February in another year", ics(["DTSTART;VALUE=DATE:20240229", "RRULE:FREQ=YEARLY"]), 0],
    [
      "an end in another zone",
      ics(["DTSTART;TZID=Europe/Zurich:20261224T120000", "DTEND;TZID=Europe/London:20261224T120000"]),
      1,
    ],
    ["spaces at the ends of lines", oneDay.replaceAll("\r\n", " \r"), 24],
    ["an event that was called off", ics(["DTSTART;VALUE=DATE:20260801", "STATUS:CANCELLED"]), 0],
  ])
    it(`closes ${String(hours)} hours for ${String(what)}`, () => expect(closedHours(content)).to.equal(hours));

  it("is refused if it is something else, or closes every day", () => {
    for (const content of [
      "",
      "<html></html>",
      ics(),
      oneDay.slice(0, -30),
      ics(["DTSTART:20271325"]),
      ics(["DTSTART:20271225T000000"]),
    ])
      expect(refusalOf(withFile(content)), content).to.include("no iCalendar file");
    expect(refusalOf(withFile(ics(["DTSTART;VALUE=DATE:20200101", "RRULE:FREQ=DAILY"])))).to.include("never open");
  });
});
