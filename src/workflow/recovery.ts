// What the workflow does after a start, while intake and the scheduler are already going.
import { backoff, sleep } from "../base/clock.ts";
import { forEachGently } from "../base/each.ts";
import { isUnavailable, messageOf } from "../base/errors.ts";
import type { Router } from "../routers/router.ts";
import type { Entry } from "../spool/catalog.ts";
import type { EventFile, RunFact } from "../spool/event-file.ts";
import { TASK } from "../spool/names.ts";
import { isParked } from "../spool/states.ts";
import { SIEBEL, type Parts } from "./parts.ts";
import { hasEnded, tryReadTask, type TaskFact, type TaskFile } from "./task-state.ts";
import type { TaskEvents } from "./task-events.ts";
import type { Tickets } from "./tickets.ts";

/** The router starts offering after this, even if the snapshot has not vouched for its queue yet. */
const SNAPSHOT_PATIENCE = 2000;

export type RecoveryParts = Parts & { router: Router; tickets: Tickets; job: TaskEvents; sync(): Promise<unknown> };

/** Repeats the snapshot until it succeeds. `onAnswered` is called once Siebel is up, whatever it said. */
async function snapshotUntilDone(parts: RecoveryParts, signal: AbortSignal, onAnswered: () => void): Promise<void> {
  const { clock, log, notices, settings, scheduler, siebel } = parts;
  for (let failures = 1, reported = false; !signal.aborted; failures++) {
    let down = scheduler.destinations.isPaused(SIEBEL);
    try {
      if (!down) return void (await parts.sync());
    } catch (error) {
      if (signal.aborted) return;
      down = isUnavailable(error) && (await siebel.probe({ signal }).then(() => false, isUnavailable));
      const message = `The snapshot of Siebel's tasks failed, and is tried again: ${messageOf(error)}`;
      log.warn(message);
      if (down) scheduler.destinations.failed(SIEBEL, messageOf(error));
      else if (!reported && !isUnavailable(error)) {
        const remedy = "Tasks that are not in the spool stay unrouted until it works. Try: evtspool sync <spool>";
        notices.emit({ type: "trouble", code: "snapshot-failed", message, remedy });
        reported = true;
      }
    }
    if (!down) onAnswered();
    const delay = backoff(failures, settings.firstRetry, settings.longestRetry);
    await (down ? untilUsable(parts, signal) : sleep(clock, delay, signal));
  }
}

async function untilUsable({ clock, scheduler }: Parts, signal: AbortSignal): Promise<void> {
  do await sleep(clock, 250, signal);
  while (!signal.aborted && !scheduler.destinations.isUsable(SIEBEL));
}

/** The process died between a removal and the rename that it calls for, or the removal came during the second crash. */
function hasUntriedRemoval({ facts }: EventFile): boolean {
  const last = (facts as (TaskFact | RunFact)[]).findLast(
    (each) => each.fact === "removal" || (each.fact === "strike" && each.strike === 1),
  );
  return last?.fact === "removal";
}

/** Gives the router back what it holds, decides every waiting file anew, and takes the snapshot. */
export async function recover(parts: RecoveryParts, inherited: Entry[], signal: AbortSignal): Promise<void> {
  const { spool, scheduler, router, tickets, job, clock, log } = parts;
  let onAnswered = () => {};
  const answered = new Promise<void>((resolve) => (onAnswered = resolve));
  const snapshot = snapshotUntilDone(parts, signal, onAnswered).finally(onAnswered);

  /** `look` runs under the lock and says whether to resume, which must not: the router may report from there. */
  async function visit(entry: Entry, look: (told: TaskFile | undefined) => Promise<boolean>): Promise<boolean> {
    let toResume: TaskFile | undefined;
    await scheduler.tend(entry, async () => {
      const told = await tryReadTask(spool, entry);
      if (await look(told)) toResume = told;
    });
    const reference = toResume?.taskState.attempt.reference;
    if (!toResume || reference === undefined) return false;
    const task = toResume.taskState.task.MediaURL;
    const resumed = tickets.resume(entry, toResume.taskState, reference);
    await resumed.catch((error) => log.warn(`The router cannot resume it yet: ${messageOf(error)}`, { task }));
    return true;
  }

  /** Needs nothing of Siebel. */
  const countHolding = (entry: Entry) =>
    visit(entry, async (told) => {
      if (!told) return (scheduler.passOver(entry), false);
      const { file, taskState } = told;
      if (isParked(entry.state) && hasUntriedRemoval(file)) await spool.move(entry, "evt");
      if (taskState.attempt.reference === undefined || hasEnded(taskState.attempt)) return false;
      tickets.hold(entry, taskState);
      if (entry.state === "hold" && !taskState.attempt.routed) job.left(entry);
      return taskState.attempt.routed !== undefined;
    });

  async function decideWaiting(entry: Entry): Promise<void> {
    if (entry.state !== "waiting") return;
    const resumed = await visit(entry, async (told) => {
      if (told && job.action(entry, told.taskState).do === "resume") return true;
      await scheduler.decideAnew(entry, told?.file);
      return false;
    });
    if (resumed && !tickets.isWithRouter(entry)) await scheduler.wake(entry);
  }

  // A file in the queue holds a ticket only if it had just been woken. Reading a whole backlog for those is worth it
  // only for a router that must know its load before it starts.
  const needsAll = router.ready !== undefined || router.limits?.inFlight !== undefined;
  const tasks = inherited.filter(({ kind }) => kind === TASK);
  const waiting = tasks.filter(({ state }) => state === "waiting");
  await forEachGently(needsAll ? tasks : tasks.filter(({ state }) => state !== "evt"), countHolding, { signal });
  const decided = answered.then(() => forEachGently(waiting, decideWaiting, { signal }));
  const patience = new AbortController();
  await Promise.race([decided, sleep(clock, waiting.length > 0 ? SNAPSHOT_PATIENCE : 0, patience.signal)]);
  patience.abort();
  if (signal.aborted) return;
  tickets.room.open();
  router.ready?.();
  await Promise.all([decided, snapshot]);
}
