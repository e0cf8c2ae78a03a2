// What the workflow does after a start, while intake and the scheduler are already going.
import { sleep } from "../base/clock.ts";
import { forEachGently } from "../base/each.ts";
import { DiskFault, messageOf } from "../base/errors.ts";
import type { EventFile, RunFact } from "../spool/event-file.ts";
import { isSaidToBeHeld, UNSEEN_HOLD } from "../spool/holds.ts";
import { isParked } from "../spool/states.ts";
import { Gone, type Transaction } from "../spool/transaction.ts";
import type { Parts } from "./parts.ts";
import { hasNews } from "./statuses.ts";
import { noteWhereBound, tryReadTask, type TaskFile, type TaskRecord } from "./task-record.ts";
import { hasEnded, publicText, type TaskFact } from "./task-state.ts";
import type { Tickets } from "./tickets.ts";

/** The router starts offering after this, even if its queues are not whole yet. */
const PATIENCE = 2000;
const LOOK_EVERY = 50;

/** The process died between a removal and the rename that it calls for, or the removal came during the second crash. */
function hasUntriedRemoval({ facts }: EventFile): boolean {
  const last = (facts as (TaskFact | RunFact)[]).findLast(
    (each) => each.fact === "removal" || (each.fact === "strike" && each.strike === 1),
  );
  return last?.fact === "removal";
}

async function noteUnseenHold(tx: Transaction, entry: TaskRecord): Promise<void> {
  const file = await tx.tryRead(entry);
  if (!file || entry.state !== "hold" || isSaidToBeHeld(file.facts) || hasUntriedRemoval(file)) return;
  await tx.append(entry, file, [UNSEEN_HOLD]);
  tx.tellOfHand(entry, "rename", "to .hold, while no daemon ran");
}

/** Counts the tickets that the router holds and gives it those that agents have. It needs nothing of Siebel. */
export async function recoverTickets(parts: Parts, tickets: Tickets, inherited: TaskRecord[], signal: AbortSignal) {
  const { spool, scheduler, clock, log } = parts;
  let resuming = 0;

  /** Gives the task if an agent has it. */
  async function count(tx: Transaction, entry: TaskRecord): Promise<TaskFile | void> {
    // Put back by hand or by a power cut. Its run deletes it, perhaps just now, and the place would never be freed.
    if (spool.history.has(entry.id)) return;
    const task = await tryReadTask(tx, entry);
    if (!task) return scheduler.passOver(entry);
    noteWhereBound(entry, task.state);
    const { attempt } = task.state;
    const held = attempt.reference !== undefined && !hasEnded(attempt);
    if (held) tickets.hold(entry, task.state);
    if (entry.state === "waiting" && attempt.status && !hasNews(task.state))
      entry.confirmed ??= { status: attempt.status, at: -Infinity };
    // Not waited for, since its folder may be closed.
    if (entry.state === "hold" && !isSaidToBeHeld(task.file.facts))
      void withKey(entry, (later) => noteUnseenHold(later, entry));
    if (isParked(entry.state) && hasUntriedRemoval(task.file))
      void withKey(entry, async (later) => isParked(entry.state) && later.move(entry, "evt"));
    if (held && attempt.routed) return task;
    if (attempt.begun && attempt.reference === undefined && !hasEnded(attempt))
      tickets.noteUnansweredSubmit(entry, task.state);
    if (entry.state === "hold") void tickets.withdraw(entry);
  }

  function withKey<T>({ key }: TaskRecord, action: (tx: Transaction) => Promise<T>): Promise<T | undefined> {
    return scheduler
      .retryOnDiskFault(() => spool.withKey(key, action))
      .catch((error) => (error instanceof DiskFault || error instanceof Gone ? undefined : Promise.reject(error)));
  }

  async function visit(entry: TaskRecord): Promise<void> {
    const state = (await withKey(entry, (tx) => count(tx, entry)))?.state;
    if (!state) return;
    resuming++;
    // Not under the lock, since the router may report from there.
    void tickets
      .resume(entry, state, state.attempt.reference ?? "")
      .catch((error) => {
        const cause = publicText(messageOf(error), state);
        log.warn(`The router cannot resume it yet: ${cause}`, { task: state.task.MediaURL });
      })
      // Its own run tries again.
      .then(() => (resuming--, entry.attempt?.followed || scheduler.look(entry)));
  }

  // A file in the queue holds a ticket only if it had just been woken. Reading a whole backlog for those is worth it
  // only for a router that must know its load before it starts.
  const needsAll = tickets.router.ready !== undefined || tickets.router.limits?.inFlight !== undefined;
  const pending = inherited.filter(({ state }) => state === "waiting");
  await forEachGently(needsAll ? inherited : inherited.filter(({ state }) => state !== "evt"), visit, { signal });

  const isPending = ({ run, wait }: TaskRecord) =>
    run !== undefined || (wait?.for === "admission" && !wait.need.limited);
  for (const end = clock.elapsed() + PATIENCE; !signal.aborted && clock.elapsed() < end;) {
    pending.length = pending.findLastIndex(isPending) + 1;
    if (pending.length + resuming === 0) return;
    await sleep(clock, LOOK_EVERY, signal);
  }
}
