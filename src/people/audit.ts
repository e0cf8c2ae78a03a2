// The audit log: who changed what, when, from where and why. It holds nothing of a customer's.
import { NOBODY, type Actor } from "../base/actor.ts";
import type { Context } from "../base/context.ts";
import { BadInput, messageOf } from "../base/errors.ts";
import type { Notice } from "../base/notices.ts";
import { withoutAddresses } from "../base/redact.ts";
import type { Change } from "../http/visitor.ts";
import { DayWriter } from "../spool/day-writer.ts";
import { writeLines } from "../spool/event-file.ts";
import { TASK } from "../spool/names.ts";
import { sharedWork } from "../spool/shared-work.ts";
import type { Spool } from "../spool/spool.ts";

export const LONGEST_REASON = 500;
/** While the disk takes none. */
const MOST_UNWRITTEN = 100_000;
const RETRY_EVERY = 5000;
const TASKS_IN_RECORD = 200;

export type AuditRecord = { at: string; id: string } & Actor & Change;
export type Recorder = Pick<Audit, "record">;

/** Without any address, which may be a customer's. Throws BadInput. */
export function readReason(given: unknown): string | undefined {
  if (given === undefined) return undefined;
  if (typeof given === "string" && given.length <= LONGEST_REASON) return withoutAddresses(given.trim()) || undefined;
  throw new BadInput(`The reason must be text of at most ${LONGEST_REASON} characters.`);
}

/** The key of another kind of event can be anything, such as a customer's name. */
export const auditName = ({ kind, key, id }: { kind: string; key: string; id: string }) => (kind === TASK ? key : id);

/** Records a change to any number of tasks while it is made, so that a crash or a fault leaves little of it untold. */
export function auditTrail(audit: Recorder, actor: Actor, action: string) {
  const tasks: string[] = [];
  let written = Promise.resolve();
  const end = () => (tasks.length > 0 ? (written = audit.record(actor, { action, tasks: tasks.splice(0) })) : written);
  return { add: (task: string) => void (tasks.push(task) === TASKS_IN_RECORD && end()), end };
}

export class Audit {
  readonly #spool: Spool;
  readonly #context: Context;
  readonly #writer: DayWriter;
  readonly #flush = sharedWork(() => this.#write());
  #unwritten: AuditRecord[] = [];
  /** How many of them have failed before, and so are in the log. */
  #logged = 0;
  #fault: string | undefined;
  #cancelRetry: (() => void) | undefined;

  constructor(spool: Spool, keepMs: number, context: Context) {
    const { disk, durable, root, replica } = (this.#spool = spool);
    this.#context = context;
    this.#writer = new DayWriter({ disk, durable, root, replica, keepMs, journal: "audit" }, context.clock);
    context.notices.listen((notice) => this.#hear(notice));
    context.notices.addSource(() => {
      const message = `The audit log cannot be written: ${this.#fault}`;
      const remedy = "Mend the spool's disk. Until then, the daemon's log and its memory have the records.";
      return [this.#fault !== undefined && { level: "problem", code: "audit-unwritten", message, remedy }];
    });
  }

  /** Resolves once on disk. It never rejects, since a full disk must not stop those who can drain it. */
  record(actor: Actor, change: Change): Promise<void> {
    const at = new Date(this.#context.clock.now()).toISOString();
    this.#unwritten.push({
      at,
      id: this.#spool.newId(),
      ...actor,
      ...change,
      tasks: change.tasks?.map(withoutAddresses),
    });
    return this.#flush();
  }

  async close(): Promise<void> {
    await this.#flush();
    this.#cancelRetry?.();
  }

  #hear(notice: Notice): void {
    if (notice.type !== "by-hand") return;
    const { action, event, detail } = notice;
    void this.record({ user: NOBODY, via: "rename" }, { action, tasks: [auditName(event)], detail });
  }

  async #write(): Promise<void> {
    const records = this.#unwritten.splice(0);
    this.#cancelRetry?.();
    if (records.length === 0) return;
    try {
      await this.#writer.append(writeLines(records));
      [this.#fault, this.#logged] = [undefined, 0];
    } catch (error) {
      this.#fault = messageOf(error);
      for (const { user: by, action, about, tasks } of records.slice(this.#logged)) {
        const fields = { by, action, about, tasks: tasks?.join(" "), cause: this.#fault };
        this.#context.log.error("A change is not in the audit log yet.", fields);
      }
      const kept = records.slice(0, MOST_UNWRITTEN);
      [this.#unwritten, this.#logged] = [[...kept, ...this.#unwritten], kept.length];
      this.#cancelRetry = this.#context.clock.after(RETRY_EVERY, () => void this.#flush());
    }
  }
}
