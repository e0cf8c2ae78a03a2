// What our own routers say to those who run the daemon.
import type { Hono } from "hono";
import type { Context } from "../base/context.ts";
import type { Problem, TroubleNotice } from "../base/notices.ts";
import type { AdminEnv } from "../http/visitor.ts";
import type { Remover, Router } from "./router.ts";
import type { RouterSettings } from "./settings.ts";

export type Why = { why: string; remedy?: string };

/** Why no agent has this ticket yet. Undefined if the router cannot say. */
export type ExplainTicket = (ticketId: string) => Why | undefined;

/** `busyMs` is the part of the ready time in which they had accepted a task. */
export type AgentTime = { readyMs: number; busyMs: number };

export type FloorFigures = {
  queues: { name: string; waiting: number; overdue: number; oldestMs?: number | undefined; readyAgents: number }[];
  agents: { id: string; ready: boolean; offered: number; accepted: number }[];
};

/** What a router may offer to those who run the daemon. It is no part of the interface of router modules. */
export interface ManagedRouter extends Router {
  /** It forgets its tickets with the process, so a submit after a crash doubles nothing. A ticket's id is its reference. */
  readonly keepsNothing?: boolean;
  /** Takes what it can of a reloaded config. Settings for another type of router are ignored. */
  reconfigure?(settings: RouterSettings): void;
  /** For `status`, for as long as each lasts. */
  problems?(): Problem[];
  /** Looks at the router once, for any number of tickets. */
  explain?(): ExplainTicket;
  /** For a ticket that an agent may hold, and that is then not canceled. Its `removedBy` is now `by`. */
  removalAsked?(ticketId: string, by: Remover): void;
  /** With full paths, on the admin port. http/access.ts says who reaches each. */
  routes?(): Hono<AdminEnv>;
  /** The agent who signs in by this name. The password is never to be shown. */
  account?(name: string): { id: string; name?: string; password?: string } | undefined;
  /** The name of the queue that a selector leads to, for the reports. */
  queueFor?(scriptSelector: string, groupSelector: string): string;
  /** For the metrics. */
  figures?(): FloorFigures;
  /** Each agent's times since the last call, for the reports. */
  takeAgentTimes?(): Map<string, AgentTime>;
  /** Whether any agent has one. */
  hasPasswords?(): boolean;
  /** That agent has signed out, so no task is to wait for them. */
  signedOut?(agentId: string): Promise<void>;
}

/** The log gets it too, since a site may have no mail configured. */
export function raise({ log, notices }: Context, trouble: TroubleNotice): void {
  const { message, until: _until, ...fields } = trouble;
  log.warn(message, fields);
  notices.emit({ type: "trouble", ...trouble });
}
