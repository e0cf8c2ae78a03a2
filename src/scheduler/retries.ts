// What becomes of an event whose step has failed or crashed: when it is tried again, and when it is parked.
import { backoff } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { isTimeout, isUnavailable } from "../base/errors.ts";
import { parkedMessage } from "../base/notices.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { strikesOf, Unreadable, type EventFile, type RunFact } from "../spool/event-file.ts";
import type { Spool } from "../spool/spool.ts";
import type { Transaction } from "../spool/transaction.ts";
import type { Wait } from "./event-type.ts";
import type { Cause, Failures, RunParts, Scheduled } from "./record.ts";

/** An event that has failed this often while its destination answered is at fault itself. */
const BLAME_AFTER = 2;
/** Of errors in a row, a file takes this many, and then as many again if their cause changes. */
const ERRORS_KEPT = 10;

/** `destination` is down if the error says so. */
export type Failure = { step: string; error: unknown; destination?: string | undefined };
type Blame = { step?: string | undefined; cause?: Cause };

function worthRecording({ facts }: EventFile, cause: string, unreadable: boolean): boolean {
  const inARow = facts.length - 1 - facts.findLastIndex(({ fact }) => fact !== "error");
  const last = facts.at(-1) as RunFact | undefined;
  const changed = last?.fact !== "error" || last.cause !== cause;
  return changed ? inARow < 2 * ERRORS_KEPT : inARow < ERRORS_KEPT && !unreadable;
}

const changedAt = async (spool: Spool, entry: Entry) => (await spool.disk.stat(spool.pathOf(entry)))?.mtimeMs ?? 0;

/** Moves the event to `.error` or `.paused`, and gives its next try. */
export async function recordFailure(
  tx: Transaction,
  entry: Scheduled,
  { step, error, destination, cause: both }: Failure & { cause: Cause },
  { spool, destinations, settings, clock, log, notices }: RunParts,
): Promise<Wait | undefined> {
  const { whole, scrubbed: cause } = both;
  const { firstRetry, longestRetry, failUnreadableAfter } = settings;
  const { open: file, unverified, failures: { count = 0, blame = 0 } = {} } = entry;
  const state = isUnavailable(error) && blame < BLAME_AFTER ? "paused" : "error";
  const unreadable = error instanceof Unreadable;
  const failures: Failures = { step, count: count + 1, cause: both, own: state === "error", blame };
  // The jitter keeps events that failed together from coming back together.
  let delay = Math.min(longestRetry, backoff(count + 1, firstRetry, longestRetry / 1.2) * (1 + Math.random() / 5));

  if (file && worthRecording(file, whole, unreadable)) {
    const nextTry = new Date(clock.now() + delay).toISOString();
    const fact: RunFact = {
      fact: "error",
      step,
      cause: whole,
      state,
      nextTry,
      ...(isTimeout(error) && { timeout: true }),
    };
    await tx.append(entry, file, [fact]);
  }
  if (unreadable) {
    const since = (failures.unreadableSince = await changedAt(spool, entry));
    delay = Math.min(delay, Math.max(firstRetry, since + failUnreadableAfter - clock.now()));
  }
  // The append may have found that an administrator has moved it.
  if (entry.unverified !== unverified || !(await tx.move(entry, state))) return undefined;
  entry.failures = failures;
  // Only now, since all of the above is done again after a disk fault.
  if (state === "paused" && destination) destinations.get((failures.outage = destination)).failed(cause);

  const event = refOf(entry);
  const fields = { task: event.key, group: event.group, cause };
  if (state === "paused") {
    log.info("The event is paused until its destination answers.", fields);
    notices.emit({ type: "paused", event, cause });
  } else {
    // Sites alert on this wording.
    const message =
      `Error invoking method ${step} on event ${event.file}. ` +
      `Event will be reprocessed within ${Math.ceil(delay / 1000)} seconds.`;
    log.error(message, fields);
    notices.emit({ type: "error", event, message, cause });
  }
  return { for: "retry", until: Math.ceil(clock.now() + delay) };
}

async function park(
  tx: Transaction,
  entry: Entry,
  type: "crash" | "failed",
  cause: string | undefined,
  context: Context,
) {
  if (!(await tx.move(entry, type))) return;
  const event = refOf(entry);
  const message = parkedMessage(type, event);
  context.log.error(message, { task: event.key, group: event.group, cause });
  context.notices.emit({ type, event, message, cause });
}

/** Parks a file that has stayed unreadable and unchanged. */
export async function giveUpIfHopeless(tx: Transaction, entry: Scheduled, parts: RunParts): Promise<void> {
  const { unreadableSince = Infinity, cause } = entry.failures ?? {};
  if (entry.state !== "error" || parts.clock.now() - unreadableSince < parts.settings.failUnreadableAfter) return;
  if ((await changedAt(parts.spool, entry)) === unreadableSince)
    await park(tx, entry, "failed", cause?.scrubbed, parts);
}

/** Blames an event that was running when its thread died, or without a `cause` the daemon. */
export async function strike(tx: Transaction, entry: Entry, { step, cause }: Blame, context: Context): Promise<void> {
  const { open: file, unverified } = entry;
  const fact: RunFact = { fact: "strike", strike: entry.state === "retry.xevt" ? 2 : 1, step, cause: cause?.whole };
  // It is there already if the rename has failed before.
  if (file && strikesOf(file) !== fact.strike) await tx.append(entry, file, [fact]);
  if (entry.unverified !== unverified) return;
  if (fact.strike === 2) return park(tx, entry, "crash", cause?.scrubbed, context);
  if (!(await tx.move(entry, "retry.evt"))) return;
  const { file: name, key: task, group } = refOf(entry);
  // Sites alert on this wording.
  context.log.warn(`Event ${name} may have caused crash, requeuing event for one retry.`, {
    task,
    group,
    step,
    cause: cause?.scrubbed,
  });
}
