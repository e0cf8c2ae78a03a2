import { backoff } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { isUnavailable, messageOf } from "../base/errors.ts";
import { parkedMessage } from "../base/notices.ts";
import { shorten } from "../base/text.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { NotOurs, Unreadable, type EventFile, type RunFact } from "../spool/event-file.ts";
import type { Spool } from "../spool/spool.ts";
import { isRunning } from "../spool/states.ts";
import type { Destinations } from "./destinations.ts";
import type { WorkerSettings } from "./settings.ts";
import { Timetable } from "./timetable.ts";

/** An event that has failed this often while its destination answered is at fault itself. */
const BLAME_AFTER = 2;
/** Of errors in a row, a file takes this many, and then as many again if their cause changes. */
const ERRORS_KEPT = 10;
const LONGEST_CAUSE = 1000;

export type Failure = { step: string; needs?: string; error: unknown };

type Retry = {
  failures: number;
  cause: string;
  /** The destination that it found down. */
  outage?: string;
  blame: number;
  /** The modification time of a file that could not be read. */
  unreadableSince?: number;
};

function worthRecording({ facts }: EventFile, cause: string, unreadable: boolean): boolean {
  const inARow = facts.length - 1 - facts.findLastIndex(({ fact }) => fact !== "error");
  const last = facts.at(-1) as RunFact | undefined;
  const changed = last?.fact !== "error" || last.cause !== cause;
  return changed ? inARow < 2 * ERRORS_KEPT : inARow < ERRORS_KEPT && !unreadable;
}

/** Events in `.error` and `.paused`: how they get there, and when they leave. */
export class Retries {
  readonly #all = new Map<Entry, Retry>();
  readonly #timetable: Timetable<Entry>;
  readonly #spool: Spool;
  readonly #destinations: Destinations;
  readonly #settings: WorkerSettings;
  readonly #context: Context;

  /** `onDue` must call `retry` under the lock of the entry's key. */
  constructor(
    parts: { spool: Spool; destinations: Destinations; settings: WorkerSettings; onDue: (entry: Entry) => void },
    context: Context,
  ) {
    this.#spool = parts.spool;
    this.#destinations = parts.destinations;
    this.#settings = parts.settings;
    this.#context = context;
    this.#timetable = new Timetable(context.clock, () => context.clock.elapsed(), parts.onDue);
    parts.destinations.onRecovery = (name, atOnce) => {
      for (const [entry, retry] of this.#all) {
        if (retry.outage !== name) continue;
        retry.outage = undefined;
        retry.blame = atOnce ? retry.blame + 1 : 0;
        if (entry.state === "paused") this.hurry(entry);
      }
    };
  }

  /** The latest error and the next try, which the file stops recording after many in a row. */
  about(entry: Entry): { failures: number; cause: string; nextTry?: number } | undefined {
    const retry = this.#all.get(entry);
    const due = this.#timetable.get(entry);
    const { clock } = this.#context;
    const nextTry = due === undefined ? undefined : Math.round(clock.now() + due - clock.elapsed());
    return retry && { failures: retry.failures, cause: retry.cause, nextTry };
  }

  /** Makes its next try now. */
  hurry(entry: Entry): void {
    this.#timetable.set(entry, this.#context.clock.elapsed());
  }

  /** For a file that is found in `.error` or `.paused` with no try planned. */
  ensurePlanned(entry: Entry): void {
    if (this.#timetable.get(entry) === undefined) this.hurry(entry);
  }

  unplan(entry: Entry): void {
    this.#timetable.delete(entry);
  }

  /** It has made progress, or has left. */
  forget(entry: Entry): void {
    this.#all.delete(entry);
  }

  close(): void {
    this.#timetable.clear();
  }

  /** Moves a running event to `.error` or `.paused`. Call it under the lock of its key. */
  async record(entry: Entry, file: EventFile | undefined, failure: Failure, scrub: (text: string) => string) {
    const { step, needs, error } = failure;
    const { clock, log, notices } = this.#context;
    const { failures: before = 0, blame = 0 } = this.#all.get(entry) ?? {};
    const cause = shorten(scrub(messageOf(error)), LONGEST_CAUSE);
    const state = isUnavailable(error) && blame < BLAME_AFTER ? "paused" : "error";
    const unreadable = error instanceof Unreadable;
    const retry: Retry = { failures: before + 1, cause, blame };
    const { firstRetry, longestRetry } = this.#settings;
    // The jitter keeps events that failed together from coming back together.
    let delay = Math.min(longestRetry, backoff(before + 1, firstRetry, longestRetry / 1.2) * (1 + Math.random() / 5));

    if (state === "paused" && needs !== undefined) this.#destinations.failed((retry.outage = needs), cause);
    if (file && worthRecording(file, cause, unreadable)) {
      const fact: RunFact = { fact: "error", step, cause, state, nextTry: new Date(clock.now() + delay).toISOString() };
      await this.#spool.append(entry, file, [fact]);
      // The append may have found that an administrator has moved it.
      if (!isRunning(entry.state)) return;
    }
    if (unreadable) {
      const since = (retry.unreadableSince = await this.#changedAt(entry));
      delay = Math.min(delay, Math.max(firstRetry, since + this.#settings.failUnreadableAfter - clock.now()));
    }
    this.#all.set(entry, retry);
    this.#timetable.set(entry, clock.elapsed() + delay);
    if (!(await this.#spool.move(entry, state))) return;

    const event = refOf(entry);
    const fields = { task: event.key, group: event.group, cause };
    if (state === "paused") {
      log.info("The event is paused until its destination answers.", fields);
      return notices.emit({ type: "paused", event, cause });
    }
    // Sites alert on this wording.
    const message =
      `Error invoking method ${step} on event ${event.file}. ` +
      `Event will be reprocessed within ${Math.ceil(delay / 1000)} seconds.`;
    log.error(message, fields);
    notices.emit({ type: "error", event, message, cause });
  }

  /** Requeues an event whose try is due, or gives up on a file that has stayed unreadable. */
  async retry(entry: Entry): Promise<void> {
    const { unreadableSince, cause } = this.#all.get(entry) ?? {};
    const hopeless =
      unreadableSince !== undefined &&
      this.#context.clock.now() - unreadableSince >= this.#settings.failUnreadableAfter &&
      (await this.#changedAt(entry)) === unreadableSince;
    if (hopeless && entry.state === "error") return this.#giveUp(entry, cause);
    let file: EventFile | undefined;
    try {
      file = await this.#spool.read(entry);
    } catch (error) {
      if (error instanceof NotOurs) return;
      if (!(error instanceof Unreadable)) throw error;
    }
    if (entry.state === "error" || entry.state === "paused") await this.#spool.requeue(entry, file);
  }

  async #giveUp(entry: Entry, cause: string | undefined): Promise<void> {
    if (!(await this.#spool.move(entry, "failed"))) return;
    const event = refOf(entry);
    const message = parkedMessage("failed", event);
    this.#context.log.error(message, { task: event.key, group: event.group, cause });
    this.#context.notices.emit({ type: "failed", event, message, cause });
  }

  async #changedAt(entry: Entry): Promise<number> {
    return (await this.#spool.disk.stat(this.#spool.pathOf(entry)))?.mtimeMs ?? 0;
  }
}
