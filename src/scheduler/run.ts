import type { Context } from "../base/context.ts";
import { DiskFault, Unavailable } from "../base/errors.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { NotOurs, strikesOf, Unreadable, type EventFile, type Fact, type RunFact } from "../spool/event-file.ts";
import { receivedAt } from "../spool/names.ts";
import { Gone, type Ending, type Spool } from "../spool/spool.ts";
import { isQueued, isRunning } from "../spool/states.ts";
import type { Destinations } from "./destinations.ts";
import type { EventType, Next, Step, Wait } from "./event-type.ts";
import type { RetryOnDiskFault } from "./disk-faults.ts";
import type { Failure, Retries } from "./retries.ts";

export type RunParts = Context & {
  spool: Spool;
  destinations: Destinations;
  retries: Retries;
  retryOnDiskFault: RetryOnDiskFault;
  stepTimeout: number;
  /** Told before the event moves: when to wake it, or which destination it calls next. */
  willWait(entry: Entry, wait: Wait): void;
  willNeed(entry: Entry, destination: string | undefined): void;
};

/** For a file that a power cut has brought back, or a copy that has outlived its original. */
const ALREADY_DONE: Next = { type: "done", result: "finished before" };

/** One turn of one event: from its queued state, through its steps, to wherever it rests next. */
export class Run {
  readonly #entry: Entry;
  readonly #job: EventType;
  readonly #parts: RunParts;
  readonly #abort = new AbortController();
  /** The destination that counts this run among its callers. */
  #calling: string | undefined;
  #giveUp: ((reason: Error) => void) | undefined;
  #interrupted = false;
  #diskFailed = false;
  readonly #onDiskFault = () => void (this.#diskFailed = true);

  constructor(entry: Entry, job: EventType, needs: string | undefined, parts: RunParts) {
    this.#entry = entry;
    this.#job = job;
    this.#parts = parts;
    this.#call(needs);
  }

  async go(): Promise<void> {
    try {
      const file = await this.#locked(() => this.#begin());
      if (file) await this.#runSteps(file);
    } catch (error) {
      if (!(error instanceof Gone || error instanceof DiskFault)) throw error;
      // A disk fault gets this far only at shutdown. A full disk may still rename, and so spare it a strike.
      if (error instanceof DiskFault && isRunning(this.#entry.state))
        await this.#locked(() => this.#putBack()).catch(() => {});
    } finally {
      this.#entry.open = undefined;
      this.#call(undefined);
    }
  }

  /** Gives up the running step and puts the event back as it was, with no strike. */
  interrupt(): void {
    this.#interrupted = true;
    this.#giveUp?.(new Error("the daemon is stopping"));
  }

  #locked<T>(action: () => Promise<T>): Promise<T> {
    return this.#parts.retryOnDiskFault(() => this.#parts.spool.locked(this.#entry.key, action), this.#onDiskFault);
  }

  #call(destination: string | undefined): void {
    if (destination === this.#calling) return;
    this.#parts.destinations.shift(this.#calling, destination);
    this.#calling = destination;
  }

  /** The file is read before it is renamed, since one that is not ours must stay untouched. */
  async #begin(): Promise<EventFile | undefined> {
    const entry = this.#entry;
    const { spool, log } = this.#parts;
    if (!isQueued(entry.state)) return undefined;
    let file: EventFile;
    try {
      file = await spool.read(entry);
    } catch (error) {
      if (error instanceof NotOurs) {
        entry.ignored = true;
        log.warn(`A file is left untouched: ${error.message}.`, { task: refOf(entry).key, file: refOf(entry).file });
        return undefined;
      }
      if (!(error instanceof Unreadable)) throw error;
      if (await this.#start()) await this.#fail(undefined, { step: "read", error });
      return undefined;
    }
    entry.ignored = false;
    // evtspool itself requeues a file with a strike as .retry.evt, so this one was renamed by hand.
    const pardoned = strikesOf(file) > (entry.state === "evt" ? 0 : 1);
    if (pardoned) await spool.append(entry, file, [{ fact: "requeued" } satisfies RunFact]);
    return (await this.#start()) ? (entry.open = file) : undefined;
  }

  async #start(): Promise<boolean> {
    const { state } = this.#entry;
    return isQueued(state) && this.#parts.spool.move(this.#entry, state === "evt" ? "xevt" : "retry.xevt");
  }

  async #runSteps(file: EventFile): Promise<void> {
    for (;;) {
      const started = await this.#locked(() => this.#decide(file));
      if (!started) return;
      const failure = await started.outcome;
      if (failure && !this.#interrupted) return this.#locked(() => this.#fail(file, failure));
    }
  }

  /** Starts the next step, or else puts the event where it belongs. */
  async #decide(file: EventFile): Promise<{ outcome: Promise<Failure | undefined> } | void> {
    const entry = this.#entry;
    const { spool, destinations } = this.#parts;
    // An administrator has moved it.
    if (!isRunning(entry.state) || !spool.catalog.has(entry)) return;
    if (this.#interrupted) return this.#putBack();
    let next: Next;
    try {
      next = spool.history.has(entry.id) ? ALREADY_DONE : this.#job.next(entry, file);
    } catch (error) {
      return this.#fail(file, { step: "read", error });
    }
    if (next.type === "done") return this.#finish(file, { result: next.result, status: next.status });
    if (next.type === "wait") return this.#wait(file, next);
    const { needs } = next;
    const admitted = needs !== undefined && needs === this.#calling ? destinations.isUsable(needs) : false;
    if (!admitted && !destinations.isOpen(needs)) {
      this.#parts.willNeed(entry, needs);
      return this.#putBack();
    }
    this.#call(needs);
    return { outcome: this.#runStep(file, next) };
  }

  async #runStep(file: EventFile, step: Step): Promise<Failure | undefined> {
    const { clock, notices, destinations, retries, retryOnDiskFault, stepTimeout } = this.#parts;
    const { name, needs } = step;
    const began = clock.elapsed();
    const record = (fact: Fact, { sync = false } = {}) => this.#record(file, fact, sync);
    const atDeadline = () => {
      // Time spent waiting for the disk is not the step's.
      if (this.#diskFailed) {
        this.#diskFailed = false;
        return void (cancelDeadline = clock.after(stepTimeout, atDeadline));
      }
      // Where a probe can tell whose fault it is, silence counts as an outage.
      const Late = needs !== undefined && destinations.hasProbe(needs) ? Unavailable : Error;
      this.#giveUp?.(new Late(`${name} passed its deadline of ${stepTimeout / 1000} s`));
    };
    let cancelDeadline = clock.after(stepTimeout, atDeadline);
    let failure: Failure | undefined;
    try {
      await new Promise<void>((resolve, reject) => {
        this.#giveUp = (reason) => {
          reject(reason);
          this.#abort.abort(reason);
        };
        const { signal } = this.#abort;
        retryOnDiskFault(
          async () => (signal.aborted ? undefined : step.run({ signal, record })),
          this.#onDiskFault,
        ).then(resolve, reject);
      });
      if (needs !== undefined) destinations.succeeded(needs);
      retries.forget(this.#entry);
    } catch (error) {
      failure = { step: name, needs, error };
    }
    cancelDeadline();
    this.#giveUp = undefined;
    notices.emit({ type: "step", event: refOf(this.#entry), step: name, ms: clock.elapsed() - began, ok: !failure });
    return failure;
  }

  /** A step that was given up may still record what it learnt, such as the router's reference. */
  #record(file: EventFile, fact: Fact, sync: boolean): Promise<void> {
    const entry = this.#entry;
    const { spool } = this.#parts;
    return this.#locked(async () =>
      spool.append(entry, entry.open === file ? file : await spool.read(entry), [fact], sync),
    );
  }

  async #putBack(): Promise<void> {
    await this.#parts.spool.move(this.#entry, this.#entry.state === "xevt" ? "evt" : "retry.evt");
  }

  async #wait(file: EventFile, wait: Wait): Promise<void> {
    const { spool } = this.#parts;
    const cleared: RunFact = { fact: "cleared" };
    if (wait.proven && strikesOf(file) > 0) await spool.append(this.#entry, file, [cleared]);
    if (!isRunning(this.#entry.state)) return;
    this.#parts.willWait(this.#entry, wait);
    await spool.move(this.#entry, "waiting");
  }

  async #finish(file: EventFile, ending: Ending): Promise<void> {
    const { spool, clock, log, notices } = this.#parts;
    const event = refOf(this.#entry);
    await spool.finish(this.#entry, file, ending);
    log.info(`Finished: ${ending.result}.`, { task: event.key, group: event.group });
    notices.emit({ type: "finished", event, result: ending.result, ageMs: clock.now() - receivedAt(event.id) });
  }

  async #fail(file: EventFile | undefined, failure: Failure): Promise<void> {
    const entry = this.#entry;
    if (!isRunning(entry.state) || !this.#parts.spool.catalog.has(entry)) return;
    entry.ignored = failure.error instanceof Unreadable;
    this.#parts.willNeed(entry, failure.needs);
    const scrub = (text: string) => (file && this.#job.scrub ? this.#job.scrub(text, file) : text);
    await this.#parts.retries.record(entry, file, failure, scrub);
  }
}
