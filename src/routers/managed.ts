// What our own routers say to those who run the daemon.
import type { Hono } from "hono";
import type { Context } from "../base/context.ts";
import type { AdminEnv } from "../http/roles.ts";
import type { Router } from "./router.ts";
import type { RouterSettings } from "./settings.ts";

/** A "problem" needs someone; a "notice" is worth knowing. */
export type RouterProblem = { level: "problem" | "notice"; code: string; message: string; remedy: string };

export type Why = { why: string; remedy?: string };

/** Why no agent has this ticket yet. Undefined if the router cannot say. */
export type ExplainTicket = (ticketId: string) => Why | undefined;

/** What a router may offer to those who run the daemon. It is no part of the interface of router modules. */
export interface ManagedRouter extends Router {
  /** Takes what it can of a reloaded config. Settings for another type of router are ignored. */
  reconfigure?(settings: RouterSettings): void;
  /** For `status`, for as long as each lasts. */
  problems?(): RouterProblem[];
  /** Looks at the router once, for any number of tickets. */
  explain?(): ExplainTicket;
  /** With full paths, on the admin port. Whoever has signed in reaches them, so each checks the role itself. */
  routes?(): Hono<AdminEnv>;
  /** The agent who signs in by this name. The password is never to be shown. */
  account?(name: string): { id: string; password?: string } | undefined;
}

export type RouterAlert = { code: string; message: string; remedy: string; task?: string };

/** The log gets it too, since a site may have no mail configured. */
export function raise({ log, notices }: Context, trouble: RouterAlert): void {
  const { message, ...fields } = trouble;
  log.warn(message, fields);
  notices.emit({ type: "trouble", ...trouble });
}
