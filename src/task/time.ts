import { DateTime } from "luxon";

const SIEBEL_FORMATS = ["M/d/yyyy H:mm:ss", "M/d/yyyy H:mm", "M/d/yyyy h:mm:ss a", "M/d/yyyy"];

/**
 * Reads Siebel's wall-clock form, or ISO 8601, as milliseconds since 1970. A time that a daylight-saving change skips
 * moves forward by the gap; one that it repeats means the first of the two.
 */
export function parseTime(text: string, zone: string): number | undefined {
  const options = { zone, locale: "en-US" };
  const plain = text.replace(/\s+/g, " ");
  // The guard keeps out ISO's bare times and years, which would silently mean today or January.
  const iso = /^\d{4}-?\d\d-?\d\d/.test(plain);
  const readings = iso
    ? [DateTime.fromISO(plain.replace(" ", "T"), options)]
    : SIEBEL_FORMATS.map((format) => DateTime.fromFormat(plain, format, options));
  const time = readings.find((reading) => reading.isValid);
  if (!time) return undefined;
  const hasOffset = iso && /[T ].*(Z|[+-]\d\d(:?\d\d)?)$/i.test(plain);
  return Math.min(...(hasOffset ? [time] : time.getPossibleOffsets()).map((each) => each.toMillis()));
}

export function formatTime(time: number, zone: string): string {
  return DateTime.fromMillis(time, { zone, locale: "en-US" }).toFormat("MM/dd/yyyy HH:mm:ss");
}
