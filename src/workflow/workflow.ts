import type { ManagedRouter } from "../routers/managed.ts";
import type { Router, RouterHost, TaskServices } from "../routers/router.ts";
import { TASK } from "../spool/names.ts";
import { heldUpBySiebel } from "./held-up.ts";
import { TaskInbox } from "./inbox.ts";
import { watchOptionalSteps } from "./optional-steps.ts";
import { pastTasks } from "./past-tasks.ts";
import { ROUTER, SIEBEL, type Parts } from "./parts.ts";
import { recoverTickets } from "./recovery.ts";
import { direct, note, report } from "./reports.ts";
import { TaskEvents } from "./task-events.ts";
import { eventIdOf } from "./task-state.ts";
import { Tickets } from "./tickets.ts";

export type Workflow = {
  inbox: TaskInbox;
  router: Router;
  /** Call it once the scheduler has started. It resolves when the router has been told that it may begin. */
  recover(): Promise<void>;
};

/** Joins the pieces that take a task from the inbox to an agent, and gives the scheduler its event type. */
export async function createWorkflow(
  parts: Parts,
  createRouter: (host: Omit<RouterHost, "options">) => Router | Promise<Router>,
  signal: AbortSignal,
): Promise<Workflow> {
  const { spool, scheduler, siebel, clock, log, notices, fence } = parts;
  const inherited = [...spool.catalog.all()].filter(({ kind }) => kind === TASK);

  const groupOf = (ticket: string) => {
    const entry = spool.catalog.get(eventIdOf(ticket));
    return entry && parts.groups.get(entry.group);
  };
  const groupSelectorOf = (ticket: string) => groupOf(ticket)?.scriptSelector;
  const tasks: TaskServices = {
    hoursOf: groupOf,
    customerOf: (task) => parts.groups.customerOf(task),
    finishedSince: (time) => pastTasks(parts, time),
    direct: (ticket, direction, by) => direct(parts, ticket, { ...direction, ...by }),
  };
  const host = { report: report.bind(undefined, parts), note: note.bind(undefined, parts), groupSelectorOf, tasks };
  const heldUp = heldUpBySiebel(parts);
  const router: ManagedRouter = await createRouter({ clock, log, notices, fence, store: spool.store, heldUp, ...host });
  const tickets = new Tickets(router, parts, signal);

  const inbox = new TaskInbox({
    ...parts,
    groups: () => parts.groups,
    onNews: (entry) => scheduler.look(entry),
    onRemoval: (ticket, by) => router.removalAsked?.(ticket, by),
  });
  scheduler.addEventType(TASK, new TaskEvents(parts, tickets));

  const [atSiebel, atRouter] = [scheduler.destinations.get(SIEBEL), scheduler.destinations.get(ROUTER)];
  let counted = false;
  atSiebel.probe = (call) => siebel.probe(call);
  atSiebel.capacity.limits = () => ({
    sessions: siebel.settings().concurrency,
    batchSize: siebel.settings().batchSize,
  });
  atRouter.probe = router.probe?.bind(router);
  atRouter.capacity.limits = () => {
    const { perSecond, inFlight } = router.limits ?? {};
    // Until the tickets from before this start are counted, and their waiters are in their lanes.
    if (!counted && (perSecond || inFlight !== undefined)) return { perSecond, inFlight: 0 };
    return { perSecond, inFlight, groups: parts.groups.names };
  };

  async function recover(): Promise<void> {
    void watchOptionalSteps(parts, signal);
    await recoverTickets(parts, tickets, inherited.splice(0), signal);
    counted = true;
    if (!signal.aborted) router.ready?.();
  }
  return { inbox, router, recover };
}
