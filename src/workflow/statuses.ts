import { messageOf } from "../base/errors.ts";
import type { Unverified, Entry } from "../spool/catalog.ts";
import { isParked } from "../spool/states.ts";
import { NoSuchActivity, type SiebelRecord } from "../siebel/siebel.ts";
import { isFinal, MCA_LENGTH, STATUS, type Status, type TaskUpdate } from "../task/status.ts";
import type { StepCall } from "../scheduler/event-type.ts";
import { isSettledBy } from "./decide.ts";
import { SIEBEL, type Parts } from "./parts.ts";
import { isClosing, tryReadTask, type TaskState, type TaskFact } from "./task-state.ts";

function statusIn(record: SiebelRecord | undefined): string {
  const status = record?.MCA_RouteStatus || record?.MCA_RoutingStatus;
  return typeof status === "string" ? status.trim() : "";
}

/** A task's dealings with Siebel: setting its status, and asking when what we know may be stale. */
export class Statuses {
  readonly #parts: Parts;
  /** What Siebel showed while the entry had that unverified. */
  readonly #seen = new WeakMap<Entry, { unverified: Unverified | undefined; status: string }>();
  readonly #repeating = new Set<Entry>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** A snapshot has shown the task at 00 or 01. That does not speak for a file that was requeued by hand. */
  vouchFor(entry: Entry, status: string): void {
    if (entry.unverified?.cause === "start") this.#seen.set(entry, { unverified: entry.unverified, status });
  }

  mustQuery(entry: Entry, taskState: TaskState): boolean {
    if (entry.unverified) {
      const seen = this.#seen.get(entry);
      if (seen?.unverified !== entry.unverified) return true;
      // A 01 that is not in the file was set by another host, which the file must record.
      if (seen.status === STATUS.routing && !taskState.everUpdated && !taskState.recovered) return true;
    }
    if (taskState.asked !== undefined || taskState.everUpdated) return false;
    const before = this.#parts.spool.history.latest(entry.key);
    return taskState.bare || taskState.stale || (before !== undefined && before.status !== STATUS.canceled);
  }

  async queryStatus(entry: Entry, taskState: TaskState, { signal, record }: StepCall): Promise<void> {
    const { siebel, spool, log } = this.#parts;
    const { unverified } = entry;
    const status = statusIn(await siebel.queryById(taskState.task.MediaURL, { signal }));
    if (status === STATUS.routing && !taskState.attempt.status && !taskState.bare) {
      // A crash may have come between our 01 and its publication, and after a removal it is not set again.
      const { task, attempt, previous } = taskState;
      const [id, reason] = [`${attempt.ticket}.${status}`, previous?.outcome.reason];
      await this.#parts.onStatus?.({ id, task, group: entry.group, status, reason });
    }
    const afterOurRemoval = !taskState.stale && spool.history.latest(entry.key)?.status === STATUS.canceled;
    if (isSettledBy(taskState, status, afterOurRemoval)) {
      log.info(`Siebel has it at ${status || "no status"}, so there is nothing to do.`, {
        task: taskState.task.MediaURL,
      });
      // If a power cut took this line, the file would swallow the task's next NewTask as a repeat.
      await record<TaskFact>({ fact: "settled", status }, { sync: true });
    } else if (status !== taskState.asked || (status === STATUS.new && taskState.attempt.status === STATUS.routing)) {
      // After a power cut, this line tells a removal's own 03, which must be published, from one that was there before.
      await record<TaskFact>({ fact: "asked", status }, { sync: taskState.bare });
    }
    this.#seen.set(entry, { unverified, status });
  }

  async updateStatus(
    entry: Entry,
    taskState: TaskState,
    status: Status,
    scriptSelector: string,
    call: StepCall,
  ): Promise<void> {
    const { task, attempt, previous } = taskState;
    const update: TaskUpdate = { MediaURL: task.MediaURL, MCA_RoutingStatus: status };
    if (status === STATUS.routing && previous) {
      update.MCA_PreviousTaskID = previous.ticket.slice(-MCA_LENGTH);
      update.MCA_RerouteReason = previous.outcome.reason;
      // A selector that was cut would name another script after a takeover.
      if (scriptSelector.length <= MCA_LENGTH) update.MCA_RerouteScript = scriptSelector;
    }
    if (status === STATUS.failed) update.MCA_RerouteReason = attempt.failed;
    try {
      await this.#parts.siebel.update(update, call);
    } catch (error) {
      // At 01, the transaction that makes the activity may not have been committed yet.
      if (!(error instanceof NoSuchActivity) || status === STATUS.routing) throw error;
      this.#parts.log.warn(`Siebel no longer has the activity, so it ends without ${status}.`, { task: task.MediaURL });
      return call.record<TaskFact>({ fact: "settled", status: "" }, { sync: true });
    }
    await this.#parts.onStatus?.({
      id: `${attempt.ticket}.${status}`,
      task,
      group: entry.group,
      status,
      agentId: attempt.routed?.agentId,
      reason: update.MCA_RerouteReason,
    });
    await call.record<TaskFact>({ fact: "status", status });
  }

  /**
   * Siebel has the task at 00 and resends it until that changes. This is tried once and leaves no line: if it fails,
   * Siebel's next repeat brings another try.
   */
  async updateAgain(entry: Entry, signal: AbortSignal): Promise<void> {
    const { siebel, spool, scheduler, log } = this.#parts;
    if (this.#repeating.has(entry) || !scheduler.destinations.isUsable(SIEBEL)) return;
    this.#repeating.add(entry);
    // The update is handed over under the lock, so that it cannot overtake a later status.
    const start = (asked: boolean) =>
      spool.locked(entry.key, async () => {
        const taskState = (await tryReadTask(spool, entry))?.taskState;
        if (!taskState || isClosing(taskState) || !spool.catalog.isFirst(entry)) return {};
        const { MediaURL } = taskState.task;
        // Otherwise its own next step sets the status.
        if (!taskState.attempt.status && !isParked(entry.state)) return {};
        if (!asked && this.mustQuery(entry, taskState)) return { query: siebel.queryById(MediaURL, { signal }) };
        const status = taskState.attempt.routed ? STATUS.routed : STATUS.routing;
        return { update: siebel.update({ MediaURL, MCA_RoutingStatus: status }, { signal }) };
      });
    try {
      const { query, update } = await start(false);
      await (query && !isFinal(statusIn(await query)) ? (await start(true)).update : update);
    } catch (error) {
      log.debug(`Cannot set the status again: ${messageOf(error)}`, { event: entry.stem });
    } finally {
      this.#repeating.delete(entry);
    }
  }
}
