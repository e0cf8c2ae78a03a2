// What the built-in router's API takes and gives. The web pages import the types alone.
import { z } from "zod";

const { array, object } = z;
const [text, number] = [z.string(), z.number()];

export const readyBody = z.strictObject({ ready: z.boolean() });
export const transferBody = z.strictObject({ queue: text.optional() });

const taskView = object({
  ticketId: text,
  state: z.enum(["offered", "accepted"]),
  /** For an offer: how long it stays open from now, and in all. */
  expiresInMs: number.optional(),
  offerMs: number.optional(),
  activityUrl: text.optional(),
  queue: text,
  ageMs: number,
  /** Who gave it back, and why, oldest first. */
  returns: array(object({ agentId: text, reason: text })),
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
  /** Why the router made the agent not ready. "removed": gone from the config, but still holding tasks. */
  reason: z.enum(["no-answer", "removed"]).optional(),
  skills: array(text),
  capacity: z.record(text, number),
  offered: number,
  accepted: number,
});
export type AgentView = z.infer<typeof agentView>;

/** All that an agent's desktop shows. `queues` are the targets of a transfer. */
export const desk = object({ agent: agentView, tasks: array(taskView), queues: array(text) });
export type Desk = z.infer<typeof desk>;

export const queueView = object({
  name: text,
  skills: array(text),
  priority: number,
  waiting: number,
  /** The age of the oldest waiting task. */
  oldestMs: number.optional(),
  offered: number,
  accepted: number,
  /** Ready agents with the queue's own skills, busy or not. */
  readyAgents: number,
});
export type QueueView = z.infer<typeof queueView>;
