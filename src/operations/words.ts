// What the commands, the API and the console show alike. The console's bundle uses this, so it imports nothing of Node's.
import type { State } from "../spool/states.ts";
import { STATUS } from "../task/status.ts";
import type { BulkAction, EventSummary, KafkaStatus, Pause, Tally } from "./api-types.ts";

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Of Siebel's status: "01 (routing)". */
export function statusText(status: string): string {
  const [meaning] = Object.entries(STATUS).find(([, code]) => code === status) ?? [];
  return meaning ? `${status} (${meaning})` : status || "no status";
}

export const PAST_TENSE: Record<BulkAction, string> = {
  requeue: "requeued",
  hold: "put on hold",
  release: "released",
  cancel: "canceled",
};

export type PauseAim = Pick<Pause, "scope" | "name">;

export const aimText = ({ scope, name }: PauseAim): string =>
  scope === "all" ? "every group" : `the ${scope} ${name}`;

export const pauseText = (aim: PauseAim): string => `${capitalised(aimText(aim))} is paused.`;

/** For a list: the error of an event that is failing, and otherwise where it is. */
export function reasonOf({ state, error, why }: EventSummary): string | undefined {
  return ((state === "error" || state === "paused" || state === "failed") && error) || why;
}

/** The two states that follow a crash get a column only while they have an event. */
export const hasColumn = ({ states }: Tally, state: State): boolean => !state.startsWith("retry.") || states[state] > 0;

/** Each topic's partitions, furthest behind first. */
export function lagByTopic({ lag }: KafkaStatus) {
  return [...new Set(lag.map(({ topic }) => topic))].map((topic) => {
    const partitions = lag.filter((each) => each.topic === topic).sort((a, b) => b.messages - a.messages);
    return { topic, partitions, total: partitions.reduce((sum, { messages }) => sum + messages, 0) };
  });
}

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
] as const;

/** An age in its largest unit, and what is left in the next. */
export function ageParts(ms: number): { count: number; unit: (typeof UNITS)[number][0] }[] {
  const at = UNITS.findIndex(([, size]) => ms >= size);
  if (at < 0) return [{ count: 0, unit: "s" }];
  let left = ms;
  return UNITS.slice(at, at + 2).map(([unit, size]) => {
    const count = Math.floor(left / size);
    left %= size;
    return { count, unit };
  });
}

/** "45s", "3h 5m", "2d". */
export function ageText(ms: number): string {
  const parts = ageParts(ms).filter(({ count }, index) => index === 0 || count > 0);
  return parts.map(({ count, unit }) => `${count}${unit}`).join(" ");
}
