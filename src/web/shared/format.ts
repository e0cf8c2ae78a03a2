import { ageParts, capitalised } from "../../operations/words.ts";

const inWords = (parts: ReturnType<typeof ageParts>) =>
  parts.map(({ count, unit }) => `${count} ${unit === "m" ? "min" : unit}`).join(" ");

/** "45 s", "12 min", "3 h 5 min", "2 d 4 h". Below an hour it has one unit, so that a page does not change every second. */
export const formatDuration = (ms: number): string => inWords(ageParts(ms).slice(0, ms < 3_600_000 ? 1 : 2));

/** "1 min", "1 min 20 s": for an axis, whose labels must differ. */
export const formatExactly = (ms: number): string =>
  inWords(ageParts(ms).filter(({ count }, index) => index === 0 || count > 0));

/** An error's message, with a capital and a full stop. */
export function sentence(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return (text.startsWith("evtspool") ? text : capitalised(text)) + (/[.!?]$/.test(text) ? "" : ".");
}

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** In the browser's time zone. A file that was edited by hand may hold anything in place of a time. */
export const formatTime = (iso: string): string => (Number.isNaN(Date.parse(iso)) ? iso : TIME.format(new Date(iso)));

export const formatSubject = (subject: string): string => subject.trim() || "(no subject)";
