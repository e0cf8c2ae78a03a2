// What the administrator's API takes and gives. The web pages import these types, so this file imports nothing.
// Times are ISO 8601 in UTC; a name that ends in Ms is a duration in milliseconds.

export type State =
  "evt" | "xevt" | "waiting" | "error" | "paused" | "retry.evt" | "retry.xevt" | "crash" | "failed" | "hold";

export type Tally = {
  total: number;
  oldestMs?: number;
  states: Record<State, number>;
  /** Events in each band of age; see `Status.ageLimitsMs`. */
  ages: number[];
};
type GroupStatus = Tally & { name: string; paused: boolean };

/** A "problem" needs someone; a "notice" is worth knowing. `<spool>` in a remedy stands for the spool's folder. */
export type Trouble = {
  level: "problem" | "notice";
  code: string;
  message: string;
  remedy: string;
  /** The state of the events that it is about, and the oldest few of them. */
  state?: State;
  examples?: { id: string; key: string; cause?: string }[];
};

/** "silent": a process holds the lock and does not answer. "unknown": one holds it, and this user may not ask it. */
export type DaemonStatus = {
  state: "running" | "stopped" | "silent" | "unknown";
  pid?: number;
  since?: string;
  intakeUrl?: string;
  adminUrl?: string;
};

export type DestinationStatus = {
  name: string;
  state: "up" | "down" | "paused" | "unknown";
  /** Of an outage. */
  since?: string;
  cause?: string;
};

/** "all" is every group, and has the name "". */
export type Pause = { scope: "all" | "group" | "destination"; name: string; since: string };

export type KafkaStatus = {
  brokers: "up" | "down";
  cause?: string;
  lag: { topic: string; partition: number; messages: number }[];
};

export type Status = Tally & {
  spool: string;
  at: string;
  simulated: boolean;
  /** No trouble is a problem. */
  healthy: boolean;
  /** Problems first. */
  trouble: Trouble[];
  daemon: DaemonStatus;
  groups: GroupStatus[];
  /** The upper limit of each band of age. One more band holds all that is older. */
  ageLimitsMs: number[];
  destinations: DestinationStatus[];
  pauses: Pause[];
  freeMegabytes: number;
  kafka?: KafkaStatus;
};

/** The three counts are of the step that ends `at`. */
export type Sample = { at: string; stored: number; finished: number; errors: number; total: number; oldestMs: number };
/** Oldest first, since the daemon started. */
export type Series = { stepMs: number; samples: Sample[] };

/** Every given part must match. Text matches any part of the field, whatever its case. */
export type Filter = {
  group?: string;
  /** "done" is the history. */
  state?: (State | "done")[];
  kind?: string;
  /** A duration such as "30m". */
  olderThan?: string;
  newerThan?: string;
  sender?: string;
  subject?: string;
  error?: string;
  /** In the id, key, sender, recipient, subject, agent or error. */
  text?: string;
};

export type Search = Filter & {
  /** The history too, after the spool. */
  history?: boolean;
  /** Names alone: no file is read unless the filter needs it. */
  brief?: boolean;
  limit?: number;
  /** The `next` of the page before. */
  cursor?: string;
};

export type EventSummary = {
  /** Of the event. A task that comes again has the same key and a new id. */
  id: string;
  kind: string;
  /** A task's MediaURL. */
  key: string;
  group: string;
  state: State | "done";
  received: string;
  ageMs: number;
  /** Relative to the spool. */
  file?: string;
  /** These three are cut at 300 characters. */
  sender?: string;
  recipient?: string;
  subject?: string;
  agentId?: string;
  /** The latest, though it may have got past it since. */
  error?: string;
  finished?: string;
  result?: string;
  /** Where it is and why, in a sentence. A brief search leaves it out. */
  why?: string;
};

/** The spool oldest first, then the history newest first. A page may be short or empty and still have a `next`. */
export type Page = {
  events: EventSummary[];
  next?: string;
  /** Files, or days of history, that are still to be looked at. */
  remaining: number;
};

export type Moment = { at?: string; fact: string; text: string };

export type EventDetail = EventSummary & {
  /** Where it is and why, in a sentence. */
  why: string;
  remedy?: string;
  nextTry?: string;
  /** The last status that evtspool set in Siebel or found there. */
  siebelStatus?: string;
  /** A task's record, with what its steps changed; for another kind, line 1 of its file. */
  fields: Record<string, unknown>;
  timeline: Moment[];
};
/** Newest first. */
export type Details = { events: EventDetail[] };

export type Action = "requeue" | "hold" | "release" | "cancel";

/** `ids` (MediaURLs, event ids or file names) or `filter`, or those of the ids that match it. `{}` matches all. */
export type BulkRequest = {
  ids?: string[];
  filter?: Filter;
  dryRun?: boolean;
  /** The `upTo` of a dry run, so that the filter takes nothing that has arrived since. */
  upTo?: string;
};

type Effect = "changed" | "unchanged" | "refused" | "missing";
export type EventEffect = { key: string; id?: string; from?: State; effect: Effect; note?: string };

export type BulkResult = {
  dryRun: boolean;
  counts: Record<Effect, number>;
  /** For a filter, the first 1,000. */
  events: EventEffect[];
  upTo?: string;
};

/** With neither, it is the whole spool. */
export type PauseTarget = { group?: string; destination?: string; dryRun?: boolean };
export type PauseResult = { changed: boolean; pauses: Pause[] };

/** `running` is false when the tries have to wait for the daemon's start. */
export type FlushResult = { events: number; destinations: string[]; running: boolean };

export type Submission = { tasks?: unknown[]; removals?: string[]; group?: string; dryRun?: boolean };
export type Receipt = { stored: number; repeats: number; removed: number };

export type SyncResult = { found: number; added: number; problems: string[] };
