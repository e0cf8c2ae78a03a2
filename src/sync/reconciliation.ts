import { backoff, sleep } from "../base/clock.ts";
import { isUnavailable, messageOf } from "../base/errors.ts";
import { LOCAL_BACKGROUND } from "../scheduler/event-type.ts";
import { decodeKey, encodeKey, TASK } from "../spool/names.ts";
import { isParked } from "../spool/states.ts";
import { STATUS, type Status } from "../task/status.ts";
import type { TaskInbox } from "../workflow/inbox.ts";
import { SIEBEL, type Parts } from "../workflow/parts.ts";
import { UPDATE } from "../workflow/statuses.ts";
import type { TaskRecord } from "../workflow/task-record.ts";
import { Findings } from "./findings.ts";
import { LateUpdates } from "./late-updates.ts";
import { OffPage } from "./off-page.ts";
import { previewSync } from "./preview.ts";
import { answerRepeats } from "./repeat.ts";
import { takeSnapshot, type SnapshotResult, type SyncWatch } from "./snapshot.ts";

const LOOK_EVERY = 250;
/** A snapshot that fails is trouble at its second failure in a row, or after this long. */
const FAILING_FOR = 60_000;

/** Keeps the spool and Siebel in line: at a start, at a sync, and every `siebel.syncEvery`. */
export class Reconciliation {
  readonly #parts: Parts;
  readonly #inbox: TaskInbox;
  readonly #signal: AbortSignal;
  readonly #lateUpdates: LateUpdates;
  readonly #onRepeat: (entry: TaskRecord) => void;
  readonly #offPage: OffPage;
  readonly #findings: Findings;
  /** At a start and after a sync, until Siebel has given whole lists: every open task without a file is ours. */
  #takingOver = true;
  /** From the last snapshot: tasks at 00 that had no file. */
  #unsent = new Set<string>();
  /** The time to the next snapshot. It is shortened while something is expected, and doubles back. */
  #gap = Infinity;
  #dueAt = 0;
  #due = new AbortController();

  constructor(parts: Parts, inbox: TaskInbox, signal: AbortSignal) {
    const { spool, siebel } = (this.#parts = parts);
    this.#inbox = inbox;
    this.#onRepeat = inbox.onRepeat = answerRepeats(parts, signal);
    this.#signal = signal;
    this.#lateUpdates = new LateUpdates(parts, inbox);
    this.#offPage = new OffPage(parts);
    this.#findings = new Findings(parts);
    signal.addEventListener("abort", () => this.#due.abort());
    spool.onChange((entry) => {
      const finished = entry.kind === TASK && !spool.catalog.has(entry) && spool.history.latest(entry.key);
      if (!finished || !finished.unconfirmed) return;
      this.#lateUpdates.add(entry.key);
      this.#within(siebel.settings().timeout);
    });
  }

  /** Takes over at once. Throws unless Siebel gave both lists. */
  async sync(watch: SyncWatch = {}): Promise<SnapshotResult> {
    this.#offPage.makeDue();
    const result = await this.#onDemand(this.#compare(true, watch));
    if (!watch.only) this.#takingOver ||= Boolean(result.paged);
    return result;
  }

  /** Brings the next comparison forward. Unlike a sync, it leaves another adapter's tasks alone, and is tried again. */
  compareNow(): void {
    this.#offPage.makeDue();
    this.#planIn(0);
  }

  /** What a sync would do, but for taking over the tasks beyond a page. It changes nothing. */
  async preview(watch: SyncWatch): Promise<SnapshotResult> {
    const { spool, siebel, timeStyle } = this.#parts;
    const check = this.#checker(watch, () => {});
    const { listed, onKnown } = check;
    const result = await this.#onDemand(
      previewSync({ ...watch, siebel, catalog: spool.catalog, timeStyle, listed, onKnown }),
    );
    if (result.paged) (await this.#offPage.peek(check.isMissing)).forEach(check.recheck);
    else await spool.catalog.walk((entry) => check.isMissing(entry) && check.recheck(entry));
    return { ...result, ...check.counts };
  }

  /** What someone's own sync learns of Siebel shows in the status too. */
  async #onDemand(asking: Promise<SnapshotResult>): Promise<SnapshotResult> {
    try {
      const result = await asking;
      this.#findings.endFailure();
      await this.#parts.scheduler.destinations.get(SIEBEL).testNow();
      return result;
    } catch (error) {
      await this.#failed(error, false);
      this.#planIn(this.#parts.settings.firstRetry);
      throw error;
    }
  }

  /** Resolves when the signal aborts. */
  async keepUp(): Promise<void> {
    const { clock, siebel, scheduler, settings, log } = this.#parts;
    const destination = scheduler.destinations.get(SIEBEL);
    for (let failures = 0; !this.#signal.aborted;) {
      const began = clock.elapsed();
      if (began < this.#dueAt || !destination.isUsable) {
        await sleep(clock, Math.max(this.#dueAt - began, LOOK_EVERY), (this.#due = new AbortController()).signal);
        continue;
      }
      this.#dueAt = Infinity;
      this.#gap *= 2;
      try {
        const { paged = false } = await this.#compare(this.#takingOver);
        this.#takingOver &&= paged;
        if (!paged) this.#lateUpdates.forget(began);
        failures = 0;
      } catch (error) {
        if (this.#signal.aborted) return;
        await this.#failed(error, ++failures > 1 || clock.elapsed() - began >= FAILING_FOR);
        this.#planIn(backoff(failures, settings.firstRetry, settings.longestRetry));
      }
      if (destination.isUsable)
        await this.#lateUpdates
          .ask({ signal: this.#signal })
          .catch((error) => log.warn(`Cannot look for an update that took effect late: ${messageOf(error)}`));
      this.#planIn(Math.min(this.#gap, siebel.settings().syncEvery));
    }
  }

  #planIn(ms: number): void {
    const at = this.#parts.clock.elapsed() + ms;
    if (at >= this.#dueAt) return;
    this.#dueAt = at;
    this.#due.abort();
  }

  #within(ms: number): void {
    this.#gap = Math.min(this.#gap, ms);
    this.#planIn(ms);
  }

  /** Finds the tasks in the spool that one pair of lists contradicts. Make it before they are asked for. */
  #checker(watch: SyncWatch, onContradicted: (entry: TaskRecord) => void) {
    const { spool, clock } = this.#parts;
    const [began, firstNewId, listed] = [clock.elapsed(), spool.newId(), new Set<string>()];
    const counts: Pick<SnapshotResult, "rechecked"> = {};
    /** The lists cannot speak for a task whose status has been set since they were asked for, or is being set. */
    const recheck = (entry: TaskRecord) => {
      const isBusy = entry.run && entry.state !== "waiting";
      if (isBusy || isParked(entry.state) || (entry.confirmed?.at ?? -Infinity) >= began) return;
      if (watch.only?.has(entry.key) === false) return;
      counts.rechecked = (counts.rechecked ?? 0) + 1;
      watch.onChange?.(entry.key, "check", { MediaURL: decodeKey(entry) });
      onContradicted(entry);
    };
    const onKnown = (entry: TaskRecord, status: Status) => {
      if (status === STATUS.routing && entry.confirmed?.status === STATUS.routed) recheck(entry);
    };
    const isMissing = (entry: TaskRecord) =>
      entry.kind === TASK &&
      (entry.confirmed !== undefined || entry.id < firstNewId) &&
      !listed.has(entry.key) &&
      entry.confirmed?.status !== STATUS.routed;
    return { listed, counts, recheck, onKnown, isMissing };
  }

  async #compare(takingOver: boolean, watch: SyncWatch = {}): Promise<SnapshotResult> {
    const { spool, scheduler, settings } = this.#parts;
    const [unsent, foreign] = [new Set<string>(), new Set<string>()];
    const check = this.#checker(watch, (entry) => {
      if (entry.recheck) return;
      entry.recheck = true;
      if (entry.state === "waiting") scheduler.look(entry, LOCAL_BACKGROUND);
    });
    const takes = (mediaUrl: string, status: Status) => {
      // A NewTask may be on its way, and it knows more than the list: only what stays at 00 is taken.
      const wanted = takingOver || (status === STATUS.new && this.#unsent.has(mediaUrl));
      if (wanted && (watch.only?.has(encodeKey(TASK, mediaUrl)) ?? true)) return true;
      (status === STATUS.new ? unsent : foreign).add(mediaUrl);
      return false;
    };
    const onKnown = (entry: TaskRecord, status: Status) => {
      this.#vouchFor(entry, status);
      if (status === STATUS.new) this.#onRepeat(entry);
      check.onKnown(entry, status);
    };
    const parts = { ...this.#parts, ...watch, inbox: this.#inbox, takes, onKnown, listed: check.listed };
    const result = await takeSnapshot(parts, { signal: this.#signal });
    this.#findings.endFailure();
    this.#findings.list("odd-records", result.problems);
    this.#findings.list("other-adapter", [...foreign]);
    const isOffPage = (entry: TaskRecord) => check.isMissing(entry) && (watch.only?.has(entry.key) ?? true);
    if (result.paged) (await this.#offPage.next(isOffPage)).forEach(check.recheck);
    else await spool.catalog.walk((entry) => check.isMissing(entry) && check.recheck(entry));
    // What was not confirmed is left to the next comparison, at its usual time.
    if (watch.only) return { ...result, ...check.counts };

    this.#unsent = unsent;
    if (unsent.size > 0) this.#planIn(settings.firstRetry);
    // The next page shows once these have moved on.
    if (result.paged && (result.added > 0 || this.#gap === Infinity)) this.#within(Math.min(1000, settings.firstRetry));
    return { ...result, ...check.counts };
  }

  /** The list shows an inherited task as open. That does not speak for a file that was requeued by hand. */
  #vouchFor(entry: TaskRecord, status: Status): void {
    if (entry.unverified?.cause !== "start" || entry.verified) return;
    entry.verified = { since: entry.unverified, status };
    if (entry.run || (entry.wait?.for === "admission" && entry.wait.need.destination === SIEBEL))
      this.#parts.scheduler.look(entry, entry.state === "waiting" ? LOCAL_BACKGROUND : UPDATE);
  }

  /** A failure that an outage explains is no trouble of its own, unless it lasts. */
  async #failed(error: unknown, lasting: boolean): Promise<void> {
    const destination = this.#parts.scheduler.destinations.get(SIEBEL);
    const isOutage = isUnavailable(error) && (destination.health.state === "down" || (await destination.failsProbe()));
    this.#findings.failed(error, lasting);
    if (!isOutage) return;
    destination.failed(messageOf(error));
    // The snapshot alone may fail like this, and a try at each recovery would take Siebel down again at once.
    if (lasting) return;
    this.#findings.endFailure();
    this.#dueAt = 0;
    this.#due.abort();
  }
}
