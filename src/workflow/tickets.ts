import { backoff, sleep, within } from "../base/clock.ts";
import { codeOf, messageOf } from "../base/errors.ts";
import type { Router, Ticket } from "../routers/router.ts";
import type { Unverified, Entry } from "../spool/catalog.ts";
import { receivedAt } from "../spool/names.ts";
import { bareTask } from "../task/task.ts";
import type { StepCall } from "../scheduler/event-type.ts";
import type { Situation } from "./decide.ts";
import type { Parts } from "./parts.ts";
import { Room } from "./room.ts";
import type { TaskState, TaskFact } from "./task-state.ts";

/** A ticket that the router holds, or is being given. It is enough to withdraw the ticket when the file is gone. */
type Holding = { ticket: string; mediaUrl: string; scriptSelector: string; reference?: string; known: boolean };

/** What this run has learnt about one attempt. */
type Learnt = {
  ticket: string;
  /** A submit began at or before this time and did not come back. */
  submittedAt?: number;
  /** The elapsed time at which a submit began that is still under way. */
  submittingSince?: number;
  /** `find` said "absent" while the entry had this unverified, and no submit has begun since. */
  absent?: { unverified: Unverified | undefined };
  /** Both are elapsed times, which a jump of the clock does not move. */
  findAt?: number;
  cancelAt?: number;
  cancels?: number;
};

/** A submit that ignores its deadline may still get through. No other is made until this many deadlines have passed. */
const DEADLINES_WAITED = 5;
const MOST_WITHDRAWALS_KEPT = 100_000;

/** A task's dealings with the router. */
export class Tickets {
  readonly room: Room;
  readonly #router: Router;
  readonly #parts: Parts;
  readonly #holdings = new Map<Entry, Holding>();
  readonly #learnt = new WeakMap<Entry, Learnt>();
  /** Tickets that were canceled because their files were gone. A file may yet be put back. */
  readonly #withdrawn = new Set<string>();

  constructor(router: Router, parts: Parts) {
    this.#router = router;
    this.#parts = parts;
    this.room = new Room({
      limits: () => router.limits,
      held: () => this.#holdings.size,
      wake: (entry) => void parts.scheduler.wake(entry),
      clock: parts.clock,
    });
  }

  scriptSelectorOf(entry: Entry, taskState: TaskState): string {
    return (
      taskState.scriptSelector ?? taskState.task.MCA_RerouteScript ?? this.#parts.groups.get(entry.group).scriptSelector
    );
  }

  /**
   * The line that announces a submit is not synced, and a restored backup would lack it anyway. So any file that has
   * been out of this run's hands may have been submitted, and so may a task that came from Siebel at 01.
   */
  situation(entry: Entry, taskState: TaskState): Pick<Situation, "mustFind" | "routerKnows" | "findAt" | "cancelAt"> {
    const { ticket, begun, reference } = taskState.attempt;
    const stored = this.#learnt.get(entry);
    const learnt = stored?.ticket === ticket ? stored : undefined;
    const holding = this.#holdings.get(entry);
    const possible = Boolean(begun || entry.unverified || (taskState.recovered && taskState.returns === 0));
    const ruledOut = learnt?.absent !== undefined && learnt.absent.unverified === entry.unverified;
    const { clock } = this.#parts;
    const onTheClock = (at = -Infinity) => (at > clock.elapsed() ? clock.now() + at - clock.elapsed() : 0);
    return {
      mustFind: this.#router.find !== undefined && reference === undefined && possible && !ruledOut,
      routerKnows: holding?.ticket === ticket && holding.known,
      findAt: onTheClock(learnt?.findAt),
      cancelAt: onTheClock(learnt?.cancelAt),
    };
  }

  async submit(entry: Entry, taskState: TaskState, { signal, record }: StepCall): Promise<void> {
    const { clock, log } = this.#parts;
    const ticket = this.#ticketOf(entry, taskState);
    const learnt = this.#learn(entry, taskState);
    this.#refuseWhileSubmitting(learnt);
    const holding = this.hold(entry, taskState);
    this.room.enter(entry);
    learnt.absent = undefined;
    try {
      const announcement: TaskFact = { fact: "ticket", ticket: ticket.id, scriptSelector: ticket.scriptSelector };
      if (!taskState.attempt.begun) await record(announcement);
      signal.throwIfAborted();
      learnt.submittedAt = clock.now();
      learnt.submittingSince = clock.elapsed();
      holding.reference = readReference(await this.#router.submit(ticket, { signal }));
    } catch (error) {
      learnt.submittedAt = clock.now();
      if (this.#holdings.get(entry) === holding) this.drop(entry);
      throw error;
    } finally {
      learnt.submittingSince = undefined;
    }
    holding.known = true;
    log.debug("Submitted to the router.", { task: ticket.task.MediaURL, ticket: ticket.id });
    // For a router that cannot be asked, this line is all that keeps a power cut from causing a second submit.
    const sync = this.#router.find === undefined && this.#holdings.get(entry) === holding;
    await record<TaskFact>({ fact: "submitted", ticket: ticket.id, reference: holding.reference }, { sync });
  }

  async find(entry: Entry, taskState: TaskState, { signal, record }: StepCall): Promise<void> {
    const learnt = this.#learn(entry, taskState);
    this.#refuseWhileSubmitting(learnt);
    const { unverified } = entry;
    const ticket = this.#ticketOf(entry, taskState);
    ticket.maybeSubmittedAt = Math.max(learnt.submittedAt ?? 0, unverified?.at ?? ticket.receivedAt);
    this.room.enter(entry);
    try {
      const found = await this.#router.find?.(ticket, { signal });
      if (found === undefined || found === null || (found as unknown) === false) learnt.absent = { unverified };
      else await record<TaskFact>({ fact: "submitted", ticket: ticket.id, reference: readReference(found) });
    } catch (error) {
      if (codeOf(error) !== "TOO_EARLY") throw error;
      const { clock } = this.#parts;
      const retryAt = Number((error as { retryAt?: number }).retryAt) || 0;
      learnt.findAt = clock.elapsed() + Math.max(retryAt - clock.now(), 50);
    }
  }

  async resume(entry: Entry, taskState: TaskState, reference: string): Promise<void> {
    const holding = this.hold(entry, taskState);
    if (holding.known) return;
    holding.known = true;
    try {
      const { clock, settings } = this.#parts;
      await within(
        clock,
        settings.stepTimeout,
        "resume",
        this.#router.resume?.(this.#ticketOf(entry, taskState), reference),
      );
    } catch (error) {
      holding.known = false;
      throw error;
    }
  }

  async cancel(entry: Entry, taskState: TaskState, reference: string, { signal, record }: StepCall): Promise<void> {
    const { clock, settings } = this.#parts;
    const ticket = this.#ticketOf(entry, taskState);
    const answer = await this.#router.cancel(ticket, reference, { signal });
    if (answer === "canceled") this.drop(entry);
    else if (answer === "too-late") {
      const learnt = this.#learn(entry, taskState);
      learnt.cancels = (learnt.cancels ?? 0) + 1;
      learnt.cancelAt = clock.elapsed() + backoff(learnt.cancels, settings.firstRetry, settings.longestRetry);
    } else throw new Error(`the router's cancel must give "canceled" or "too-late"`);
    if (answer !== taskState.attempt.cancel) await record<TaskFact>({ fact: "cancel", ticket: ticket.id, answer });
  }

  /** Counts the attempt's ticket as one that the router holds. */
  hold(entry: Entry, taskState: TaskState): Holding {
    const { ticket, reference } = taskState.attempt;
    let holding = this.#holdings.get(entry);
    if (holding?.ticket !== ticket) {
      const scriptSelector = this.scriptSelectorOf(entry, taskState);
      this.#holdings.set(
        entry,
        (holding = { ticket, mediaUrl: taskState.task.MediaURL, scriptSelector, known: false }),
      );
    }
    holding.reference ??= reference;
    return holding;
  }

  isWithRouter(entry: Entry): boolean {
    return this.#holdings.get(entry)?.known ?? false;
  }

  /** The router holds it no longer. */
  drop(entry: Entry): void {
    if (this.#holdings.delete(entry)) this.room.callNext();
  }

  /** Takes back the ticket of a file that is gone or on hold. Gives its id if the router has let it go. */
  async withdraw(entry: Entry, signal: AbortSignal): Promise<string | undefined> {
    const { clock, log, settings, spool } = this.#parts;
    this.room.leave(entry);
    const holding = this.#holdings.get(entry);
    if (holding?.reference === undefined) return undefined;
    const { ticket: id, mediaUrl, scriptSelector, reference } = holding;
    const task = bareTask(mediaUrl);
    const ticket = { id, task, scriptSelector, receivedAt: receivedAt(entry.id), outcomes: [], recovered: false };
    const gone = () => !spool.catalog.has(entry);
    const wanted = () => this.#holdings.get(entry) === holding && (gone() || entry.state === "hold");
    // A file that is put back is a new entry, whose ticket is its own again.
    const back = () => gone() && spool.catalog.get(entry.id) !== undefined;
    for (let failures = 1; wanted() && !back() && !signal.aborted; failures++) {
      try {
        const canceled = (await this.#router.cancel(ticket, reference, { signal })) === "canceled";
        log.info(canceled ? "Withdrawn from the router." : "Too late to withdraw it from the router.", {
          task: mediaUrl,
        });
        if (canceled && gone()) this.#keepWithdrawal(id);
        if (!canceled && gone()) this.#router.release?.(id);
        if (gone()) this.drop(entry);
        return canceled ? id : undefined;
      } catch (error) {
        log.warn(`Cannot withdraw it from the router yet: ${messageOf(error)}`, { task: mediaUrl });
        await sleep(clock, backoff(failures, settings.firstRetry, settings.longestRetry), signal);
      }
    }
    if (gone()) this.drop(entry);
    return undefined;
  }

  wasWithdrawn(ticket: string): boolean {
    return this.#withdrawn.has(ticket);
  }

  #keepWithdrawal(ticket: string): void {
    if (this.#withdrawn.add(ticket).size <= MOST_WITHDRAWALS_KEPT) return;
    const [oldest = ""] = this.#withdrawn;
    this.#withdrawn.delete(oldest);
  }

  #refuseWhileSubmitting({ submittingSince = -Infinity }: Learnt): void {
    const { clock, settings } = this.#parts;
    if (clock.elapsed() - submittingSince >= DEADLINES_WAITED * settings.stepTimeout) return;
    throw new Error("an earlier submit has not come back yet");
  }

  #learn(entry: Entry, { attempt: { ticket } }: TaskState): Learnt {
    let learnt = this.#learnt.get(entry);
    if (learnt?.ticket !== ticket) this.#learnt.set(entry, (learnt = { ticket }));
    return learnt;
  }

  #ticketOf(entry: Entry, taskState: TaskState): Ticket {
    return {
      id: taskState.attempt.ticket,
      task: taskState.task,
      scriptSelector: this.scriptSelectorOf(entry, taskState),
      receivedAt: receivedAt(entry.id),
      outcomes: taskState.outcomes,
      attemptTimes: taskState.attemptTimes,
      recovered: taskState.recovered && taskState.returns === 0,
    };
  }
}

/** By now the router has the task, so whatever it gave must do: an error would lead to a second submit. */
function readReference(reference: unknown): string {
  return typeof reference === "string" ? reference : (JSON.stringify(reference) ?? "");
}
