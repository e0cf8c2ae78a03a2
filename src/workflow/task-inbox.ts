import type { Log } from "../base/log.ts";
import type { Entry } from "../spool/catalog.ts";
import type { EventFile } from "../spool/event-file.ts";
import { DEFAULT_GROUP } from "../spool/layout.ts";
import { encodeKey, TASK } from "../spool/names.ts";
import { Gone, type Spool } from "../spool/spool.ts";
import { isParked } from "../spool/states.ts";
import { bareTask, type Task } from "../task/task.ts";
import type { Inbox, Origin } from "./inbox.ts";
import { isClosing, tryReadTask, type TaskBody, type TaskFact, type TaskFile } from "./task-state.ts";

export type InboxParts = {
  spool: Spool;
  log: Log;
  chooseGroup(task: Task): string;
  /** Both are called under the lock of the task's key, and are left out when no scheduler runs. */
  onRepeat?(told: TaskFile): void;
  onRemoval?(entry: Entry, file: EventFile): Promise<void>;
};

/** Accepts and removes tasks, for every source. */
export class TaskInbox implements Inbox {
  readonly #parts: InboxParts;

  constructor(parts: InboxParts) {
    this.#parts = parts;
  }

  accept(task: Task, origin: Origin = {}): Promise<"stored" | "repeat"> {
    return this.#withLatest(task.MediaURL, async (latest) => {
      if (!latest || isClosing(latest.taskState)) {
        await this.store(task, origin);
        return "stored";
      }
      // evtspool synced the file when it made it, but one put here by hand may be in memory alone.
      if (latest.entry.unverified) await this.#parts.spool.append(latest.entry, latest.file, [], true);
      this.#parts.log.info("The task is already under way.", { task: task.MediaURL, group: latest.entry.group });
      this.#parts.onRepeat?.(latest);
      return "repeat";
    });
  }

  remove(mediaUrl: string, { source = "api" }: Origin = {}): Promise<void> {
    const { spool, log } = this.#parts;
    const removal: TaskFact = { fact: "removal", source };
    return this.#withLatest(mediaUrl, async (latest) => {
      if (latest) {
        const { entry, file, taskState } = latest;
        // On a parked file, a new removal key is what wakes it after a crash just here.
        await spool.append(entry, file, taskState.removal && !isParked(entry.state) ? [] : [removal], true);
        if (isParked(entry.state)) await spool.move(entry, "evt");
        else await this.#parts.onRemoval?.(entry, file);
      } else {
        const body: TaskBody = { source, task: bareTask(mediaUrl), bare: true };
        await spool.create({ kind: TASK, key: mediaUrl, group: DEFAULT_GROUP, body, facts: [removal], urgent: true });
      }
      log.info("Removal accepted.", { task: mediaUrl, source });
    });
  }

  /** Makes the task's file. Call it under the lock of its key. */
  async store(task: Task, { source = "api", group = this.#parts.chooseGroup(task), stale }: Origin): Promise<void> {
    const body: TaskBody = { source, task, ...(stale && { stale }) };
    await this.#parts.spool.create({ kind: TASK, key: task.MediaURL, group, body });
    this.#parts.log.info("Task accepted.", { task: task.MediaURL, group, source });
  }

  /** Gives `action` the task's newest file that can be read. */
  #withLatest<T>(mediaUrl: string, action: (latest: TaskFile | undefined) => Promise<T>): Promise<T> {
    const { spool } = this.#parts;
    const key = encodeKey(TASK, mediaUrl);
    return spool.locked(key, async () => {
      for (const entry of spool.catalog.byKey(key).toReversed()) {
        const told = await tryReadTask(spool, entry);
        try {
          if (told) return await action(told);
          entry.ignored = true;
        } catch (error) {
          if (!(error instanceof Gone)) throw error;
        }
      }
      return action(undefined);
    });
  }
}
