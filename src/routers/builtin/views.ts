// What the built-in router's API takes and gives. The web pages import the types alone.
import { z } from "zod";

const { array, object } = z;
const [text, number] = [z.string(), z.number()];

export const readyBody = z.strictObject({ ready: z.boolean() });
export const transferBody = z.strictObject({ queue: text.optional() });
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
  reason: z.enum(["no-answer", "page-closed", "removed"]).optional(),
  skills: array(text),
  capacity,
  inConfig: z.boolean().describe("Only the config can change them"),
  offered: number,
  accepted: number,
});
export type AgentView = z.infer<typeof agentView>;

/** Why a task left a desk. "withdrawn": by Siebel. "canceled": given back after its removal was asked for. */
const departure = object({
  ticketId: text,
  reason: z.enum([
    "done",
    "rejected",
    "transferred",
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
  /** Those of them that cannot be offered until Siebel answers. */
  waitingForSiebel: number.optional(),
  /** The age of the oldest waiting task. */
  oldestMs: number.optional(),
  offered: number,
  accepted: number,
  /** Ready agents with the queue's own skills, busy or not. */
  readyAgents: number,
});
export type QueueView = z.infer<typeof queueView>;
