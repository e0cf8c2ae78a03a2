// What the administrator's API takes and gives. Each shape is written once: the routes check requests with these schemas,
// and the types and the OpenAPI description are made from them. The console and the commands import the types alone.
// Times are ISO 8601 in UTC; a name that ends in Ms is a duration in milliseconds.
import { z } from "zod";
import { ROLES, WAYS } from "../base/actor.ts";
import { STATES } from "../spool/states.ts";
import { LARGEST_PAGE, STATES_AND_DONE, type BULK_ACTIONS } from "./selection.ts";

const MOST_IDS = 10_000;

const { array, object } = z;
const [text, number, flag, time] = [z.string(), z.number(), z.boolean(), z.iso.datetime()];
const described = (description: string) => text.describe(description).optional();
const dryRun = flag.describe("Say what would happen, and change nothing").optional();
const upTo = described("The upTo of a dry run of this request, so that just what that showed is taken");
const state = z.enum(STATES);
const stateOrDone = z.enum(STATES_AND_DONE);
export type StateOrDone = z.infer<typeof stateOrDone>;

// Requests

/** Every given part must match. */
export const filter = z.strictObject({
  group: text.optional(),
  state: array(stateOrDone).min(1).describe("Any of these; done is the history").optional(),
  kind: described("task, drop, copy, or one of Kafka's kinds"),
  olderThan: described("A duration such as 30m, since it was received"),
  newerThan: described("A duration such as 1d"),
  sender: described("A whole address for that mailbox, or part of the sender's address or name"),
  subject: described("Part of the subject"),
  error: described("Part of the error that it has not got past; in the history, of its last"),
  text: described("Part of the id, key, sender, recipient, subject, agent, error or dropped file's name"),
});
export type Filter = z.infer<typeof filter>;

export const search = filter.extend({
  history: flag.describe("The history too, after the spool").optional(),
  brief: flag.describe("Leave out what needs the file to be read").optional(),
  count: flag.describe("Give the number of matches in place of the events").optional(),
  ids: array(text).max(LARGEST_PAGE).describe("Only the events with these event ids").optional(),
  limit: z.int().min(1).max(LARGEST_PAGE).describe("100 if left out").optional(),
  cursor: described("The next of the page before"),
});
export type Search = z.infer<typeof search>;

export type BulkAction = (typeof BULK_ACTIONS)[number];

/** `ids` or `filter`, or those of the ids that match it. The filter `{}` matches all. */
export const bulkRequest = z.strictObject({
  ids: array(text).max(MOST_IDS).describe("MediaURLs, event ids or file names").optional(),
  filter: filter.optional(),
  dryRun,
  upTo,
});
export type BulkRequest = z.infer<typeof bulkRequest>;

/** With none of the three, a pause is of every group, and a resume ends every pause. */
export const pauseTarget = z.strictObject({
  everyGroup: flag.describe("The pause of every group, and no other").optional(),
  group: text.optional(),
  destination: text.optional(),
  keepPause: flag.describe("For resume: only allow Siebel's login again, and test the destination").optional(),
  dryRun,
});
export type PauseTarget = z.infer<typeof pauseTarget>;

export const onlyDryRun = z.strictObject({ dryRun });

export const syncRequest = z.strictObject({ dryRun, upTo });
export type SyncRequest = z.infer<typeof syncRequest>;

export const handoverRequest = z.strictObject({
  to: described("A node's name; any that is ready if left out"),
  dryRun,
});
export type HandoverRequest = z.infer<typeof handoverRequest>;

export const forgetRequest = z.strictObject({ node: text, dryRun });
export type ForgetRequest = z.infer<typeof forgetRequest>;

export const submission = (mostTasks: number) =>
  z.strictObject({
    tasks: array(z.unknown()).max(mostTasks).describe("As for POST /tasks").optional(),
    removals: array(text).max(mostTasks).describe("MediaURLs").optional(),
    group: described("Overrides the groups' rules"),
    dryRun,
  });
export type Submission = z.infer<ReturnType<typeof submission>>;

export const auditSearch = z.strictObject({
  user: described("Changes by this person or token, or to them"),
  task: described("A MediaURL, or the id of another kind of event"),
  action: text.optional(),
  from: z.iso.datetime({ offset: true }).optional(),
  to: z.iso.datetime({ offset: true }).describe("Before this time").optional(),
  limit: z.int().min(1).max(LARGEST_PAGE).describe("100 if left out").optional(),
  cursor: described("The next of the page before"),
});
export type AuditSearch = z.infer<typeof auditSearch>;

export const eraseRequest = z.strictObject({ sender: text.max(1000).describe("One mail address"), dryRun });
export type EraseRequest = z.infer<typeof eraseRequest>;

const role = z.enum(ROLES);
const name = text.trim().regex(/^[^:\p{C}]{1,100}$/u, "write at most 100 characters, with no colon");

export const byName = z.strictObject({ name, dryRun });
export type ByName = z.infer<typeof byName>;

export const newUser = byName.extend({ role, password: text });
export type NewUser = z.infer<typeof newUser>;

export const userChange = byName.extend({
  role: role.optional(),
  password: text.optional(),
  disabled: flag.optional(),
});
export type UserChange = z.infer<typeof userChange>;

export const newToken = byName.extend({
  role,
  agent: described("For the role agent: whose desk it opens"),
  expiresIn: described("A duration such as 90d; never if left out"),
});
export type NewToken = z.infer<typeof newToken>;

// Replies

const tally = object({
  total: number,
  oldestMs: number.optional(),
  states: z.record(state, number),
  /** Events in each band of age; see `ageLimitsMs`. */
  ages: array(number),
});
export type Tally = z.infer<typeof tally>;

const trouble = object({
  /** A "problem" needs someone; a "notice" is worth knowing. */
  level: z.enum(["problem", "notice"]),
  code: text,
  /** Which destination, group, queue or task, where the code can be about several. */
  about: text.optional(),
  message: text,
  /** `<spool>` stands for the spool's folder. A command is in the last sentence. */
  remedy: text,
  /** When it began, if that is known. */
  since: time.optional(),
  /** The state of the events that it is about, and the oldest few of them. */
  state: state.optional(),
  examples: array(object({ id: text, key: text, cause: text.optional() })).optional(),
});
export type Trouble = z.infer<typeof trouble>;

const daemonStatus = object({
  /** "silent": a process holds the lock and does not answer. "unknown": one holds it, and this user may not ask it. */
  state: z.enum(["running", "stopped", "silent", "unknown"]),
  pid: number.optional(),
  since: time.optional(),
  intakeUrl: text.optional(),
  adminUrl: text.optional(),
});
export type DaemonStatus = z.infer<typeof daemonStatus>;

const destinationStatus = object({
  name: text,
  state: z.enum(["up", "down", "paused", "unknown"]),
  /** Of an outage. */
  since: time.optional(),
  cause: text.optional(),
});
export type DestinationStatus = z.infer<typeof destinationStatus>;

/** "all" is every group, and has the name "". */
const pause = object({ scope: z.enum(["all", "group", "destination"]), name: text, since: time });
export type Pause = z.infer<typeof pause>;

const kafkaStatus = object({
  brokers: z.enum(["up", "down"]),
  cause: text.optional(),
  lag: array(object({ topic: text, partition: number, messages: number })),
});
export type KafkaStatus = z.infer<typeof kafkaStatus>;

const nodeStatus = object({
  name: text,
  role: z.enum(["leader", "follower", "missing"]),
  version: text,
  silentMs: number.describe("Since its last sign of life"),
  behindMs: number.describe("How far its copy is behind; absent while it has no whole one").optional(),
  differs: array(text).describe("The parts of its config that are not the leader's"),
  fault: described("Why it cannot keep its copy"),
});
export type NodeStatus = z.infer<typeof nodeStatus>;

const clusterStatus = object({
  node: text.describe("The node whose status this is: the leader, if it can be asked"),
  leader: text.optional(),
  database: z.enum(["up", "down"]),
  cause: text.optional(),
  inbox: number.describe("Requests that the leader has yet to store"),
  nodes: array(nodeStatus),
});
export type ClusterStatus = z.infer<typeof clusterStatus>;

export const spoolStatus = object({
  /** No trouble is a problem. */
  healthy: flag,
  /** Problems first. */
  trouble: array(trouble),
  spool: text,
  at: time,
  simulated: flag,
  version: described("The daemon's, or the command's if it is stopped. Absent if one runs and cannot be asked"),
  daemon: daemonStatus,
  ...tally.shape,
  groups: array(object({ name: text, paused: flag, ...tally.shape })),
  ageLimitsMs: array(number).describe("The upper limit of each band of ages; one more band holds all that is older"),
  destinations: array(destinationStatus),
  pauses: array(pause),
  freeMegabytes: number,
  kafka: kafkaStatus.optional(),
  cluster: clusterStatus.optional(),
});
export type SpoolStatus = z.infer<typeof spoolStatus>;

/** The three counts are of the step that ends `at`. */
const sample = object({ at: time, stored: number, finished: number, errors: number, total: number, oldestMs: number });
export type Sample = z.infer<typeof sample>;

/** Oldest first. */
export const series = object({ stepMs: number, samples: array(sample) });
export type Series = z.infer<typeof series>;

const eventSummary = object({
  /** Of the event. A task that comes again has the same key and a new id. */
  id: text,
  kind: text,
  key: text.describe("A task's MediaURL"),
  group: text,
  state: stateOrDone,
  received: time,
  ageMs: number,
  dueAt: time.describe("When its group's service level wants an agent to have accepted it").optional(),
  answeredAt: time.describe("When one first did").optional(),
  priority: number.describe("If a step or a supervisor has set one").optional(),
  /** Relative to the spool. */
  file: text.optional(),
  /** These three have their encoded words decoded, and are cut at 300 characters. */
  sender: text.optional(),
  recipient: text.optional(),
  subject: text.optional(),
  agentId: text.optional(),
  /** The latest, though it may have got past it since. */
  error: text.optional(),
  /** Its removal was asked for in time, and Siebel has yet to take the 03. */
  canceling: flag.optional(),
  finished: time.optional(),
  result: text.optional(),
  /** Where it is and why, in a sentence. A brief search leaves it out. */
  why: text.optional(),
});
export type EventSummary = z.infer<typeof eventSummary>;

/** The spool oldest first, then the history newest first. A page may be short or empty and still have a `next`. */
export const page = object({
  events: array(eventSummary),
  /** For `count`: the matches that this part of the search has found. */
  count: number.optional(),
  next: text.optional(),
  /** Files, or days of history, that are still to be looked at. */
  remaining: number,
});
export type Page = z.infer<typeof page>;

const moment = object({ at: time.optional(), fact: text, text });
export type Moment = z.infer<typeof moment>;

const eventDetail = eventSummary.extend({
  why: text,
  remedy: text.optional(),
  nextTry: time.optional(),
  /** The last status that evtspool set in Siebel or found there. */
  siebelStatus: text.optional(),
  /** A task's record, with what its steps changed; for another kind, line 1 of its file. */
  fields: z.record(text, z.unknown()),
  /** Only a running daemon knows. Absent for an event that is running, parked or done. */
  waitsFor: z.enum(["turn", "destination", "capacity", "time", "agent", "retry", "predecessor"]).optional(),
  /** Of an imported file: how many tasks it brought or removed, and the MediaURLs of the first 100. */
  imported: object({ count: z.number(), keys: array(text) }).optional(),
  timeline: array(moment),
});
export type EventDetail = z.infer<typeof eventDetail>;

/** Newest first. */
export const details = object({ events: array(eventDetail) });
export type Details = z.infer<typeof details>;

const effect = z.enum(["changed", "unchanged", "refused", "missing"]);
const eventEffect = object({
  key: text,
  id: text.optional(),
  from: state.optional(),
  effect,
  note: text.optional(),
  /** The dry run would have changed it, and that is no longer possible. */
  overtaken: flag.optional(),
});
export type EventEffect = z.infer<typeof eventEffect>;

export const bulkResult = object({
  dryRun: flag,
  counts: z.record(effect, number),
  /** For a filter, the first 1,000 and all that were overtaken. */
  events: array(eventEffect),
  upTo: text.optional(),
});
export type BulkResult = z.infer<typeof bulkResult>;

/** How a destination that was down stands after its test. "untested": it has no test but its next event. */
const test = object({ name: text, outcome: z.enum(["up", "down", "untested"]), cause: text.optional() });
export type Test = z.infer<typeof test>;

export const pauseResult = object({ changed: flag, pauses: array(pause), tests: array(test).optional() });
export type PauseResult = z.infer<typeof pauseResult>;

/** `running` is false when the tries have to wait for the daemon's start. */
export const flushResult = object({ events: number, destinations: array(text), tests: array(test), running: flag });
export type FlushResult = z.infer<typeof flushResult>;

/** "check": it is in the spool, and Siebel's lists contradict it. "none": a dry run named it, and it has changed since. */
const syncedTask = object({ key: text, change: z.enum(["add", "check", "none"]), subject: text.optional() });

export const syncResult = object({
  found: number,
  added: number,
  problems: array(text),
  /** A list has exactly 10 tasks, and so may be the first page of more. */
  paged: flag.optional(),
  /** Tasks in the spool that Siebel's lists contradict, if any. Only a running daemon's sync counts them. */
  rechecked: number.optional(),
  /** The first 1,000, and all with "none". */
  tasks: array(syncedTask),
  upTo: text.optional(),
});
export type SyncResult = z.infer<typeof syncResult>;

export const handoverResult = object({ from: text, to: text });
export type HandoverResult = z.infer<typeof handoverResult>;

export const forgetResult = object({ node: text });
export type ForgetResult = z.infer<typeof forgetResult>;

const auditRecord = object({
  at: time,
  id: text,
  user: text,
  role: role.optional(),
  via: z.enum(WAYS),
  as: described("The system user whom they became through sudo"),
  from: described("The address of the request, or the host of the command"),
  forwardedFor: described("The address that a proxy says the request came from"),
  reason: text.optional(),
  action: text,
  about: described("The agent, user, token, group, destination or node"),
  tasks: array(text).describe("MediaURLs, and the ids of other kinds of event").optional(),
  detail: text.optional(),
});

export type AuditEntry = z.infer<typeof auditRecord>;

/** Newest first. A page may be short or empty and still have a `next`. */
export const auditPage = object({ records: array(auditRecord), next: text.optional() });
export type AuditPage = z.infer<typeof auditPage>;

const userView = object({
  name: text,
  role,
  via: z.enum(["config", "password", "sso", "link"]),
  disabled: flag,
  since: time.describe("When they were added, or first came by single sign-on").optional(),
});
export type UserView = z.infer<typeof userView>;

/** After a change, only the accounts with that name. */
export const userList = object({ users: array(userView) });
export type UserList = z.infer<typeof userList>;

const tokenView = object({ name: text, role, agentId: text.optional(), since: time, until: time.optional() });
export const tokenList = object({ tokens: array(tokenView) });
export type TokenList = z.infer<typeof tokenList>;

export const tokenResult = tokenView.extend({ token: described("The secret, which is given only when it is made") });
export type TokenResult = z.infer<typeof tokenResult>;

const erasedItem = object({
  what: z.enum(["task", "message", "file", "history", "node"]),
  name: text.describe("A MediaURL, an event's id, a path in the spool, or a node"),
  note: text,
});
export type ErasedItem = z.infer<typeof erasedItem>;

export const eraseResult = object({
  dryRun: flag,
  counts: object({
    canceled: number.describe("Open tasks"),
    files: number.describe("Files in the spool's folders"),
    records: number.describe("Records in the history"),
    left: number,
  }),
  erased: array(erasedItem).describe("The first 1,000"),
  left: array(erasedItem).describe("What could not be erased, and why; the first 1,000"),
});
export type EraseResult = z.infer<typeof eraseResult>;
