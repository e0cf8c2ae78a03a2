// A task's dealings with Siebel: setting its status, and asking when what we know may be stale.
import { isUnavailable } from "../base/errors.ts";
import { LOCAL_STEP, type Need, type StepCall } from "../scheduler/event-type.ts";
import { NoSuchActivity, statusIn } from "../siebel/siebel.ts";
import { MCA_LENGTH, STATUS, type Status, type TaskUpdate } from "../task/status.ts";
import { isLate01, isSettledBy } from "./decide.ts";
import { SIEBEL, type Parts } from "./parts.ts";
import { isOverwritten, judgeSuccessor, successorOf } from "./successors.ts";
import { tryStateOf, type TaskRecord } from "./task-record.ts";
import { finalStatusOf, hasEnded, hasFallenBehind, type TaskFact, type TaskState } from "./task-state.ts";

export const QUERY: Need = { destination: SIEBEL, lane: "query", ownDeadline: true };
export const UPDATE: Need = { ...QUERY, lane: "update", batched: true };
/** For files that have been out of our hands. */
export const VERIFY: Need = { ...QUERY, lane: "verify", background: "check", inPlace: true };
/** For tasks that Siebel has sent again. */
export const QUERY_REPEAT: Need = { ...VERIFY, lane: "repeat" };

/** What Siebel has shown of a file that has been out of our hands; undefined until it has. */
export const verifiedStatus = ({ unverified, verified }: TaskRecord): string | undefined =>
  unverified && verified?.since === unverified ? verified.status : undefined;

/** The router or an administrator has given it something to do. */
export function hasNews({ attempt, previous, removal, reopened }: TaskState): boolean {
  if (removal || hasEnded(attempt)) return true;
  return attempt.routed ? attempt.status !== STATUS.routed && !reopened : Boolean(previous && !attempt.status);
}

export function mustQuery(parts: Parts, entry: TaskRecord, state: TaskState): boolean {
  const shown = verifiedStatus(entry);
  if (entry.recheck || (entry.unverified && shown === undefined) || undecided(parts, entry, state)) return true;
  // A 01 that is not in the file was set by another host, or just before a crash, which the file must record.
  if (shown === STATUS.routing && !state.everUpdated && !state.recovered && !state.repair) return true;
  if (state.asked !== undefined || state.everUpdated || state.repair) return false;
  const before = parts.spool.history.latest(entry.key);
  if (state.bare || state.stale || isLate01(state, STATUS.routing, before)) return true;
  return before !== undefined && before.status !== STATUS.canceled;
}

/** Each of the router's queues has a lane of its own, so the files that would be offered first are verified first. */
export function queryNeed(parts: Parts, entry: TaskRecord, state: TaskState, scriptSelector: string): Need {
  if (knownStatus(parts, entry, state) !== undefined) return LOCAL_STEP;
  if (hasNews(state)) return { ...QUERY, lane: "news" };
  if (!entry.unverified && !entry.recheck) return state.stale ? QUERY : QUERY_REPEAT;
  return entry.state === "waiting" ? { ...VERIFY, lane: `verify ${scriptSelector}` } : VERIFY;
}

/** A row that Siebel has left unanswered may be locked there, and would hang any batch. */
export function updateNeed({ attempt: { updateFailed } }: TaskState): Need {
  return updateFailed ? { ...(updateFailed === "unanswered" ? QUERY : UPDATE), background: "retry" } : UPDATE;
}

export async function queryStatus(parts: Parts, entry: TaskRecord, state: TaskState, { signal, record }: StepCall) {
  const { siebel, spool, log } = parts;
  const { unverified } = entry;
  const { task, attempt, previous } = state;
  const successor = undecided(parts, entry, state);
  if (successor) successor.repeated = false;
  const known = knownStatus(parts, entry, state);
  const found = known === undefined ? await siebel.queryById(task.MediaURL, { signal }) : {};
  let status = known ?? statusIn(found);
  if (await hidesNew(parts, entry, state, status)) {
    const text = `Taken for new: Siebel's ${status} may be our own, written over its 00`;
    await record<TaskFact>({ fact: "note", text });
    status = STATUS.new;
  }
  const before = spool.history.latest(entry.key);
  // Neither Siebel's lists nor its query has an activity that took our status.
  const deleted = !found && entry.recheck && state.everUpdated;
  const reopened = finalStatusOf(state) !== undefined && status === STATUS.new;
  // These are synced: without its line, the file would swallow the task's next NewTask as a repeat, or overwrite its 00.
  if (reopened || (successor && (await judgeSuccessor(parts, state, successor, status)))) {
    if (!state.reopened) await record<TaskFact>({ fact: "reopened" }, { sync: true });
  } else if (state.repair || (state.reopened && attempt.routed)) {
    // It has nothing more to learn from the status.
  } else if (isLate01(state, status, before)) {
    log.warn(`Our 01 took effect late, so Siebel is set to ${before?.status} again.`, { task: task.MediaURL });
    await record<TaskFact>({ fact: "settled", status: before?.status ?? "", repair: true }, { sync: true });
  } else if (deleted || isSettledBy(state, status, before)) {
    log.info(`Siebel has it at ${status || "no status"}, so there is nothing to do.`, { task: task.MediaURL });
    await record<TaskFact>({ fact: "settled", status }, { sync: true });
  } else {
    if (status === STATUS.routing && !attempt.status && !state.bare) {
      // A crash may have come between our 01 and its publication, and after a removal it is not set again.
      const [id, reason] = [`${attempt.ticket}.${status}`, previous?.outcome.reason];
      await parts.onStatus?.({ id, task, group: entry.group, status, reason });
    }
    // After a power cut, this line tells our own next status from one that was there before.
    const sync = state.bare || Boolean(before?.unconfirmed);
    if (attempt.status ? hasFallenBehind(attempt.status, status) : status !== state.asked)
      await record<TaskFact>({ fact: "asked", status }, { sync });
  }
  entry.verified = { since: unverified, status };
  entry.recheck &&= false;
}

export async function updateStatus(parts: Parts, entry: TaskRecord, state: TaskState, status: Status, call: StepCall) {
  const { siebel, clock, log } = parts;
  const [{ task, attempt }, { signal, record }] = [state, call];
  const update = updateOf(state, status, siebel.settings().writeAgentId);
  // The last run may have sent it too.
  let unconfirmed = entry.unverified !== undefined && !entry.confirmed;
  // A successor that comes before the update goes, or goes again, is asked about first.
  let overtaken = false;
  const isWanted = () => !(overtaken = undecided(parts, entry, state) !== undefined);
  try {
    const apart = attempt.updateFailed && (attempt.updateFailed === "unanswered" ? "alone" : "background");
    await siebel.update(update, { signal, apart, isWanted, onTimeout: () => (unconfirmed = true) });
    if (overtaken) return;
  } catch (error) {
    unconfirmed ||= isUnavailable(error);
    // At 01, the transaction that makes the activity may not have been committed yet.
    if (!(error instanceof NoSuchActivity) || status === STATUS.routing) throw error;
    log.warn(`Siebel no longer has the activity, so it ends without ${status}.`, { task: task.MediaURL });
    return await record<TaskFact>({ fact: "settled", status: "" }, { sync: true });
  } finally {
    if (unconfirmed && !state.unconfirmed) await record<TaskFact>({ fact: "unconfirmed" });
  }
  const [id, agentId, reason] = [`${attempt.ticket}.${status}`, attempt.routed?.agentId, update.MCA_RerouteReason];
  if (!state.repair) await parts.onStatus?.({ id, task, group: entry.group, status, agentId, reason });
  await record<TaskFact>({ fact: "status", status, agentId: update.MCA_PreferredAgentID || undefined }, { last: true });
  entry.confirmed = { status, at: clock.elapsed() };
}

/** Whether the finished event before it may have written that status over a 00. */
async function hidesNew({ spool: { history } }: Parts, entry: TaskRecord, state: TaskState, shown: string) {
  const before = shown !== STATUS.new && !state.everUpdated && history.latest(entry.key);
  const finished = before && (await history.read(before));
  const earlier = finished && tryStateOf({ ...finished, untidy: false });
  return Boolean(earlier && isOverwritten(state, earlier, shown));
}

/** Its successor, until it is known whether that is the task opened anew. */
function undecided({ spool }: Parts, entry: TaskRecord, state: TaskState): TaskRecord | undefined {
  return finalStatusOf(state) === undefined || state.reopened ? undefined : successorOf(spool, entry);
}

/** The snapshot's answer, where that will do for a query. */
function knownStatus(parts: Parts, entry: TaskRecord, state: TaskState): string | undefined {
  return entry.recheck || undecided(parts, entry, state) ? undefined : verifiedStatus(entry);
}

function updateOf({ task, attempt, previous }: TaskState, status: Status, withAgent: boolean): TaskUpdate {
  const update: TaskUpdate = { MediaURL: task.MediaURL, MCA_RoutingStatus: status };
  if (status === STATUS.routing && previous) {
    const { reason, scriptSelector } = previous.outcome;
    Object.assign(update, { MCA_PreviousTaskID: previous.ticket.slice(-MCA_LENGTH), MCA_RerouteReason: reason });
    // A selector that was cut would name another script after a takeover.
    if (scriptSelector) update.MCA_RerouteScript = scriptSelector.length <= MCA_LENGTH ? scriptSelector : "";
    if (withAgent) update.MCA_PreferredAgentID = "";
  }
  if (status === STATUS.routed && withAgent && attempt.routed) update.MCA_PreferredAgentID = attempt.routed.agentId;
  if (status === STATUS.failed && attempt.failed !== undefined) update.MCA_RerouteReason = attempt.failed;
  return update;
}
