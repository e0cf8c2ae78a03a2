import { setMaxListeners } from "node:events";
import type { Router, RouterHost } from "../routers/router.ts";
import type { Entry } from "../spool/catalog.ts";
import { TASK } from "../spool/names.ts";
import { STATUS } from "../task/status.ts";
import { ROUTER, SIEBEL, type Parts } from "./parts.ts";
import { recover } from "./recovery.ts";
import { Reports } from "./reports.ts";
import { takeSnapshot, type SnapshotResult } from "./snapshot.ts";
import { Statuses } from "./statuses.ts";
import { HOLD_REASON } from "./task-state.ts";
import { TaskInbox } from "./task-inbox.ts";
import { TaskEvents } from "./task-events.ts";
import { Tickets } from "./tickets.ts";

export type Workflow<R extends Router = Router> = {
  inbox: TaskInbox;
  router: R;
  /** Whether a `.waiting` task waits for room at the router. */
  waitsForRoom(entry: Entry): boolean;
  /** Takes the snapshot now. */
  sync(): Promise<SnapshotResult>;
  /** Call it once the scheduler has started. It resolves when the snapshot has succeeded, or at `stop`. */
  recover(): Promise<void>;
  /** Ends the work in the background. The router may go on reporting until it is closed. */
  stop(): void;
};

/** Joins the pieces that take a task from the inbox to an agent, and gives the scheduler its job. */
export async function createWorkflow<R extends Router>(
  parts: Parts,
  createRouter: (host: Omit<RouterHost, "options">) => R | Promise<R>,
): Promise<Workflow<R>> {
  const { spool, scheduler, siebel, clock, log, notices } = parts;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const inherited = [...spool.catalog.all()];

  // A router may report while it is still being created.
  let onEnded: (entry: Entry) => void = () => {};
  const reports = new Reports(parts, (entry) => onEnded(entry));
  const report = reports.report.bind(reports);
  const router = await createRouter({
    clock,
    log,
    notices,
    store: spool.store,
    report,
    note: reports.note.bind(reports),
  });
  const tickets = new Tickets(router, parts);
  onEnded = (entry) => tickets.drop(entry);

  async function withdraw(entry: Entry): Promise<void> {
    const ticket = await tickets.withdraw(entry, signal);
    if (ticket) await report(ticket, { type: "returned", reason: HOLD_REASON }).catch(() => {});
  }

  const statuses = new Statuses(parts);
  const job = new TaskEvents(parts, statuses, tickets, (entry) => void withdraw(entry));
  const inbox = new TaskInbox({
    spool,
    log,
    chooseGroup: (task) => parts.groups.choose(task),
    onRepeat: ({ entry }) => void statuses.updateAgain(entry, signal),
    async onRemoval(entry, file) {
      tickets.room.leave(entry);
      await scheduler.nudge(entry, file);
    },
  });
  scheduler.addEventType(TASK, job);
  scheduler.destinations.register(SIEBEL, (call) => siebel.probe(call));
  scheduler.destinations.register(ROUTER, router.probe?.bind(router));

  function onKnown(entry: Entry, status: string): void {
    statuses.vouchFor(entry, status);
    if (status === STATUS.new) void statuses.updateAgain(entry, signal);
  }
  const sync = () => takeSnapshot({ ...parts, inbox, onKnown }, { signal });

  return {
    inbox,
    router,
    waitsForRoom: (entry) => tickets.room.isWaiting(entry),
    sync,
    recover: () => recover({ ...parts, router, tickets, job, sync }, inherited.splice(0), signal),
    stop() {
      stopping.abort();
      tickets.room.close();
    },
  };
}
