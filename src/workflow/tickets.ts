import { LRUCache } from "lru-cache";
import { callWithin } from "../base/abort.ts";
import { backoff, sleep, within } from "../base/clock.ts";
import { codeOf, messageOf } from "../base/errors.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import { isNone, readReference, type Router, type Ticket } from "../routers/router.ts";
import type { StepCall } from "../scheduler/event-type.ts";
import type { Entry } from "../spool/catalog.ts";
import { receivedAt } from "../spool/names.ts";
import { bareTask } from "../task/task.ts";
import type { Situation } from "./decide.ts";
import { clockStartOf, dueAtOf } from "./due.ts";
import { ROUTER, type Parts } from "./parts.ts";
import { dropTicket, report } from "./reports.ts";
import type { Attempt, TaskRecord } from "./task-record.ts";
import { HOLD_REASON, type TaskFact, type TaskState } from "./task-state.ts";

/** A submit that ignores its deadline may still get through. No other is made until this many deadlines have passed. */
const DEADLINES_WAITED = 5;
const MOST_WITHDRAWALS_KEPT = 100_000;

/** A task's dealings with the router. */
export class Tickets {
  /** Tickets that were canceled because their files were gone. A file may yet be put back. */
  readonly withdrawn = new LRUCache<string, true>({ maxSize: MOST_WITHDRAWALS_KEPT, sizeCalculation: () => 1 });
  readonly router: ManagedRouter;
  readonly #parts: Parts;
  readonly #signal: AbortSignal;

  constructor(router: Router, parts: Parts, stopping: AbortSignal) {
    this.#signal = stopping;
    this.router = router;
    this.#parts = parts;
  }

  scriptSelectorOf({ group }: Entry, { scriptSelector, task }: TaskState): string {
    return scriptSelector ?? task.MCA_RerouteScript ?? this.#parts.groups.get(group).scriptSelector;
  }

  /**
   * The line that announces a submit is not synced, and a restored backup would lack it anyway. So any file that has
   * been out of this run's hands may have been submitted, and so may a task that came from Siebel at 01.
   */
  situation(entry: TaskRecord, state: TaskState): Pick<Situation, "mustFind" | "routerKnows" | "findAt" | "cancelAt"> {
    const { ticket, begun, reference } = state.attempt;
    const attempt = entry.attempt?.ticket === ticket ? entry.attempt : undefined;
    const possible = Boolean(begun || entry.unverified || (state.recovered && state.returns === 0));
    const ruledOut = attempt?.absent !== undefined && attempt.absent.since === entry.unverified;
    const { clock } = this.#parts;
    const onTheClock = (at = -Infinity) => (at > clock.elapsed() ? clock.now() + at - clock.elapsed() : 0);
    return {
      mustFind: this.router.find !== undefined && reference === undefined && possible && !ruledOut,
      routerKnows: Boolean(attempt?.heldFor && attempt.followed),
      findAt: onTheClock(attempt?.findAt),
      cancelAt: onTheClock(attempt?.cancelAt),
    };
  }

  /** The lines that go before a submit. To a router that keeps nothing, a resume would be the same as the submit. */
  announcement(entry: Entry, state: TaskState): TaskFact[] {
    const { ticket, begun } = state.attempt;
    const submitted: TaskFact[] = this.router.keepsNothing ? [{ fact: "submitted", ticket, reference: ticket }] : [];
    if (begun) return submitted;
    const scriptSelector = this.scriptSelectorOf(entry, state);
    const queue = this.router.queueFor?.(scriptSelector, this.#parts.groups.get(entry.group).scriptSelector);
    return [{ fact: "ticket", ticket, scriptSelector, ...(queue !== scriptSelector && { queue }) }, ...submitted];
  }

  async submit(entry: TaskRecord, state: TaskState, call: StepCall): Promise<void> {
    const { scheduler, spool } = this.#parts;
    await this.#submit(entry, state, call).finally(() => {
      // It has come back after its deadline, and its task may have been removed, held or deleted since.
      if (!call.signal.aborted) return;
      const { reference, ended } = entry.attempt ?? {};
      if (spool.catalog.has(entry) && entry.state !== "hold")
        return void (reference !== undefined && scheduler.look(entry));
      if (reference !== undefined && !ended && entry.attempt?.ticket === state.attempt.ticket) this.hold(entry, state);
      void this.withdraw(entry);
    });
  }

  async #submit(entry: TaskRecord, state: TaskState, { signal, record }: StepCall): Promise<void> {
    const { clock, log } = this.#parts;
    const ticket = this.#ticketOf(entry, state);
    this.#refuseWhileSubmitting(this.#attemptOf(entry, state));
    const attempt = this.hold(entry, state);
    attempt.absent = undefined;
    try {
      attempt.submittedAt = clock.now();
      attempt.submittingSince = clock.elapsed();
      attempt.reference = readReference(await this.router.submit(ticket, { signal }));
    } catch (error) {
      attempt.submittedAt = clock.now();
      if (entry.attempt === attempt) dropTicket(this.#parts, entry);
      throw error;
    } finally {
      attempt.submittingSince = undefined;
    }
    attempt.followed = true;
    log.debug("Submitted to the router.", { task: ticket.task.MediaURL, ticket: ticket.id });
    if (this.router.keepsNothing) return;
    // For a router that cannot be asked, this line is all that keeps a power cut from causing a second submit.
    const sync = this.router.find === undefined && attempt.heldFor !== undefined;
    await record<TaskFact>(
      { fact: "submitted", ticket: ticket.id, reference: attempt.reference },
      { sync, last: true },
    );
  }

  async find(entry: TaskRecord, state: TaskState, { signal, record }: StepCall): Promise<void> {
    const attempt = this.#attemptOf(entry, state);
    this.#refuseWhileSubmitting(attempt);
    const { unverified } = entry;
    const ticket = this.#ticketOf(entry, state);
    ticket.maybeSubmittedAt = Math.max(attempt.submittedAt ?? 0, unverified?.at ?? ticket.receivedAt);
    try {
      const found = await this.router.find?.(ticket, { signal });
      if (isNone(found)) attempt.absent = { since: unverified };
      else await record<TaskFact>({ fact: "submitted", ticket: ticket.id, reference: readReference(found) });
    } catch (error) {
      if (codeOf(error) !== "TOO_EARLY") throw error;
      const { clock } = this.#parts;
      const retryAt = Number((error as { retryAt?: number }).retryAt) || 0;
      attempt.findAt = clock.elapsed() + Math.max(retryAt - clock.now(), 50);
    }
  }

  async resume(entry: TaskRecord, state: TaskState, reference: string): Promise<void> {
    const { clock, settings } = this.#parts;
    const attempt = this.hold(entry, state);
    if (attempt.followed) return;
    attempt.followed = true;
    const ticket = this.#ticketOf(entry, state);
    try {
      await within(clock, settings.stepTimeout, "resume", this.router.resume?.(ticket, reference));
    } catch (error) {
      attempt.followed = false;
      throw error;
    }
  }

  async cancel(entry: TaskRecord, state: TaskState, reference: string, { signal, record }: StepCall): Promise<void> {
    const { clock, settings } = this.#parts;
    const ticket = this.#ticketOf(entry, state);
    const attempt = this.#attemptOf(entry, state);
    const answer = await this.router.cancel(ticket, reference, { signal });
    if (answer === "canceled") dropTicket(this.#parts, entry);
    else if (answer === "too-late") {
      attempt.cancels = (attempt.cancels ?? 0) + 1;
      attempt.cancelAt = clock.elapsed() + backoff(attempt.cancels, settings.firstRetry, settings.longestRetry);
    } else throw new Error(`the router's cancel must give "canceled" or "too-late"`);
    if (answer !== state.attempt.cancel) await record<TaskFact>({ fact: "cancel", ticket: ticket.id, answer });
  }

  /** Counts the attempt's ticket as one that the router holds. */
  hold(entry: TaskRecord, state: TaskState): Attempt {
    const attempt = this.#attemptOf(entry, state);
    if (!attempt.heldFor) {
      const scriptSelector = this.scriptSelectorOf(entry, state);
      Object.assign(attempt, { heldFor: entry.group, followed: false, scriptSelector });
      this.#parts.scheduler.destinations.get(ROUTER).countPlace(entry.group, 1);
    }
    attempt.reference ??= state.attempt.reference;
    return attempt;
  }

  /** Notes that an earlier run began a submit, and never learnt what came of it. */
  noteUnansweredSubmit(entry: TaskRecord, state: TaskState): void {
    const attempt = this.#attemptOf(entry, state);
    attempt.scriptSelector ??= this.scriptSelectorOf(entry, state);
    attempt.submittedAt ??= entry.unverified?.at;
  }

  /** Takes back the ticket of a file that is gone or on hold, also one that a failed submit may have left there. */
  async withdraw(entry: TaskRecord): Promise<void> {
    const { clock, log, settings, spool, scheduler, fence } = this.#parts;
    const stopped = this.#signal;
    const { attempt } = entry;
    if (!attempt || (attempt.ended && !attempt.heldFor)) return;
    const { ticket: id, mediaUrl, scriptSelector = "", submittedAt: maybeSubmittedAt } = attempt;
    const known = { id, task: bareTask(mediaUrl), scriptSelector, receivedAt: receivedAt(entry.id), maybeSubmittedAt };
    const ticket = { ...known, outcomes: [], recovered: false };
    const gone = () => !spool.catalog.has(entry);
    const unsure =
      maybeSubmittedAt !== undefined && attempt.reference === undefined && !attempt.absent && !attempt.ended;
    // A file that is put back is a new entry, whose ticket is its own again. A submit under way calls this once more.
    const wanted = () =>
      (attempt.heldFor ? attempt.submittingSince === undefined : unsure) &&
      (gone() ? !spool.catalog.get(entry.id) : entry.state === "hold");
    const call = <T>(name: string, action: (signal: AbortSignal) => T | Promise<T>) => {
      fence?.check();
      return callWithin({ clock, ms: settings.stepTimeout, name, stopped }, action);
    };
    const find = async () => {
      if (this.router.limits) await scheduler.awaitRate(entry, ROUTER);
      return wanted() ? call("find", (signal) => this.router.find?.(ticket, { signal })) : undefined;
    };
    for (let failures = 1; wanted() && !stopped.aborted; failures++) {
      try {
        const found = attempt.reference ?? (unsure && this.router.find ? await find() : undefined);
        if (isNone(found)) break;
        const answer = await call("cancel", (signal) => this.router.cancel(ticket, readReference(found), { signal }));
        const canceled = answer === "canceled";
        log.info(`${canceled ? "Withdrawn" : "Too late to withdraw it"} from the router.`, { task: mediaUrl });
        if (gone() && canceled) this.withdrawn.set(id, true);
        else if (gone()) this.router.release?.(id);
        else if (canceled) await report(this.#parts, id, { type: "returned", reason: HOLD_REASON });
        break;
      } catch (error) {
        log.warn(`Cannot withdraw it from the router yet: ${messageOf(error)}`, { task: mediaUrl });
        await sleep(clock, backoff(failures, settings.firstRetry, settings.longestRetry), stopped);
      }
    }
    if (gone()) dropTicket(this.#parts, entry);
  }

  #refuseWhileSubmitting({ submittingSince = -Infinity }: Attempt): void {
    const { clock, settings } = this.#parts;
    if (clock.elapsed() - submittingSince >= DEADLINES_WAITED * settings.stepTimeout) return;
    throw new Error("an earlier submit has not come back yet");
  }

  #attemptOf(entry: TaskRecord, { attempt: { ticket }, task }: TaskState): Attempt {
    if (entry.attempt?.ticket === ticket) return entry.attempt;
    dropTicket(this.#parts, entry);
    return (entry.attempt = { ticket, mediaUrl: task.MediaURL });
  }

  #ticketOf(entry: Entry, state: TaskState): Ticket {
    const { groups, timeStyle } = this.#parts;
    const { priority, forAgent, notBefore, directedAt, attempt } = state;
    return {
      priority,
      startsAt: clockStartOf(state, timeStyle),
      dueAt: dueAtOf(state, groups.get(entry.group), timeStyle),
      acceptedAt: attempt.routed && attempt.endedAt,
      id: state.attempt.ticket,
      task: { ...state.task },
      scriptSelector: this.scriptSelectorOf(entry, state),
      receivedAt: receivedAt(entry.id),
      outcomes: [...state.outcomes],
      attemptTimes: [...state.attemptTimes],
      recovered: state.recovered && state.returns === 0,
      removedBy: state.removedBy ?? (state.settled === undefined ? undefined : "siebel"),
      ...(forAgent !== undefined && { forAgent, notBefore, directedAt }),
    };
  }
}
