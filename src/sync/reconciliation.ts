import { backoff, sleep } from "../base/clock.ts";
import { counted } from "../base/counts.ts";
import { isUnavailable, messageOf } from "../base/errors.ts";
import { LOCAL_BACKGROUND } from "../scheduler/event-type.ts";
import { oldestFirst, TASK } from "../spool/names.ts";
import { isParked } from "../spool/states.ts";
import { STATUS, type Status } from "../task/status.ts";
import type { TaskInbox } from "../workflow/inbox.ts";
import { SIEBEL, type Parts } from "../workflow/parts.ts";
import { UPDATE } from "../workflow/statuses.ts";
import type { TaskRecord } from "../workflow/task-record.ts";
import { LateUpdates } from "./late-updates.ts";
import { answerRepeats } from "./repeat.ts";
import { takeSnapshot, type SnapshotResult } from "./snapshot.ts";

const LOOK_EVERY = 250;
/** A snapshot that fails is trouble at its second failure in a row, or after this long. */
const FAILING_FOR = 60_000;
const MOST_NAMED = 20;
/** Of the tasks that are off a page, this many are asked about every `siebel.syncEvery`, in turn. */
const MOST_OFF_PAGE = 500;

/** `rechecked`: tasks in the spool that Siebel's lists contradict. Each is asked about, and withdrawn or put right. */
export type Reconciled = SnapshotResult & { rechecked?: number };

/** Keeps the spool and Siebel in line: at a start, at a sync, and every `siebel.syncEvery`. */
export class Reconciliation {
  /** Why the snapshot keeps failing. */
  problem: string | undefined;
  readonly #parts: Parts;
  readonly #inbox: TaskInbox;
  readonly #signal: AbortSignal;
  readonly #lateUpdates: LateUpdates;
  readonly #onRepeat: (entry: TaskRecord) => void;
  #offPage = { lastId: "", dueAt: 0 };
  /** At a start and after a sync, until Siebel has given whole lists: every open task without a file is ours. */
  #takingOver = true;
  /** From the last snapshot: tasks at 00 that had no file, and what the administrator has been told of. */
  #unsent = new Set<string>();
  #reported = { "odd-records": new Set<string>(), "other-adapter": new Set<string>() };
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
    signal.addEventListener("abort", () => this.#due.abort());
    spool.onChange((entry) => {
      const finished = entry.kind === TASK && !spool.catalog.has(entry) && spool.history.latest(entry.key);
      if (!finished || !finished.unconfirmed) return;
      this.#lateUpdates.add(entry.key);
      this.#within(siebel.settings().timeout);
    });
  }

  /** Takes over at once. Throws unless Siebel gave both lists. */
  async sync(): Promise<Reconciled> {
    this.#offPage.dueAt = 0;
    const result = await this.#compare(true);
    this.#takingOver ||= Boolean(result.paged);
    return result;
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
        if (isUnavailable(error) && (await destination.failsProbe())) {
          destination.failed(messageOf(error));
          this.#dueAt = 0;
        }
        this.#failed(error, ++failures > 1 || clock.elapsed() - began >= FAILING_FOR);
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

  async #compare(takingOver: boolean): Promise<Reconciled> {
    const { spool, clock, settings } = this.#parts;
    const [began, firstNewId] = [clock.elapsed(), spool.newId()];
    const [listed, unsent, foreign] = [new Set<string>(), new Set<string>(), new Set<string>()];
    let rechecked = 0;
    const takes = (mediaUrl: string, status: Status) => {
      // A NewTask may be on its way, and it knows more than the list: only what stays at 00 is taken.
      if (takingOver || (status === STATUS.new && this.#unsent.has(mediaUrl))) return true;
      (status === STATUS.new ? unsent : foreign).add(mediaUrl);
      return false;
    };
    /** The lists cannot speak for a task whose status has been set since they were asked for, or is being set. */
    const recheck = (entry: TaskRecord) => {
      const isBusy = entry.run && entry.state !== "waiting";
      if (isBusy || isParked(entry.state) || (entry.confirmed?.at ?? -Infinity) >= began) return;
      rechecked++;
      if (entry.recheck) return;
      entry.recheck = true;
      if (entry.state === "waiting") this.#parts.scheduler.look(entry, LOCAL_BACKGROUND);
    };
    const onKnown = (entry: TaskRecord, status: Status) => {
      this.#vouchFor(entry, status);
      if (status === STATUS.new) this.#onRepeat(entry);
      else if (entry.confirmed?.status === STATUS.routed) recheck(entry);
    };
    const parts = { ...this.#parts, inbox: this.#inbox, takes, onKnown, listed };
    const result = await takeSnapshot(parts, { signal: this.#signal });
    this.problem = undefined;
    this.#unsent = unsent;

    const isMissing = (entry: TaskRecord) =>
      entry.kind === TASK &&
      (entry.confirmed !== undefined || entry.id < firstNewId) &&
      !listed.has(entry.key) &&
      entry.confirmed?.status !== STATUS.routed;
    if (result.paged) (await this.#nextOffPage(isMissing)).forEach(recheck);
    else await spool.catalog.walk((entry) => isMissing(entry) && recheck(entry));

    if (unsent.size > 0) this.#planIn(settings.firstRetry);
    // The next page shows once these have moved on.
    if (result.paged && (result.added > 0 || this.#gap === Infinity)) this.#within(Math.min(1000, settings.firstRetry));
    const sync = "run: evtspool sync <spool>";
    this.#report("odd-records", result.problems, "in Siebel cannot be taken over", `Mend them in Siebel, then ${sync}`);
    const remedy = `Another adapter may be running on this Siebel: stop it. To take them over, ${sync}`;
    this.#report("other-adapter", [...foreign], "at 01 in Siebel, with no file in this spool", remedy);
    return { ...result, ...(rechecked > 0 && { rechecked }) };
  }

  /** A page says nothing of the tasks beyond it, and to ask about all of them each time would load Siebel. */
  async #nextOffPage(isOffPage: (entry: TaskRecord) => boolean): Promise<TaskRecord[]> {
    const { spool, clock, siebel } = this.#parts;
    const { lastId, dueAt } = this.#offPage;
    if (clock.elapsed() < dueAt) return [];
    const all: TaskRecord[] = [];
    await spool.catalog.walk((entry) => entry.state === "waiting" && isOffPage(entry) && all.push(entry));
    const from = Math.max(
      0,
      all.sort(oldestFirst).findIndex(({ id }) => id > lastId),
    );
    const next = [...all.slice(from), ...all.slice(0, from)].slice(0, MOST_OFF_PAGE);
    const last = next.at(-1);
    if (last) this.#offPage = { lastId: last.id, dueAt: clock.elapsed() + siebel.settings().syncEvery };
    return next;
  }

  /** The list shows an inherited task as open. That does not speak for a file that was requeued by hand. */
  #vouchFor(entry: TaskRecord, status: Status): void {
    if (entry.unverified?.cause !== "start" || entry.verified) return;
    entry.verified = { since: entry.unverified, status };
    if (entry.run || (entry.wait?.for === "admission" && entry.wait.need.destination === SIEBEL))
      this.#parts.scheduler.look(entry, entry.state === "waiting" ? LOCAL_BACKGROUND : UPDATE);
  }

  /** Only when there is something new among them. */
  #report(code: "odd-records" | "other-adapter", items: string[], what: string, remedy: string): void {
    const before = this.#reported[code];
    this.#reported[code] = new Set(items);
    if (items.every((item) => before.has(item))) return;
    const message = `${counted(items.length, "task")} ${what}. ${items.slice(0, MOST_NAMED).join("; ")}`;
    this.#parts.log.error(message);
    this.#parts.notices.emit({ type: "trouble", code, message, remedy });
  }

  #failed(error: unknown, lasting: boolean): void {
    const message = `The snapshot of Siebel's tasks failed, and is tried again: ${messageOf(error)}`;
    this.#parts.log.warn(message);
    if (!lasting) return;
    if (!this.problem) this.#parts.notices.emit({ type: "trouble", ...SNAPSHOT_FAILED, message });
    this.problem = message;
  }
}

export const SNAPSHOT_FAILED = {
  code: "snapshot-failed",
  remedy: "Until it works, a task whose NewTask or RemoveTask was lost goes unnoticed. Try: evtspool sync <spool>",
};
