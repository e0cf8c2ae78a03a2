import { DateTime } from "luxon";

/** The time of day, its seconds and AM or PM are each optional. */
function siebelFormat(text: string): string {
  const minutes = /:.*:/.test(text) ? "mm:ss" : "mm";
  if (!text.includes(":")) return "M/d/yyyy";
  return /m$/i.test(text) ? `M/d/yyyy h:${minutes} a` : `M/d/yyyy H:${minutes}`;
}

/**
 * Reads Siebel's wall-clock form, or ISO 8601, as milliseconds since 1970. A time that a daylight-saving change skips
 * moves forward by the gap; one that it repeats means the first of the two.
 */
export function parseTime(text: string, zone: string): number | undefined {
  const options = { zone, locale: "en-US" };
  const plain = text.replace(/\s+/g, " ");
  // The guard keeps out ISO's bare times and years, which would silently mean today or January.
  const iso = /^\d{4}-?\d\d-?\d\d/.test(plain);
  const time = iso
    ? DateTime.fromISO(plain.replace(" ", "T").replace(/ (?=[Z+-])/, ""), options)
    : DateTime.fromFormat(plain, siebelFormat(plain), options);
  if (!time.isValid) return undefined;
  const hasOffset = iso && /[T ].*(Z|[+-]\d\d(:?\d\d)?)$/i.test(plain);
  return Math.min(...(hasOffset ? [time] : time.getPossibleOffsets()).map((each) => each.toMillis()));
}

export function formatTime(time: number, zone: string): string {
  return DateTime.fromMillis(time, { zone, locale: "en-US" }).toFormat("MM/dd/yyyy HH:mm:ss");
}
