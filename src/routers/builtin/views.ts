// What the built-in router's API takes and gives. The web pages import the types alone.
import { z } from "zod";

const { array, object } = z;
const [text, number] = [z.string(), z.number()];

export const readyBody = z.strictObject({ ready: z.boolean() });
export const transferBody = z.strictObject({
  queue: text.optional(),
  agent: text.describe("A colleague's id").optional(),
});
export type TransferBody = z.infer<typeof transferBody>;
export const parkBody = z.strictObject({ until: z.iso.datetime({ offset: true }) });
export const giveBody = z.strictObject({ task: text.describe("A MediaURL"), agent: text });
export const priorityBody = z.strictObject({ task: text.describe("A MediaURL"), priority: z.int() });
export const colleague = object({ id: text, name: text, ready: z.boolean() });
export type Colleague = z.infer<typeof colleague>;
export const returnResult = object({ tasks: array(text).describe("The MediaURLs of those that went back") });
export type ReturnResult = z.infer<typeof returnResult>;
export const doneBody = z.object({
  undoable: z.boolean().describe("Close it only after a few seconds, in which undo keeps it").optional(),
});

const capacity = z.record(text, number);

export const agentBody = z.strictObject({
  name: text.trim().max(200).optional(),
  skills: array(text.max(100)).max(200).optional(),
  capacity: z.union([number, capacity], "write a number of tasks, or one for each channel").optional(),
  password: text.describe("Makes them a local user, or gives them a new one").optional(),
  dryRun: z.boolean().optional(),
});
export type AgentBody = z.infer<typeof agentBody>;

const switchInQuery = z.enum(["true", "false"]);
export const importQuery = z.strictObject({
  dryRun: switchInQuery.optional(),
  removeOthers: switchInQuery.describe("Remove the agents whom the file lacks, but for the config's").optional(),
  reason: text.optional(),
});

const teamChange = object({
  id: text,
  name: text.optional(),
  skills: array(text),
  capacity,
  effect: z.enum(["added", "changed", "unchanged", "removed"]),
});
export type TeamChange = z.infer<typeof teamChange>;

export const teamResult = object({
  dryRun: z.boolean(),
  agents: array(teamChange),
  ignored: array(text).describe("The headings of a file's other columns").optional(),
});
export type TeamResult = z.infer<typeof teamResult>;

/** Another task of the same customer's. `ageMs` counts from its arrival, or for one that is done from its end. */
const relatedTask = object({
  mediaUrl: text,
  subject: text,
  state: z.enum(["waiting", "offered", "accepted", "done"]),
  agentId: text.optional(),
  ageMs: number,
});
export type RelatedTask = z.infer<typeof relatedTask>;

const taskView = object({
  ticketId: text,
  state: z.enum(["offered", "accepted"]),
  /** For an offer: how long it stays open from now, and in all. */
  expiresInMs: number.optional(),
  offerMs: number.optional(),
  /** For an accepted task that was marked done: how long that can still be undone. */
  closesInMs: number.optional(),
  /** It was marked done, and that could not be recorded. */
  doneFailed: z.boolean().optional(),
  /** Who has asked for its removal since it was accepted. A transfer then cancels it. */
  removedBy: z.enum(["siebel", "administrator"]).optional(),
  activityUrl: text.optional(),
  queue: text,
  ageMs: number,
  /** Until an agent has accepted it. */
  dueAt: z.iso.datetime().optional(),
  /** It became theirs with no offer. */
  assigned: z.boolean().optional(),
  /** In a queue that keeps conversations: a few of the customer's other tasks, and how many more are open. */
  related: array(relatedTask).optional(),
  moreRelated: number.optional(),
  /** From whom it came back, and why, oldest first. `by` is who gave it back, if they did not. */
  returns: array(object({ agentId: text, name: text.optional(), reason: text, by: text.optional() })),
  /** These three are for display: their encoded words are decoded. */
  sender: text,
  recipient: text,
  subject: text,
  /** The record as it came, under Siebel's field names. */
  task: object({ MediaURL: text }).catchall(text.optional()),
});
export type TaskView = z.infer<typeof taskView>;

export const agentView = object({
  id: text,
  name: text,
  ready: z.boolean(),
  /** Why the router made the agent not ready. "removed": gone from the team, but still holding tasks. */
  reason: z.enum(["no-answer", "page-closed", "held-too-long", "removed"]).optional(),
  note: text.describe("The reason that they or a supervisor gave for their not being ready").optional(),
  since: z.iso.datetime().describe("When they went ready or not ready").optional(),
  skills: array(text),
  capacity,
  inConfig: z.boolean().describe("Only the config can change them"),
  offered: number,
  accepted: number,
});
export type AgentView = z.infer<typeof agentView>;

export const agentOnFloor = agentView.extend({
  tasks: array(
    object({ mediaUrl: text, queue: text, state: z.enum(["offered", "accepted"]), since: z.iso.datetime() }),
  ),
});
export type AgentOnFloor = z.infer<typeof agentOnFloor>;

/** Why a task left a desk. "withdrawn": by Siebel. "canceled": given back after its removal was asked for. */
const departure = object({
  ticketId: text,
  reason: z.enum([
    "done",
    "rejected",
    "transferred",
    "parked",
    "canceled",
    "no-answer",
    "not-ready",
    "no-capacity",
    "withdrawn",
    "taken-away",
  ]),
  by: text.describe("Who did it, if the agent did not").optional(),
});
export type Departure = z.infer<typeof departure>;

/** All that an agent's desktop shows. */
export const desk = object({
  agent: agentView,
  tasks: array(taskView),
  /** The targets of a transfer. */
  queues: array(text),
  notReadyReasons: array(text),
  parked: array(object({ ticketId: text, mediaUrl: text, subject: text, until: z.iso.datetime() })).optional(),
  /** The latest few. */
  departures: array(departure).optional(),
  /** Siebel is down or paused, so no more tasks reach the queues. */
  waitsForSiebel: z.boolean().optional(),
});
export type Desk = z.infer<typeof desk>;

export const queueView = object({
  name: text,
  skills: array(text),
  priority: number,
  waiting: number,
  /** Waiting or offered, and past the time at which they were due. */
  overdue: number,
  parked: number.optional(),
  /** Those of the waiting that cannot be offered until Siebel answers. */
  waitingForSiebel: number.optional(),
  /** The age of the oldest waiting task. */
  oldestMs: number.optional(),
  offered: number,
  accepted: number,
  /** Ready agents with the queue's own skills, busy or not. */
  readyAgents: number,
});
export type QueueView = z.infer<typeof queueView>;
