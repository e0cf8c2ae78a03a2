import { messageOf } from "../base/errors.ts";
import { LOCAL_STEP, type Need, type StepCall } from "../scheduler/event-type.ts";
import { NoSuchActivity, type SiebelRecord } from "../siebel/siebel.ts";
import { isParked } from "../spool/states.ts";
import { isFinal, MCA_LENGTH, STATUS, type Status, type TaskUpdate } from "../task/status.ts";
import { isSettledBy } from "./decide.ts";
import { SIEBEL, type Parts } from "./parts.ts";
import { tryReadTask, type TaskRecord } from "./task-record.ts";
import { isClosing, type TaskFact, type TaskState } from "./task-state.ts";

export const QUERY: Need = { destination: SIEBEL, lane: "query", ownDeadline: true };
export const UPDATE: Need = { ...QUERY, lane: "update", batched: true };
/** For files that have been out of our hands. */
export const VERIFY: Need = { ...QUERY, lane: "verify", background: "check", inPlace: true };
/** For tasks that Siebel has sent again. */
const QUERY_REPEAT: Need = { ...QUERY, lane: "query repeat", background: "check" };
const UPDATE_REPEAT: Need = { ...UPDATE, background: "check" };

function statusIn(record: SiebelRecord | undefined): string {
  const status = record?.MCA_RouteStatus || record?.MCA_RoutingStatus;
  return typeof status === "string" ? status.trim() : "";
}

/** What Siebel has shown of a file that has been out of our hands; undefined until it has. */
export const verifiedStatus = ({ unverified, verified }: TaskRecord): string | undefined =>
  unverified && verified?.since === unverified ? verified.status : undefined;

/** The router or an administrator has given it something to do. */
function hasNews(state: TaskState): boolean {
  const { attempt, previous } = state;
  return isClosing(state) || (attempt.routed ? attempt.status !== STATUS.routed : Boolean(previous && !attempt.status));
}

/** A task's dealings with Siebel: setting its status, and asking when what we know may be stale. */
export class Statuses {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  mustQuery(entry: TaskRecord, state: TaskState): boolean {
    const shown = verifiedStatus(entry);
    if (entry.unverified && shown === undefined) return true;
    // A 01 that is not in the file was set by another host, or just before a crash, which the file must record.
    if (shown === STATUS.routing && !state.everUpdated && !state.recovered) return true;
    if (state.asked !== undefined || state.everUpdated) return false;
    const before = this.#parts.spool.history.latest(entry.key);
    return state.bare || state.stale || (before !== undefined && before.status !== STATUS.canceled);
  }

  /** Each of the router's queues has a lane of its own, so the files that would be offered first are verified first. */
  queryNeed(entry: TaskRecord, state: TaskState, scriptSelector: string): Need {
    if (verifiedStatus(entry) !== undefined) return LOCAL_STEP;
    if (hasNews(state)) return { ...QUERY, lane: "news" };
    if (entry.unverified) return entry.state === "waiting" ? { ...VERIFY, lane: `verify ${scriptSelector}` } : VERIFY;
    return state.stale ? QUERY : QUERY_REPEAT;
  }

  /** A row that Siebel has left unanswered may be locked there, and would hang any batch. */
  updateNeed({ attempt: { updateFailed } }: TaskState): Need {
    return updateFailed ? { ...(updateFailed === "unanswered" ? QUERY : UPDATE), background: "retry" } : UPDATE;
  }

  async queryStatus(entry: TaskRecord, state: TaskState, { signal, record }: StepCall): Promise<void> {
    const { siebel, spool, log } = this.#parts;
    const { unverified } = entry;
    const { task, attempt, previous } = state;
    const status = verifiedStatus(entry) ?? statusIn(await siebel.queryById(task.MediaURL, { signal }));
    if (status === STATUS.routing && !attempt.status && !state.bare) {
      // A crash may have come between our 01 and its publication, and after a removal it is not set again.
      const [id, reason] = [`${attempt.ticket}.${status}`, previous?.outcome.reason];
      await this.#parts.onStatus?.({ id, task, group: entry.group, status, reason });
    }
    const afterOurRemoval = !state.stale && spool.history.latest(entry.key)?.status === STATUS.canceled;
    if (isSettledBy(state, status, afterOurRemoval)) {
      log.info(`Siebel has it at ${status || "no status"}, so there is nothing to do.`, { task: task.MediaURL });
      // If a power cut took this line, the file would swallow the task's next NewTask as a repeat.
      await record<TaskFact>({ fact: "settled", status }, { sync: true });
    } else if (status !== state.asked || (status === STATUS.new && attempt.status === STATUS.routing)) {
      // After a power cut, this line tells a removal's own 03, which must be published, from one that was there before.
      await record<TaskFact>({ fact: "asked", status }, { sync: state.bare });
    }
    entry.verified = { since: unverified, status };
  }

  async updateStatus(entry: TaskRecord, state: TaskState, status: Status, scriptSelector: string, call: StepCall) {
    const { task, attempt, previous } = state;
    const update: TaskUpdate = { MediaURL: task.MediaURL, MCA_RoutingStatus: status };
    if (status === STATUS.routing && previous) {
      update.MCA_PreviousTaskID = previous.ticket.slice(-MCA_LENGTH);
      update.MCA_RerouteReason = previous.outcome.reason;
      // A selector that was cut would name another script after a takeover.
      if (scriptSelector.length <= MCA_LENGTH) update.MCA_RerouteScript = scriptSelector;
    }
    if (status === STATUS.failed) update.MCA_RerouteReason = attempt.failed;
    try {
      const apart = attempt.updateFailed && (attempt.updateFailed === "unanswered" ? "alone" : "background");
      await this.#parts.siebel.update(update, { signal: call.signal, apart });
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
  async repeatStatus(entry: TaskRecord, signal: AbortSignal): Promise<void> {
    const { siebel, spool, scheduler, log } = this.#parts;
    if (entry.repeating || !scheduler.destinations.get(SIEBEL).isUsable) return;
    entry.repeating = true;
    /** Begins the call under the lock, so that an update cannot overtake a later status. */
    const ifWanted = <T>(need: Need, call: (state: TaskState) => T) =>
      scheduler.whenAdmitted(entry, need, async () => {
        const begun = await spool.withKey(entry.key, async (tx) => {
          const state = (await tryReadTask(tx, entry))?.state;
          if (!state || isClosing(state) || state.attempt.updateFailed || !spool.catalog.isFirst(entry)) return [];
          // Otherwise its own next step sets the status.
          return state.attempt.status || isParked(entry.state) ? [call(state)] : [];
        });
        return begun[0];
      });
    const update = ({ task: { MediaURL }, attempt }: TaskState) =>
      siebel.update(
        { MediaURL, MCA_RoutingStatus: attempt.routed ? STATUS.routed : STATUS.routing },
        { signal, apart: "background" },
      );
    const isOpen = async ({ task }: TaskState) => !isFinal(statusIn(await siebel.queryById(task.MediaURL, { signal })));
    try {
      const done = await ifWanted(UPDATE_REPEAT, (state) => (this.mustQuery(entry, state) ? "query" : update(state)));
      if (done === "query" && (await ifWanted(QUERY_REPEAT, isOpen))) await ifWanted(UPDATE_REPEAT, update);
    } catch (error) {
      log.debug(`Cannot set the status again: ${messageOf(error)}`, { event: entry.stem });
    } finally {
      entry.repeating = false;
    }
  }
}
