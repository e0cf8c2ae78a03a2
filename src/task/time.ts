import { DateTime, type TokenParser } from "luxon";

/** How a site's Siebel writes times. Without `dayFirst`, a slashed date may be in either order. */
export type TimeStyle = { timeZone: string; dayFirst?: boolean };

/** For checking a time where the site's settings are not at hand, or may have changed since it was accepted. */
export const ANY_STYLE: TimeStyle = { timeZone: "UTC" };

/** No time is longer, and luxon's patterns are not linear. */
const LONGEST_TIME = 80;
/** It keeps out ISO's bare times and years, which would silently mean today or January. */
const ISO_DATE = /^\d{4}-?\d\d-?\d\d/;
const WITH_OFFSET = /^(.*[T ]\d[\d:.,]*(?: [AP]M)?) ?(?:Z|([+-])(\d\d?)(?::?([0-5]\d))?)$/;
const LARGEST_OFFSET = 14;

/** The time of day, its seconds and AM or PM are each optional. */
function formatOf(text: string, dayFirst: boolean): string {
  const date = text.includes(".") ? "d.M.yyyy" : dayFirst ? "d/M/yyyy" : "M/d/yyyy";
  if (!text.includes(":")) return date;
  const minutes = /:.*:/.test(text) ? "mm:ss" : "mm";
  return text.endsWith("M") ? `${date} h:${minutes} a` : `${date} H:${minutes}`;
}

/** Making a parser costs far more than using it, and there are only 15 formats. */
const parsers: Record<string, TokenParser> = {};
const parserOf = (format: string) => (parsers[format] ??= DateTime.buildFormatParser(format, { locale: "en-US" }));

function readWallClock(text: string, zone: string, dayFirst: boolean): number | undefined {
  // luxon would take an offset that we have not, such as +01:75.
  if (/[T ].*[Z+-]/.test(text)) return undefined;
  const options = { zone, locale: "en-US" };
  const time = ISO_DATE.test(text)
    ? DateTime.fromISO(text.replace(" ", "T"), options)
    : DateTime.fromFormatParser(text, parserOf(formatOf(text, dayFirst)), options);
  return time.isValid ? Math.min(...time.getPossibleOffsets().map((each) => each.toMillis())) : undefined;
}

/**
 * Reads a slashed, dotted or ISO 8601 time as milliseconds since 1970. A time that a daylight-saving change skips
 * moves forward by the gap; one that it repeats means the first of the two.
 */
export function parseTime(text: string, { timeZone, dayFirst }: TimeStyle): number | undefined {
  const spaced = text.replace(/\s+/g, " ").replace(", ", " ");
  if (spaced.length > LONGEST_TIME) return undefined;
  // Java adds the name of the zone in brackets.
  const [, plain = "", namedZone = timeZone] = /^(.*?)(?:\[([^[\]]+)\])?$/.exec(spaced.toUpperCase()) ?? [];
  const [hasOffset, wallClock = plain, sign = "+", hours = "0", minutes = "00"] = WITH_OFFSET.exec(plain) ?? [];
  if (Number(hours) > LARGEST_OFFSET) return undefined;
  const zone = hasOffset ? `UTC${sign}${hours}:${minutes}` : namedZone;
  if (dayFirst !== undefined) return readWallClock(wallClock, zone, dayFirst);
  return readWallClock(wallClock, zone, false) ?? readWallClock(wallClock, zone, true);
}

/** Why `parseTime` gave nothing, and what to do. */
export function explainTime(text: string, style: TimeStyle): string {
  if (parseTime(text, ANY_STYLE) !== undefined) {
    return style.dayFirst
      ? "has the month first, but siebel.dayFirst is true: write the day first, or use ISO 8601"
      : "has the day first: if Siebel writes all dates so, set siebel.dayFirst to true";
  }
  const slashed = style.dayFirst ? "DD/MM/YYYY" : "MM/DD/YYYY";
  return `is not a real time in the form ${slashed} HH:MM:SS, DD.MM.YYYY HH:MM:SS or ISO 8601`;
}

/** Siebel's slashed form, which `parseTime` reads back in the same style. */
export function formatTime(time: number, { timeZone, dayFirst }: TimeStyle): string {
  const format = `${dayFirst ? "dd/MM" : "MM/dd"}/yyyy HH:mm:ss`;
  return DateTime.fromMillis(time, { zone: timeZone, locale: "en-US" }).toFormat(format);
}
