import { expect } from "chai";
import fc from "fast-check";
import { BadInput } from "../../src/base/errors.ts";
import { readTask, routeTime } from "../../src/task/task.ts";
import { formatTime, parseTime } from "../../src/task/time.ts";
import { sampleTask } from "../support/tasks.js";

const MONTH_FIRST = { timeZone: "Europe/Zurich", dayFirst: false };
const DAY_FIRST = { ...MONTH_FIRST, dayFirst: true };
const stamped = (MCA_RouteTimeStamp) => sampleTask("1", { MCA_RouteTimeStamp });

describe("times", () => {
  const instants = {
    "01/05/2026 09:00:00": "2026-01-05T08:00Z",
    "7/5/2026 9:00": "2026-07-05T07:00Z",
    "01/05/2026 1:30:00 PM": "2026-01-05T12:30Z",
    "01/05/2026\u00a012:30 am": "2026-01-04T23:30Z",
    "01/05/2026": "2026-01-04T23:00Z",
    "03/29/2026 02:30:00": "2026-03-29T01:30Z",
    "10/25/2026 02:30:00": "2026-10-25T00:30Z",
    "11/04/2030 9:30 PM -5:00": "2030-11-05T02:30Z",
    "04.11.2030 09:30:00": "2030-11-04T08:30Z",
    "4.11.2030, 9:30": "2030-11-04T08:30Z",
    "31.12.2030": "2030-12-30T23:00Z",
    "04.11.2030 09:30:00 +5:30": "2030-11-04T04:00Z",
    "2026-10-25T02:30:00+01:00": "2026-10-25T01:30Z",
    "2026-10-25 02:30:00 +01:00": "2026-10-25T01:30Z",
    "2030-07-04T09:30:00+1:00": "2030-07-04T08:30Z",
    "2030-07-04T09:30-00:30": "2030-07-04T10:00Z",
    "20300704T093000+0100": "2030-07-04T08:30Z",
    "2030-07-04T09:30+01": "2030-07-04T08:30Z",
    "2026-10-25T02:30+01:00[Europe/Zurich]": "2026-10-25T01:30Z",
    "2030-07-04T09:30[Asia/Tokyo]": "2030-07-04T00:30Z",
    "2026-01-05": "2026-01-04T23:00Z",
    "2026-01-05 09:00:00": "2026-01-05T08:00Z",
    "2026-01-05T09:00:00.000Z": "2026-01-05T09:00Z",
  };
  for (const [text, instant] of Object.entries(instants)) {
    it(`reads ${text}`, () => {
      expect(parseTime(text, MONTH_FIRST)).to.equal(Date.parse(instant));
      if (!/^\d+\//.test(text)) expect(parseTime(text, DAY_FIRST)).to.equal(Date.parse(instant));
    });
  }

  it("refuses what is impossible or would be a guess", () => {
    const dates = ["02/30/2026 10:00:00", "01/05/26", "04.11.30", "12.31.2030", "09:00", "2026", "2030-11-04+01:00"];
    const clocks = ["25:00", "09:30+25:00", "09:30+01:75", "09:30+01:00Z", "09:30 CET"];
    const texts = [...dates, ...clocks.flatMap((clock) => [`01/05/2026 ${clock}`, `2026-01-05T${clock}`])];
    for (const text of texts) expect(() => readTask(stamped(text), MONTH_FIRST), text).to.throw("not a real time");
  });

  it("reads a slashed date in the order of siebel.dayFirst, and names that setting for the other", () => {
    expect(parseTime("04/11/2030 09:30", DAY_FIRST)).to.equal(Date.parse("2030-11-04T08:30Z"));
    expect(() => readTask(stamped("31/12/2030"), MONTH_FIRST)).to.throw(BadInput, "set siebel.dayFirst to true");
    expect(() => readTask(stamped("12/31/2030"), DAY_FIRST)).to.throw(BadInput, "siebel.dayFirst is true");
  });

  it("keeps the time of a task that was accepted before siebel.dayFirst changed", () => {
    expect(routeTime(stamped("12/31/2030"), DAY_FIRST)).to.equal(Date.parse("2030-12-30T23:00Z"));
    expect(routeTime(stamped("31/12/2030"), MONTH_FIRST)).to.equal(Date.parse("2030-12-30T23:00Z"));
  });

  it("writes Siebel's wall-clock form", () => {
    expect(formatTime(Date.parse("2026-07-05T07:00Z"), MONTH_FIRST)).to.equal("07/05/2026 09:00:00");
  });

  const seconds = fc.integer({ min: 0, max: 4e9 }).map((count) => count * 1000);

  it("reads back what it writes, in any zone and order", () => {
    const timeZone = fc.constantFrom("UTC", "Europe/Zurich", "America/St_Johns", "Australia/Lord_Howe");
    const readsBack = fc.property(seconds, fc.record({ timeZone, dayFirst: fc.boolean() }), (time, style) => {
      const text = formatTime(time, style);
      expect(formatTime(parseTime(text, style), style)).to.equal(text);
    });
    fc.assert(readsBack, { seed: 1, numRuns: 300 });
  });

  it("gives the instant that an offset names, however it is spelt", () => {
    const agrees = fc.property(seconds, fc.integer({ min: -48, max: 56 }), (time, quarters) => {
      const [date, clock] = new Date(time + quarters * 900_000).toISOString().split(/[T.]/);
      const [sign, hours] = [quarters < 0 ? "-" : "+", String(Math.floor(Math.abs(quarters) / 4))];
      const minutes = String((Math.abs(quarters) % 4) * 15).padStart(2, "0");
      for (const start of [`${date}T`, `${date.split("-").reverse().join(".")} `]) {
        for (const offset of [`${hours}:${minutes}`, hours.padStart(2, "0") + minutes]) {
          expect(parseTime(`${start}${clock}${sign}${offset}`, MONTH_FIRST)).to.equal(time);
        }
      }
    });
    fc.assert(agrees, { seed: 1, numRuns: 200 });
  });

  it("gives a time or a clear error for any text", () => {
    const unit = fc.constantFrom(...Array.from("/.-:+ TZW,[]0139"), "2030", "11", "04", " PM", "UTC", "٣", "\n");
    const start = fc.constantFrom("", "2030-11-04", "2030-11-04T09:30", "04.11.2030 ", "11/04/2030 9:30");
    const answers = fc.property(start, fc.string({ unit, maxLength: 6 }), (head, tail) => {
      const text = (head + tail).trim() || "?";
      const time = parseTime(text, MONTH_FIRST);
      if (time !== undefined) expect(time).to.satisfy(Number.isSafeInteger);
      else
        expect(() => readTask(stamped(text), MONTH_FIRST)).to.throw(
          BadInput,
          /^MCA_RouteTimeStamp ("\d.*" )?(is|has) /,
        );
    });
    fc.assert(answers, { seed: 1, numRuns: 2000 });
  });
});
