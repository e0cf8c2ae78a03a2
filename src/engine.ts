import { setMaxListeners } from "node:events";
import { sleep, within } from "./base/clock.ts";
import type { Context } from "./base/context.ts";
import { messageOf } from "./base/errors.ts";
import { dropEvents, isWholeRequest } from "./intake/drop-events.ts";
import type { Router, RouterHost } from "./routers/router.ts";
import type { SiteCode } from "./scheduler/thread/threads.ts";
import type { Siebel } from "./siebel/siebel.ts";
import { DROP } from "./spool/names.ts";
import { Reconciler } from "./spool/reconciler.ts";
import type { Spool } from "./spool/spool.ts";
import type { WorkerSettings } from "./scheduler/settings.ts";
import { Scheduler } from "./scheduler/scheduler.ts";
import type { TimeStyle } from "./task/time.ts";
import { Reconciliation } from "./sync/reconciliation.ts";
import type { Groups } from "./workflow/groups.ts";
import type { Parts } from "./workflow/parts.ts";
import { createWorkflow, type Workflow } from "./workflow/workflow.ts";

const ROUTER_CLOSES_WITHIN = 5000;
const FOLDERS_CHECKED_EVERY = 30_000;

type EngineOptions = {
  spool: Spool;
  siebel: Siebel;
  siteCode: SiteCode;
  groups: Groups;
  timeStyle: TimeStyle;
  settings: WorkerSettings;
  createRouter: (host: Omit<RouterHost, "options">) => Router | Promise<Router>;
};

/** The daemon without its listeners and its watcher: all that moves files through their states. */
export type Engine = {
  parts: Parts;
  workflow: Workflow;
  /** With the folders, and with Siebel. */
  reconciler: Reconciler;
  reconciliation: Reconciliation;
  /** The inbox works before this. Other event types, and pauses, are set before it. */
  start(): Promise<void>;
  /** Drains, and then closes the router. */
  stop(): Promise<void>;
};

export async function createEngine({ createRouter, ...given }: EngineOptions, context: Context): Promise<Engine> {
  const { spool, groups, settings } = given;
  const scheduler = new Scheduler(spool, settings, context);
  const parts: Parts = { ...context, ...given, scheduler };
  const reconciler = new Reconciler(spool, isWholeRequest, context);
  await reconciler.settleTwins();
  // With a full disk, these are made when they are first needed.
  await Promise.allSettled(groups.names.map((name) => spool.makeGroup(name)));
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const workflow = await createWorkflow(parts, createRouter, stopping.signal);
  scheduler.addEventType(DROP, dropEvents(parts, workflow.inbox));
  const reconciliation = new Reconciliation(parts, workflow.inbox, stopping.signal);
  let recovering: Promise<unknown> | undefined;

  /** A closed folder shows before a task is refused for it. The spool tells the scheduler what it finds. */
  async function checkFolders(): Promise<void> {
    while (!stopping.signal.aborted) {
      await Promise.allSettled(parts.groups.names.map((name) => spool.checkFolder(name)));
      await sleep(context.clock, FOLDERS_CHECKED_EVERY, stopping.signal);
    }
  }

  return {
    parts,
    workflow,
    reconciler,
    reconciliation,
    async start() {
      await scheduler.start();
      recovering = Promise.all([reconciliation.keepUp(), workflow.recover()]);
      void checkFolders();
    },
    async stop() {
      stopping.abort();
      reconciler.close();
      await scheduler.stop();
      const closing = Promise.resolve(recovering).then(() => workflow.router.close?.());
      await within(context.clock, ROUTER_CLOSES_WITHIN, "closing", closing).catch((error) =>
        context.log.warn(`The router did not stop cleanly: ${messageOf(error)}`),
      );
    },
  };
}
