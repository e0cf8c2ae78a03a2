// What the API shows. The web pages import these types, so this file imports nothing.

export type TaskView = {
  ticketId: string;
  state: "offered" | "accepted";
  /** For an offer: how long it stays open from now, and in all. */
  expiresInMs?: number;
  offerMs?: number;
  queue: string;
  ageMs: number;
  /** Who gave it back, and why, oldest first. */
  returns: { agentId: string; reason: string }[];
  activityUrl?: string;
  /** The record, under Siebel's field names. */
  task: { MediaURL: string } & Partial<Record<string, string>>;
};

export type AgentView = {
  id: string;
  name: string;
  ready: boolean;
  /** Why the router made the agent not ready. "removed": gone from the config, but still holding tasks. */
  reason?: "no-answer" | "removed";
  skills: string[];
  capacity: Record<string, number>;
  offered: number;
  accepted: number;
};

/** All that an agent's desktop shows. `queues` are the targets of a transfer. */
export type Desk = { agent: AgentView; tasks: TaskView[]; queues: string[] };

export type QueueView = {
  name: string;
  skills: string[];
  priority: number;
  waiting: number;
  /** The age of the oldest waiting task. */
  oldestMs?: number;
  offered: number;
  accepted: number;
  /** Ready agents with the queue's own skills, busy or not. */
  readyAgents: number;
};
