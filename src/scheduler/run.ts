import { unlessAborted } from "../base/abort.ts";
import { Crash, DiskFault, messageOf, Unavailable } from "../base/errors.ts";
import { withoutAddresses } from "../base/redact.ts";
import { shorten } from "../base/text.ts";
import { refOf, type Unverified } from "../spool/catalog.ts";
import { SpoolUnavailable } from "../spool/disk.ts";
import { NotOurs, strikesOf, Unreadable, type EventFile, type Fact, type RunFact } from "../spool/event-file.ts";
import { isSaidToBeHeld, UNSEEN_RELEASE } from "../spool/holds.ts";
import { receivedAt } from "../spool/names.ts";
import { isParked, isRunning, type State } from "../spool/states.ts";
import { Gone, type Ending, type Transaction } from "../spool/transaction.ts";
import type { EventType, Need, Next, NextStep, Wait } from "./event-type.ts";
import type { RunParts, Scheduled } from "./record.ts";
import { giveUpIfHopeless, recordFailure, strike, type Failure } from "./retries.ts";

/** What an event waits for after a run. Undefined: whatever its name calls for. */
export type Rest = Wait | { for: "admission"; need: Need; alone: boolean } | undefined;

/** A step, or a short wait for a turn. */
type Started = { failure: Promise<Failure | void> } | void;

const LONGEST_CAUSE = 1000;
/** For a file that a power cut has brought back, or a copy that has outlived its original. */
const ALREADY_DONE: Next = { type: "done", result: "finished before" };

const isFilesFault = (error: unknown) => error instanceof NotOurs || error instanceof Unreadable;

/** One turn of one event: from its admission, through the steps that it is admitted to at once, to its next wait. */
export class Run {
  again = false;
  readonly #entry: Scheduled;
  readonly #type: EventType;
  readonly #parts: RunParts;
  readonly #abort = new AbortController();
  /** A move by hand replaces it. */
  readonly #unverified: Unverified | undefined;
  /** What the step that has just ended has left for the next transaction. */
  readonly #learnt: Fact[] = [];
  #rest: Rest;
  #begun = false;
  #suspect = false;
  #hasAwaitedTurn = false;
  #interrupted = false;
  #diskFailed = false;

  constructor(entry: Scheduled, type: EventType, parts: RunParts) {
    this.#entry = entry;
    this.#type = type;
    this.#parts = parts;
    this.#unverified = entry.unverified;
  }

  async go(): Promise<Rest> {
    try {
      let started = await this.#withKey((tx) => this.#begin(tx));
      while (started) {
        const failure = await started.failure;
        started = await this.#withKey((tx) => {
          if (this.#learnt.length > 0) tx.note(this.#entry.open as EventFile, this.#learnt.splice(0));
          return failure ? this.#fail(tx, failure) : this.#decide(tx);
        });
      }
    } catch (error) {
      if (!(error instanceof Gone || error instanceof DiskFault)) throw error;
      // A disk fault gets this far only at shutdown. A full disk may still rename, and so spare it a strike.
      this.#entry.open = undefined;
      if (this.#begun) await this.#withKey((tx) => this.#putBack(tx)).catch(() => {});
    }
    this.#entry.open = undefined;
    return this.#wasMoved ? undefined : this.#rest;
  }

  /** Gives up the running step and puts the event back as it was, with no strike. */
  interrupt(): void {
    this.#interrupted = true;
    this.#abort.abort(new Error("the daemon is stopping"));
  }

  get #wasMoved(): boolean {
    return this.#entry.unverified !== this.#unverified || !this.#parts.spool.catalog.has(this.#entry);
  }

  get #queued(): State {
    return this.#suspect ? "retry.evt" : "evt";
  }

  #withKey<T>(action: (tx: Transaction) => Promise<T>): Promise<T> {
    const { retryOnDiskFault, spool, admission } = this.#parts;
    const onFault = (fault: DiskFault) => {
      this.#diskFailed = true;
      // Its folder may stay closed for long, and must hold up neither other groups nor the stop.
      if (fault instanceof SpoolUnavailable) admission.release(this.#entry);
      if (fault instanceof SpoolUnavailable && this.#parts.stopping) throw fault;
    };
    return retryOnDiskFault(() => spool.withKey(this.#entry.key, action), onFault);
  }

  /** The facts go first, so that a file never lacks what its name says. */
  async #rename(tx: Transaction, to: State): Promise<boolean> {
    const entry = this.#entry;
    if (entry.open?.unwritten) await tx.append(entry, entry.open, []);
    return !this.#wasMoved && (entry.state === to || tx.move(entry, to));
  }

  /** The file is read before it is renamed, since one that is not ours must stay untouched. */
  async #begin(tx: Transaction): Promise<Started> {
    const entry = this.#entry;
    const { spool, log } = this.#parts;
    await giveUpIfHopeless(tx, entry, this.#parts);
    const read = await tx.read(entry).catch((error) => (isFilesFault(error) ? error : Promise.reject(error)));
    const file = (entry.open = read instanceof Error ? undefined : read);
    const { state } = entry;
    if (this.#wasMoved || isParked(state)) return;
    if (read instanceof NotOurs) {
      entry.ignored = true;
      this.#rest = { for: "retry" };
      const { key: task, file: name } = refOf(entry);
      return log.warn(`A file is left untouched: ${read.message}.`, { task, file: name });
    }
    if (isRunning(state) && entry.unverified?.cause === "start")
      return strike(tx, entry, { step: file && this.#type.interruptedStep?.(entry, file) }, this.#parts);
    // Nothing runs it, so it was given this name by hand.
    if (isRunning(state)) return void (await tx.move(entry, state === "xevt" ? "evt" : "retry.evt"));
    const strikes = file ? strikesOf(file) : 0;
    this.#suspect = state === "retry.evt" || (state !== "evt" && strikes === 1);
    const isFirst = spool.catalog.isFirst(entry);
    const requeued = await this.#rename(tx, state === "waiting" && isFirst ? state : this.#queued);
    if (!requeued || !isFirst) return;
    if (!file) return this.#fail(tx, { step: "read", error: read });
    entry.ignored = false;
    // evtspool itself requeues a file with a strike as .retry.evt, so this one was renamed by hand.
    const [wasStruck, wasHeld] = [strikes > (state === "evt" ? 0 : 1), isSaidToBeHeld(file.facts)];
    const wasParked = wasHeld || (strikes === 2 && file.facts.at(-1)?.fact === "strike");
    if (wasStruck) await tx.append(entry, file, [{ fact: "requeued" } satisfies RunFact]);
    if (wasHeld) await tx.append(entry, file, [UNSEEN_RELEASE]);
    if (wasParked && entry.unverified?.cause === "start")
      tx.tellOfHand(entry, "rename", `from .${wasHeld ? "hold" : "crash"} to .${state}, while no daemon ran`);
    this.#begun = true;
    return this.#decide(tx);
  }

  /** Starts the next step, or else puts the event where it waits. */
  async #decide(tx: Transaction): Promise<Started> {
    const entry = this.#entry;
    const { spool, admission } = this.#parts;
    const file = entry.open as EventFile;
    if (this.#interrupted) return this.#putBack(tx);
    // The name goes before the next suspect is let in.
    if (entry.state === "retry.xevt") await this.#rename(tx, "retry.evt");
    if (this.#wasMoved) return this.#putBack(tx);
    this.again = false;
    let next: Next;
    try {
      next = spool.history.has(entry.id) ? ALREADY_DONE : this.#type.next(entry, file);
    } catch (error) {
      return this.#fail(tx, { step: "read", error });
    }
    if (next.type === "done") return this.#finish(tx, file, next);
    if (next.type === "wait") return this.#wait(tx, file, next.wait);

    const isRetry = entry.failures?.own && entry.failures.step === next.name;
    const need: Need = isRetry ? { ...next.need, background: "retry" } : next.need;
    const alone = this.#suspect && Boolean(need.siteCode);
    const inPlace = need.inPlace && entry.state === "waiting";
    const refusal = admission.enter(entry, need, alone);
    const mayAwaitTurn = refusal?.for === "turn" && !refusal.behind && entry.state === "xevt" && !this.#hasAwaitedTurn;
    // A kill during the wait must not take what the last step has done.
    if (mayAwaitTurn && file.unwritten) await tx.append(entry, file, []);
    const turn = mayAwaitTurn && admission.awaitTurn(entry, need);
    this.#hasAwaitedTurn = Boolean(turn);
    if (turn) return { failure: turn };
    if (refusal) {
      this.#rest = { for: "admission", need, alone };
      return void (await this.#rename(tx, inPlace || refusal.for === "capacity" ? "waiting" : this.#queued));
    }
    const running = alone ? "retry.xevt" : inPlace ? "waiting" : this.#suspect ? "retry.evt" : "xevt";
    if (entry.state !== running && !(await this.#rename(tx, running))) return;
    // Last, so that no disk fault leaves a step announced that never began.
    if (next.announced?.length || file.unwritten) await tx.append(entry, file, next.announced ?? []);
    if (this.#wasMoved) return;
    // Or a task that kills the process would kill each leader in turn. The last suspect's name must go too.
    if (spool.replica && need.siteCode && !inPlace)
      await (alone ? spool.replica.commitAll() : spool.replica.commitName(entry));
    return { failure: this.#runStep(file, next, alone) };
  }

  async #runStep(file: EventFile, step: NextStep, alone: boolean): Promise<Failure | undefined> {
    const entry = this.#entry;
    const { clock, notices, admission, destinations, settings, retryOnDiskFault, fence } = this.#parts;
    const { signal } = this.#abort;
    const { name, need } = step;
    const destination = destinations.get(need.destination);
    const began = clock.elapsed();
    const record = async (fact: Fact, { sync = false, last = false } = {}) =>
      last && !sync && !signal.aborted ? void this.#learnt.push(fact) : this.#record(file, fact, sync);
    const atDeadline = () => {
      // Time spent waiting for the disk is not the step's.
      if (this.#diskFailed) cancelDeadline = clock.after(settings.stepTimeout, atDeadline);
      else this.#abort.abort(new Error(`${name} passed its deadline of ${settings.stepTimeout / 1000} s`));
      this.#diskFailed = false;
    };
    const onFault = (fault: DiskFault) => {
      if (fault instanceof SpoolUnavailable) throw fault;
      this.#diskFailed = true;
    };
    async function call() {
      fence?.check();
      if (!signal.aborted) await step.run({ signal, alone, record });
    }
    let cancelDeadline = need.ownDeadline ? undefined : clock.after(settings.stepTimeout, atDeadline);
    let failure: Failure | undefined;
    try {
      admission.begin(entry);
      await unlessAborted(signal, () => retryOnDiskFault(call, onFault));
      destination.succeeded();
      if (entry.failures?.step === name) entry.failures = undefined;
    } catch (thrown) {
      const isOutage = signal.aborted && !this.#interrupted && (await destination.failsProbe());
      const error = isOutage ? new Unavailable(messageOf(thrown)) : thrown;
      const own = need.internal ? undefined : need.destination;
      failure = { step: name, error, destination: error instanceof SpoolUnavailable ? error.destination : own };
    }
    cancelDeadline?.();
    notices.emit({ type: "step", event: refOf(entry), step: name, ms: clock.elapsed() - began, ok: !failure });
    return failure;
  }

  /** A step that was given up may still record what it learnt, such as the router's reference. */
  #record(file: EventFile, fact: Fact, sync: boolean): Promise<void> {
    const entry = this.#entry;
    return this.#withKey(async (tx) =>
      tx.append(entry, entry.open === file ? file : await tx.read(entry), [fact], sync),
    );
  }

  async #putBack(tx: Transaction): Promise<void> {
    const { state } = this.#entry;
    await this.#rename(tx, isRunning(state) ? this.#queued : state);
  }

  async #wait(tx: Transaction, file: EventFile, wait: Wait): Promise<void> {
    // It has got through all that could crash.
    if (wait.for === "agent" && strikesOf(file) > 0)
      await tx.append(this.#entry, file, [{ fact: "cleared" } satisfies RunFact]);
    this.#entry.failures &&= undefined;
    this.#rest = wait;
    await this.#rename(tx, "waiting");
  }

  async #finish(tx: Transaction, file: EventFile, { result, status, unconfirmed }: Ending): Promise<void> {
    const { clock, log, notices } = this.#parts;
    const event = refOf(this.#entry);
    this.#type.finishing?.(file);
    await tx.finish(this.#entry, file, { result, status, unconfirmed });
    log.info(`Finished: ${result}.`, { task: event.key, group: event.group });
    notices.emit({ type: "finished", event, result, ageMs: clock.now() - receivedAt(event.id) });
  }

  async #fail(tx: Transaction, failure: Failure): Promise<void> {
    const entry = this.#entry;
    const { open: file } = entry;
    const { step, error } = failure;
    if (this.#interrupted || this.#wasMoved) return this.#putBack(tx);
    // With some to spare, so that a quotation is known where the end cuts it.
    const message = shorten(messageOf(error), 2 * LONGEST_CAUSE);
    const scrubbed = withoutAddresses((file && this.#type.scrub?.(message, file)) ?? message);
    const cause = { whole: shorten(message, LONGEST_CAUSE), scrubbed: shorten(scrubbed, LONGEST_CAUSE) };
    if (error instanceof Crash) return strike(tx, entry, { step, cause }, this.#parts);
    entry.ignored = error instanceof Unreadable;
    this.#rest = await recordFailure(tx, entry, { ...failure, cause }, this.#parts);
  }
}
