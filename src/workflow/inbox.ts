import type { Attribution } from "../base/actor.ts";
import type { Context } from "../base/context.ts";
import type { Remover } from "../routers/router.ts";
import type { Entry } from "../spool/catalog.ts";
import type { HoldFact } from "../spool/holds.ts";
import { DEFAULT_GROUP } from "../spool/layout.ts";
import { encodeKey, TASK } from "../spool/names.ts";
import type { Spool } from "../spool/spool.ts";
import { isParked } from "../spool/states.ts";
import { Gone, type Transaction } from "../spool/transaction.ts";
import { bareTask, type Task } from "../task/task.ts";
import type { TimeStyle } from "../task/time.ts";
import { isoOf, startOf } from "./due.ts";
import { Floods } from "./floods.ts";
import type { Groups } from "./groups.ts";
import { tryReadTask, type TaskFile, type TaskRecord } from "./task-record.ts";
import { finalStatusOf, isClosing, removerOf, RULE, type TaskBody, type TaskFact } from "./task-state.ts";

export type Origin = {
  source?: string;
  /** The person or program that asks through a command or the API. */
  by?: Attribution;
  /** Overrides the match rules. */
  group?: string;
  /** It may have been handed in before, so Siebel is asked before it is routed. */
  stale?: boolean;
  /** A remark for its file and the log. */
  note?: string;
  /** It has waited in a cluster's inbox, since the time `came`. */
  inboxRow?: number;
  came?: number;
};

export type Inbox = Pick<TaskInbox, "accept" | "remove">;

type InboxParts = Context & {
  spool: Spool;
  /** As they are now, since a reload replaces them. */
  groups: () => Groups;
  timeStyle: TimeStyle;
  /** Both are left out when no scheduler runs. */
  onNews?: (entry: Entry) => void;
  onRemoval?: (ticket: string, by: Remover) => void;
};

/** Every source hands in its tasks here. Calls take effect in order, and resolve once on disk or throw DiskFault. */
export class TaskInbox {
  onRepeat: ((entry: Entry) => void) | undefined;
  readonly #parts: InboxParts;

  readonly #floods: Floods;

  constructor(parts: InboxParts) {
    this.#floods = new Floods(parts);
    this.#parts = parts;
  }

  accept(task: Task, origin: Origin = {}): Promise<"stored" | "repeat"> {
    return this.#withLatest(task.MediaURL, async (tx, latest) => {
      tx.inboxRow = origin.inboxRow;
      if (!latest || isClosing(latest.state)) {
        await this.store(tx, task, origin, latest && finalStatusOf(latest.state) !== undefined);
        return "stored";
      }
      // evtspool synced the file when it made it, but one put here by hand may be in memory alone.
      if (latest.entry.unverified) await tx.append(latest.entry, latest.file, [], true);
      this.#parts.log.info("The task is already under way.", { task: task.MediaURL, group: latest.entry.group });
      latest.entry.repeated = true;
      this.onRepeat?.(latest.entry);
      return "repeat";
    });
  }

  remove(mediaUrl: string, { source = "api", by, inboxRow }: Origin = {}): Promise<void> {
    const { log } = this.#parts;
    const removal: TaskFact = { fact: "removal", source, ...by };
    return this.#withLatest(mediaUrl, async (tx, latest) => {
      tx.inboxRow = inboxRow;
      // Once a task is opened anew, a removal is for that round.
      if (latest && !latest.state.reopened) {
        const { entry, file, state } = latest;
        // On a parked file, a new removal line is what wakes it after a crash just here.
        await tx.append(entry, file, state.removal && !isParked(entry.state) ? [] : [removal], true);
        entry.closing = true;
        this.#parts.onRemoval?.(state.attempt.ticket, removerOf(source));
        if (isParked(entry.state)) await tx.move(entry, "evt");
        else this.#parts.onNews?.(entry);
      } else {
        const body: TaskBody = { source, task: bareTask(mediaUrl), bare: true };
        const event = { kind: TASK, key: mediaUrl, group: DEFAULT_GROUP, body, facts: [removal], urgent: true };
        const entry: TaskRecord = await tx.create(event);
        entry.closing = true;
      }
      log.info("Removal accepted.", { task: mediaUrl, source });
    });
  }

  /** Makes the task's file. */
  async store(tx: Transaction, task: Task, origin: Origin, follows = false): Promise<void> {
    const { spool, clock, log, timeStyle, onNews } = this.#parts;
    const groups = this.#parts.groups();
    const { source = "api", by, group = groups.choose(task), stale, note, came } = origin;
    const rules = groups.get(group);
    const dueAt = rules.dueAt(startOf(came ?? clock.now(), task, timeStyle));
    const body: TaskBody = { source, ...by, task, ...(stale && { stale }), ...(follows && { follows }) };
    Object.assign(body, { came: isoOf(came), dueAt: isoOf(dueAt) });
    // One that is known is a repeat, which Siebel will show to need nothing, or someone has opened it anew on purpose.
    const key = encodeKey(TASK, task.MediaURL);
    const action = spool.catalog.byKey(key).length > 0 || spool.history.latest(key) ? undefined : rules.action;
    const { isExcess, uncount } =
      action === "route" ? this.#floods.count(task, rules, groups) : { isExcess: false, uncount: undefined };
    const [held, closing] = [isExcess || action === "hold", action === "cancel"];
    const reason = isExcess
      ? `over ${rules.perSenderHour} an hour from its sender`
      : `the group ${group} holds what it gets`;
    const facts: (TaskFact | HoldFact)[] = note ? [{ fact: "note", text: note }] : [];
    if (held) facts.push({ fact: "held", by: RULE, reason });
    if (closing) facts.push({ fact: "removal", source: RULE });
    const entry: TaskRecord = await tx
      .create({ kind: TASK, key: task.MediaURL, group, body, facts, held })
      .catch((error) => {
        uncount?.();
        throw error;
      });
    if (closing) entry.closing = true;
    if (dueAt !== undefined) entry.dueAt = dueAt;
    if (task.MCA_RerouteScript) entry.ownSelector = task.MCA_RerouteScript;
    if (follows) for (const earlier of spool.catalog.byKey(entry.key).slice(0, -1)) onNews?.(earlier);
    if (note) log.warn(note, { task: task.MediaURL });
    log.info("Task accepted.", { task: task.MediaURL, group, source });
  }

  /** Gives `action` the task's newest file that can be read. */
  #withLatest<T>(mediaUrl: string, action: (tx: Transaction, latest: TaskFile | undefined) => Promise<T>): Promise<T> {
    const { spool } = this.#parts;
    const key = encodeKey(TASK, mediaUrl);
    return spool.withKey(key, async (tx) => {
      for (const entry of spool.catalog.byKey(key).toReversed()) {
        const task = await tryReadTask(tx, entry);
        try {
          if (task) return await action(tx, task);
          entry.ignored = true;
        } catch (error) {
          if (!(error instanceof Gone)) throw error;
        }
      }
      return action(tx, undefined);
    });
  }
}
