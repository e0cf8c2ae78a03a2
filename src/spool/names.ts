// The one codec for file names: <received>-<unique>_<key>.<state> for a task, and
// <received>-<unique>_<kind>+<key>[+<label>].<state> for any other event.
import { createHash, randomInt } from "node:crypto";
import { isoTime } from "../base/clock.ts";
import { STATES, type State } from "./states.ts";

export const TASK = "task";
/** A file that someone else put into the spool; its bytes are never changed. */
export const DROP = "drop";
/** The loser of two files for one event. */
export const COPY = "copy";

export type Name = {
  /** `<received>-<unique>`: sorts by arrival and is never reused. */
  readonly id: string;
  /** The file name without its state. */
  readonly stem: string;
  readonly kind: string;
  /** Kind and key, encoded. Events with one key run one after another, in the order of their ids. */
  readonly key: string;
};

export const ID_LENGTH = 27;
const LONGEST_PART = 96;
const PART = "[\\w%~-]+";
const STEM = `\\d{8}T\\d{9}-[0-9a-z]{8}_(?:${PART}|[a-z]+\\+${PART}(?:\\+${PART})?)`;
const FILE_NAME = new RegExp(`^${STEM}\\.`);

/** Letters, digits, `-` and `_` stay; the rest is %-escaped. A long part is cut and ends in `~` and its hash. */
function encodePart(text: string): string {
  const escape = (run: string) => Buffer.from(run).toString("hex").toUpperCase().replace(/../g, "%$&");
  const encoded = text.replace(/[^\w-]+/g, escape) || "~";
  if (encoded.length <= LONGEST_PART) return encoded;
  const hash = createHash("sha256").update(text).digest("hex").slice(0, 24);
  return `${encoded.slice(0, LONGEST_PART - 25)}~${hash}`;
}

function decodePart(part: string): string {
  if (!part.includes("%")) return part;
  return part.replace(/(%[0-9A-F]{2})+/g, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}

export function encodeKey(kind: string, key: string): string {
  return kind === TASK ? encodePart(key) : `${kind}+${encodePart(key)}`;
}

/** `label` tells events with one key apart; a task has none. */
export function makeName(id: string, kind: string, plainKey: string, label?: string): Name {
  const key = encodeKey(kind, plainKey);
  return { id, kind, key, stem: `${id}_${key}${label === undefined ? "" : `+${encodePart(label)}`}` };
}

export function hasLabel(name: Name, label: string): boolean {
  return name.stem.endsWith(`${name.key}+${encodePart(label)}`);
}

/** The key, for people: a very long one comes back shortened. */
export function decodeKey({ key }: Name): string {
  return decodePart(key.slice(key.indexOf("+") + 1));
}

export function fileName({ stem }: Name, state: State): string {
  return `${stem}.${state}`;
}

/** Undefined for a name that evtspool did not give. */
export function parseFileName(text: string): (Name & { state: State }) | undefined {
  // A start does this for every file, and a match with groups would make twice the garbage.
  if (!FILE_NAME.test(text)) return undefined;
  const stem = text.slice(0, text.indexOf("."));
  const state = STATES.find((each) => text.length === stem.length + 1 + each.length && text.endsWith(each));
  if (!state) return undefined;
  const [id, rest] = [text.slice(0, ID_LENGTH), stem.slice(ID_LENGTH + 1)];
  if (!rest.includes("+")) return { id, stem, kind: TASK, key: rest, state };
  const [kind = "", key] = rest.split("+");
  return { id, stem, kind, key: `${kind}+${key}`, state };
}

/** Whether a name that is not ours asks to be taken in. Hidden files are other programs' temporary ones. */
export function isDropName(text: string): boolean {
  return /^[^.].*\.evt$/is.test(text);
}

/** The key of a dropped file, from its name. */
export const withoutDropEnding = (name: string): string => name.replace(/\.evt$/i, "");

/** Sorts after the id of every event that was received before `time`, and before all others. */
export const idAt = (time: number): string => isoTime(Math.max(0, time)).replace(/[-:.Z]/g, "");

export const oldestFirst = (a: { id: string }, b: { id: string }): number => (a.id < b.id ? -1 : a.id > b.id ? 1 : 0);

export function receivedAt(id: string): number {
  const part = (start: number, end: number) => Number(id.slice(start, end));
  return Date.UTC(part(0, 4), part(4, 6) - 1, part(6, 8), part(9, 11), part(11, 13), part(13, 15), part(15, 18));
}

const PER_MILLISECOND = 36 ** 2;
/** Order is kept when the clock is set back by less than this; after a larger step, ids tell the true time. */
const SMALL_STEP_BACK = 60_000;

/** Gives rising ids. `after` is an id that the new one must follow, whatever the clock says. */
export function idSource(): (now: number, after?: string) => string {
  let time = 0;
  let count = 0;
  const format = (at: number) =>
    `${idAt(at)}-` +
    count.toString(36).padStart(2, "0") +
    randomInt(36 ** 6)
      .toString(36)
      .padStart(6, "0");
  return (now, after = "") => {
    if (now > time || now < time - SMALL_STEP_BACK) [time, count] = [Math.floor(now), 0];
    else if (++count === PER_MILLISECOND) [time, count] = [time + 1, 0];
    const id = format(time);
    return id > after ? id : format(receivedAt(after) + 1);
  };
}
