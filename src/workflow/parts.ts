import type { Context } from "../base/context.ts";
import type { Scheduler } from "../scheduler/scheduler.ts";
import type { WorkerSettings } from "../scheduler/settings.ts";
import type { SiteCode } from "../scheduler/thread/threads.ts";
import type { Siebel } from "../siebel/siebel.ts";
import type { Spool } from "../spool/spool.ts";
import type { Status } from "../task/status.ts";
import type { Task } from "../task/task.ts";
import type { TimeStyle } from "../task/time.ts";
import type { Groups } from "./groups.ts";

/** The names of the two destinations that every task calls. */
export const SIEBEL = "siebel";
export const ROUTER = "router";

/** A status that Siebel has just taken. After a crash it may come again, with the same `id`. */
export type StatusChange = { id: string; task: Task; group: string; status: Status; agentId?: string; reason?: string };

/** What the pieces of the workflow work with. */
export type Parts = Context & {
  spool: Spool;
  scheduler: Scheduler;
  siebel: Siebel;
  siteCode: SiteCode;
  /** Replaced when the config is reloaded. */
  groups: Groups;
  timeStyle: TimeStyle;
  settings: WorkerSettings;
  /** The status counts as set only when this has resolved. */
  onStatus?: (change: StatusChange) => Promise<void>;
};
