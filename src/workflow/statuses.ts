import { messageOf } from "../base/errors.ts";
import type { Doubt, Entry } from "../spool/catalog.ts";
import { isParked } from "../spool/states.ts";
import { NoSuchActivity, type SiebelRecord } from "../siebel/siebel.ts";
import { isFinal, MCA_LENGTH, STATUS, type Status, type TaskUpdate } from "../task/status.ts";
import type { StepCall } from "../scheduler/event-type.ts";
import { isSettledBy } from "./decide.ts";
import { SIEBEL, type Parts } from "./parts.ts";
import { isClosing, tryStory, type Story, type TaskFact } from "./task-state.ts";

function statusIn(record: SiebelRecord | undefined): string {
  const status = record?.MCA_RouteStatus || record?.MCA_RoutingStatus;
  return typeof status === "string" ? status.trim() : "";
}

/** A task's dealings with Siebel: setting its status, and asking when what we know may be stale. */
export class Statuses {
  readonly #parts: Parts;
  /** What Siebel showed while the entry had that doubt. */
  readonly #seen = new WeakMap<Entry, { doubt: Doubt | undefined; status: string }>();
  readonly #repeating = new Set<Entry>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** A snapshot has shown the task at 00 or 01. That does not speak for a file that was requeued by hand. */
  vouchFor(entry: Entry, status: string): void {
    if (entry.doubt?.cause === "start") this.#seen.set(entry, { doubt: entry.doubt, status });
  }

  mustAsk(entry: Entry, story: Story): boolean {
    if (entry.doubt) {
      const seen = this.#seen.get(entry);
      if (seen?.doubt !== entry.doubt) return true;
      // A 01 that is not in the file was set by another host, which the file must record.
      if (seen.status === STATUS.routing && !story.everTold && !story.recovered) return true;
    }
    if (story.asked !== undefined || story.everTold) return false;
    const before = this.#parts.spool.history.latest(entry.line);
    return story.bare || story.stale || (before !== undefined && before.status !== STATUS.canceled);
  }

  async ask(entry: Entry, story: Story, { signal, record }: StepCall): Promise<void> {
    const { siebel, spool, log } = this.#parts;
    const { doubt } = entry;
    const status = statusIn(await siebel.queryById(story.task.MediaURL, { signal }));
    if (status === STATUS.routing && !story.attempt.told && !story.bare) {
      // A crash may have come between our 01 and its publication, and after a removal it is not set again.
      const { task, attempt, previous } = story;
      const [id, reason] = [`${attempt.ticket}.${status}`, previous?.outcome.reason];
      await this.#parts.onStatus?.({ id, task, group: entry.group, status, reason });
    }
    const afterOurRemoval = !story.stale && spool.history.latest(entry.line)?.status === STATUS.canceled;
    if (isSettledBy(story, status, afterOurRemoval)) {
      log.info(`Siebel has it at ${status || "no status"}, so there is nothing to do.`, { task: story.task.MediaURL });
      // If a power cut took this line, the file would swallow the task's next NewTask as a repeat.
      await record<TaskFact>({ fact: "settled", status }, { sync: true });
    } else if (status !== story.asked || (status === STATUS.new && story.attempt.told === STATUS.routing)) {
      // After a power cut, this line tells a removal's own 03, which must be published, from one that was there before.
      await record<TaskFact>({ fact: "asked", status }, { sync: story.bare });
    }
    this.#seen.set(entry, { doubt, status });
  }

  async tell(entry: Entry, story: Story, status: Status, scriptSelector: string, call: StepCall): Promise<void> {
    const { task, attempt, previous } = story;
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
  async tellAgain(entry: Entry, signal: AbortSignal): Promise<void> {
    const { siebel, spool, worker, log } = this.#parts;
    if (this.#repeating.has(entry) || !worker.destinations.isUsable(SIEBEL)) return;
    this.#repeating.add(entry);
    // The update is handed over under the lock, so that it cannot overtake a later status.
    const start = (asked: boolean) =>
      spool.locked(entry.line, async () => {
        const story = (await tryStory(spool, entry))?.story;
        if (!story || isClosing(story) || !spool.catalog.isFirst(entry)) return {};
        const { MediaURL } = story.task;
        // Otherwise its own next step sets the status.
        if (!story.attempt.told && !isParked(entry.state)) return {};
        if (!asked && this.mustAsk(entry, story)) return { query: siebel.queryById(MediaURL, { signal }) };
        const status = story.attempt.routed ? STATUS.routed : STATUS.routing;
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
