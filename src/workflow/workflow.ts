import { setMaxListeners } from "node:events";
import type { Router, RouterHost } from "../routers/router.ts";
import { LOCAL_BACKGROUND } from "../scheduler/event-type.ts";
import type { Entry } from "../spool/catalog.ts";
import { TASK } from "../spool/names.ts";
import { STATUS } from "../task/status.ts";
import { TaskInbox } from "./inbox.ts";
import { ROUTER, SIEBEL, type Parts } from "./parts.ts";
import { recoverTickets, snapshotUntilDone } from "./recovery.ts";
import { note, report } from "./reports.ts";
import { takeSnapshot, type SnapshotResult } from "./snapshot.ts";
import { Statuses, UPDATE } from "./statuses.ts";
import { TaskEvents } from "./task-events.ts";
import type { TaskRecord } from "./task-record.ts";
import { HOLD_REASON } from "./task-state.ts";
import { Tickets } from "./tickets.ts";

export type Workflow<R extends Router = Router> = {
  inbox: TaskInbox;
  router: R;
  /** Takes the snapshot now. */
  sync(): Promise<SnapshotResult>;
  /** Call it once the scheduler has started. It resolves when the snapshot has succeeded, or at `stop`. */
  recover(): Promise<void>;
  /** Ends the work in the background. The router may go on reporting until it is closed. */
  stop(): void;
};

/** Joins the pieces that take a task from the inbox to an agent, and gives the scheduler its event type. */
export async function createWorkflow<R extends Router>(
  parts: Parts,
  createRouter: (host: Omit<RouterHost, "options">) => R | Promise<R>,
): Promise<Workflow<R>> {
  const { spool, scheduler, siebel, clock, log, notices } = parts;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const inherited = [...spool.catalog.all()].filter(({ kind }) => kind === TASK);

  const host = { report: report.bind(undefined, parts), note: note.bind(undefined, parts) };
  const router = await createRouter({ clock, log, notices, store: spool.store, ...host });
  const tickets = new Tickets(router, parts);

  async function withdraw(entry: Entry): Promise<void> {
    const ticket = await tickets.withdraw(entry, signal);
    if (ticket) await report(parts, ticket, { type: "returned", reason: HOLD_REASON }).catch(() => {});
  }
  const left = (entry: Entry) => void withdraw(entry);
  const statuses = new Statuses(parts);
  const inbox = new TaskInbox({
    spool,
    log,
    chooseGroup: (task) => parts.groups.choose(task),
    onRepeat: (entry) => void statuses.repeatStatus(entry, signal),
    onRemoval: (entry) => scheduler.look(entry),
  });
  scheduler.addEventType(TASK, new TaskEvents(parts, { router, statuses, tickets, left }));

  const [atSiebel, atRouter] = [scheduler.destinations.get(SIEBEL), scheduler.destinations.get(ROUTER)];
  let counted = false;
  atSiebel.probe = (call) => siebel.probe(call);
  atSiebel.capacity.limits = () => siebel.limits();
  atRouter.probe = router.probe?.bind(router);
  atRouter.capacity.limits = () => {
    const { perSecond, inFlight } = router.limits ?? {};
    // Until the tickets from before this start are counted, and their waiters are in their lanes.
    if (!counted && (perSecond || inFlight !== undefined)) return { perSecond, inFlight: 0 };
    return { perSecond, inFlight, groups: parts.groups.names };
  };

  /** The snapshot shows the task at 00 or 01. That does not speak for a file that was requeued by hand. */
  function onKnown(entry: TaskRecord, status: string): void {
    if (entry.unverified?.cause === "start" && !entry.verified) {
      entry.verified = { since: entry.unverified, status };
      if (entry.run || (entry.wait?.for === "admission" && entry.wait.need.destination === SIEBEL))
        scheduler.look(entry, entry.state === "waiting" ? LOCAL_BACKGROUND : UPDATE);
    }
    if (status === STATUS.new) void statuses.repeatStatus(entry, signal);
  }
  const sync = () => takeSnapshot({ ...parts, inbox, onKnown }, { signal });

  async function recover(): Promise<void> {
    const given = { ...parts, router, tickets, left, sync, signal };
    const snapshot = snapshotUntilDone(given);
    await recoverTickets(given, inherited.splice(0));
    counted = true;
    if (!signal.aborted) router.ready?.();
    await snapshot;
  }
  return { inbox, router, sync, recover, stop: () => stopping.abort() };
}
