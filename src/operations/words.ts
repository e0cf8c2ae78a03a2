// What the commands, the API and the console show alike. The console's bundle uses this, so it imports nothing of Node's.
import { counted, numberText } from "../base/counts.ts";
import type { State } from "../spool/states.ts";
import { STATUS } from "../task/status.ts";
import type {
  AuditEntry,
  BulkAction,
  EventSummary,
  KafkaStatus,
  NodeStatus,
  Pause,
  SyncResult,
  Tally,
  Test,
} from "./api-types.ts";

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Of Siebel's status: "01 (routing)". */
export function statusText(status: string): string {
  const [meaning] = Object.entries(STATUS).find(([, code]) => code === status) ?? [];
  return meaning ? `${status} (${meaning})` : status || "no status";
}

const PAST_TENSE: Record<BulkAction, string> = {
  requeue: "requeued",
  hold: "put on hold",
  release: "released",
  cancel: "canceled",
};

/** A cancel is done only once Siebel has taken the 03. */
export const outcomeWords = (action: BulkAction, dryRun: boolean): string =>
  dryRun ? `would be ${PAST_TENSE[action]}` : action === "cancel" ? "being canceled" : PAST_TENSE[action];

export function testText({ name, outcome, cause }: Test): string {
  if (outcome === "untested") return `${name} is tested by its next event.`;
  return outcome === "up" ? `${name} answers again.` : `${name} is still down: ${cause}`;
}

export function syncLines({ found, added, rechecked = 0, paged }: SyncResult, dryRun: boolean): string[] {
  const contradicted = `Its lists contradict ${counted(rechecked, "task")} in the spool.`;
  return [
    `Siebel has ${counted(found, "task")} at 00 or 01; ${numberText(added)} ${dryRun ? "would be " : ""}added to the spool.`,
    ...(rechecked > 0
      ? [`${contradicted} Each ${dryRun ? "would be" : "is"} asked about, and withdrawn or put right.`]
      : []),
    ...(paged ? ["A list has exactly 10 tasks, and may be one page of more."] : []),
  ];
}

export const SYNC_CHANGES: Record<SyncResult["tasks"][number]["change"], string> = {
  add: "add and route",
  check: "ask Siebel, and withdraw or put right",
  none: "left alone: it has changed in Siebel or the spool",
};

export type PauseAim = Pick<Pause, "scope" | "name">;

export const aimText = ({ scope, name }: PauseAim): string =>
  scope === "all" ? "every group" : `the ${scope} ${name}`;

export const pauseText = (aim: PauseAim): string => `${capitalised(aimText(aim))} is paused.`;

export const CANCELING = "It is being canceled.";

/** For a list: the error of an event that is failing, and otherwise where it is. */
export function reasonOf({ state, error, why, canceling }: EventSummary): string | undefined {
  if (!error || !["error", "paused", "failed"].includes(state)) return why;
  return canceling ? `${CANCELING} ${error}` : error;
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

export function copyText({ role, behindMs, silentMs }: NodeStatus): string {
  if (role === "missing") return `silent for ${ageText(silentMs)}`;
  if (role === "leader") return "";
  if (behindMs === undefined) return "catching up";
  return behindMs < 1000 ? "up to date" : `${ageText(behindMs)} behind`;
}

/** "45s", "3h 5m", "2d". */
export function ageText(ms: number): string {
  const parts = ageParts(ms).filter(({ count }, index) => index === 0 || count > 0);
  return parts.map(({ count, unit }) => `${count}${unit}`).join(" ");
}

const WAYS: Record<AuditEntry["via"], string> = {
  config: "the config's password",
  password: "password",
  sso: "single sign-on",
  token: "token",
  link: "sign-in link",
  command: "command",
  open: "open port",
  rename: "by hand",
  signal: "signal",
};

export const wayText = (via: AuditEntry["via"]): string => WAYS[via];

/** `what` goes with the record's tasks. */
export function auditWords({ user, role, via, as, from, forwardedFor, about, detail }: AuditEntry) {
  const address = forwardedFor ? `${forwardedFor} through ${from}` : from;
  return {
    who: as ? `${user} as ${as}` : role && via !== "command" ? `${user} (${role})` : user,
    where: [address, wayText(via)].filter(Boolean).join(", "),
    what: [about !== user && about, detail].filter(Boolean).join(": "),
  };
}

/** What goes after the time at which it is due. */
export function dueNote({ dueAt = "", answeredAt, state, canceling }: EventSummary, now: number): string {
  if (answeredAt) return answeredAt <= dueAt ? ", answered in time" : ", answered late";
  return state !== "done" && !canceling && Date.parse(dueAt) < now ? ", overdue" : "";
}
