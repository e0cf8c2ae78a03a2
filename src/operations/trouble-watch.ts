// The trouble that only a running daemon knows, and since when. That outlasts a restart.
import { z } from "zod";
import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import type { Notice, Problem } from "../base/notices.ts";
import { encodeKey, TASK } from "../spool/names.ts";
import type { Spool } from "../spool/spool.ts";
import type { TaskRecord } from "../workflow/task-record.ts";
import type { Trouble } from "./api-types.ts";

const STORE_NAME = "trouble";
const LOOK_EVERY = 1000;
/** Trouble of the last run that shows again within this time has gone on all along. */
const SHOWS_AGAIN_WITHIN = 60_000;
/** Of the notices about one task each. */
const MOST_KEPT = 100;
const MOST_SHOWN = 5;

const text = z.string();
const taskNotice = z.object({
  event: text,
  until: z.enum(["accepted", "finished"]),
  problem: z.object({ code: text, about: text, message: text, remedy: text, since: z.number() }),
});
const stored = z
  .object({
    began: z.record(text, z.number()),
    outages: z.record(text, text),
    ofTasks: z.array(taskNotice),
    failing: z.array(text),
  })
  .catch({ began: {}, outages: {}, ofTasks: [], failing: [] });
type Stored = z.infer<typeof stored>;

export type TroubleSources = {
  problems(): Promise<Problem[]>;
  /** The cause of each, by its destination. */
  outages(): Record<string, string>;
  /** The ids of events that keep failing. */
  failing(): string[];
};

const nameOf = ({ code, about = "" }: Pick<Problem, "code" | "about">) => `${code} ${about}`;

export class TroubleWatch {
  /** The destinations that were down when the last run ended, with their causes. */
  readonly lastOutages: Record<string, string>;
  readonly lastFailing: string[];
  readonly #spool: Spool;
  readonly #sources: TroubleSources;
  readonly #context: Context;
  readonly #startedAt: number;
  readonly #stopListening: () => void;
  /** Both by name. What is in the first has not shown in this run yet. */
  readonly #inherited: Map<string, number>;
  #began = new Map<string, number>();
  #ofTasks: Stored["ofTasks"];
  #saved: string;
  #cancelLook: (() => void) | undefined;
  #closed = false;

  static async open(spool: Spool, sources: TroubleSources, context: Context): Promise<TroubleWatch> {
    return new TroubleWatch(stored.parse(await spool.store.read(STORE_NAME).catch(() => {})), spool, sources, context);
  }

  private constructor(last: Stored, spool: Spool, sources: TroubleSources, context: Context) {
    this.#spool = spool;
    this.#sources = sources;
    this.#context = context;
    this.#startedAt = context.clock.elapsed();
    this.lastOutages = last.outages;
    this.lastFailing = last.failing;
    this.#inherited = new Map(Object.entries(last.began));
    this.#ofTasks = last.ofTasks;
    this.#saved = versionOf(last);
    this.#stopListening = context.notices.listen((notice) => this.#hear(notice));
    this.#lookLater();
  }

  /** When it began, which may be earlier than this run knows. */
  since(problem: Pick<Problem, "code" | "about" | "since">): number {
    const name = nameOf(problem);
    const known = this.#began.get(name) ?? this.#inherited.get(name) ?? Infinity;
    return Math.min(known, problem.since ?? this.#context.clock.now());
  }

  async read(): Promise<Trouble[]> {
    const lasting = (await this.#sources.problems()).map((problem) => ({ ...problem, since: this.since(problem) }));
    this.#began = new Map(lasting.map((problem) => [nameOf(problem), problem.since]));
    for (const name of this.#began.keys()) this.#inherited.delete(name);
    if (this.#context.clock.elapsed() - this.#startedAt > SHOWS_AGAIN_WITHIN) this.#inherited.clear();
    this.#ofTasks = this.#ofTasks.filter(({ event, until }) => {
      const entry: TaskRecord | undefined = this.#spool.catalog.get(event);
      return entry && (until === "finished" || !entry.closing);
    });
    const ofTasks = this.#ofTasks.slice(-MOST_SHOWN).map(({ problem }) => ({ level: "notice" as const, ...problem }));
    return [...lasting, ...ofTasks].map((each) => ({ ...each, since: new Date(each.since).toISOString() }));
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#stopListening();
    this.#cancelLook?.();
    await this.#look();
  }

  #hear(notice: Notice): void {
    // An outage may end and another begin between two looks.
    if (notice.type === "recovered")
      for (const times of [this.#began, this.#inherited])
        times.delete(nameOf({ code: "outage", about: notice.destination }));
    if (notice.type !== "trouble" || !notice.until || notice.task === undefined) return;
    const { code, message, remedy, task, until } = notice;
    const event = this.#spool.catalog.byKey(encodeKey(TASK, task))[0]?.id ?? "";
    const earlier = this.#ofTasks.find((each) => each.event === event && each.problem.code === code);
    const problem = { code, about: task, message, remedy, since: earlier?.problem.since ?? this.#context.clock.now() };
    this.#ofTasks = [...this.#ofTasks.filter((each) => each !== earlier), { event, until, problem }].slice(-MOST_KEPT);
  }

  #lookLater(): void {
    if (this.#closed) return;
    this.#cancelLook = this.#context.clock.after(LOOK_EVERY, () => void this.#look().then(() => this.#lookLater()));
  }

  async #look(): Promise<void> {
    try {
      await this.read();
      const began = Object.fromEntries([...this.#inherited, ...this.#began]);
      const now = { began, outages: this.#sources.outages(), ofTasks: this.#ofTasks, failing: this.#sources.failing() };
      if (versionOf(now) === this.#saved) return;
      await this.#spool.store.write(STORE_NAME, now);
      this.#saved = versionOf(now);
    } catch (error) {
      // A failing disk is trouble of its own.
      this.#context.log.debug(`Cannot keep the times of trouble: ${messageOf(error)}`);
    }
  }
}

/** A cause that differs at each try is not worth a write. */
const versionOf = ({ began, outages, ofTasks, failing }: Stored) =>
  JSON.stringify([began, Object.keys(outages), ofTasks, failing]);
