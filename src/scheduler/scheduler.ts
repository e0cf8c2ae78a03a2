import { setMaxListeners } from "node:events";
import type { Context } from "../base/context.ts";
import { forEachGently } from "../base/each.ts";
import { DiskFault } from "../base/errors.ts";
import type { Entry } from "../spool/catalog.ts";
import { NotOurs, type EventFile } from "../spool/event-file.ts";
import { Gone, type Spool } from "../spool/spool.ts";
import { isQueued, isRunning } from "../spool/states.ts";
import { Destinations } from "./destinations.ts";
import type { EventType, Next, Wait } from "./event-type.ts";
import { diskFaultRetrier, type RetryOnDiskFault } from "./disk-faults.ts";
import { Queue } from "./queue.ts";
import { Run, type RunParts } from "./run.ts";
import { Retries } from "./retries.ts";
import type { WorkerSettings } from "./settings.ts";
import { strike } from "./strikes.ts";
import { Timetable } from "./timetable.ts";

/** Decides which event runs when. Events of a kind that has no job are left where they are. */
export class Scheduler {
  readonly destinations: Destinations;
  readonly retries: Retries;
  /** Waits out disk faults until the scheduler has stopped. */
  readonly retryOnDiskFault: RetryOnDiskFault;
  readonly #spool: Spool;
  readonly #settings: WorkerSettings;
  readonly #parts: RunParts;
  readonly #jobs = new Map<string, EventType>();
  readonly #queue = new Queue();
  readonly #suspects = new Queue();
  readonly #alarms: Timetable<Entry>;
  /** Where it differs from the job's first destination. */
  readonly #needs = new Map<Entry, string | undefined>();
  readonly #runs = new Map<Entry, { run: Run; ended: Promise<void> }>();
  readonly #runsByGroup = new Map<string, number>();
  readonly #chores = new Set<Promise<void>>();
  readonly #stopped = new AbortController();
  #pausedGroups = new Set<string>();
  #phase: "new" | "working" | "stopping" = "new";
  #suspectRuns = false;
  #dispatchPlanned = false;

  constructor(spool: Spool, settings: WorkerSettings, context: Context) {
    const { clock } = context;
    this.#spool = spool;
    this.#settings = settings;
    setMaxListeners(0, this.#stopped.signal);
    this.retryOnDiskFault = diskFaultRetrier(this.#stopped.signal, context);
    const destinations = (this.destinations = new Destinations(settings.firstRetry, context));
    destinations.onOpen = () => this.#planDispatch();
    const onDue = (entry: Entry) => void this.tend(entry, () => this.retries.retry(entry));
    this.retries = new Retries({ spool, destinations, settings, onDue }, context);
    this.#alarms = new Timetable(
      clock,
      () => clock.now(),
      (entry) => void this.wake(entry),
    );
    this.#parts = {
      ...context,
      spool,
      destinations,
      retries: this.retries,
      retryOnDiskFault: this.retryOnDiskFault,
      stepTimeout: settings.stepTimeout,
      willWait: (entry, wait) => this.#setAlarm(entry, wait),
      willNeed: (entry, needs) => void this.#needs.set(entry, needs),
    };
  }

  get running(): number {
    return this.#runs.size;
  }

  /** Whether an event could start now, but for those that are running. */
  get hasWork(): boolean {
    return (this.#peek(this.#suspects, Infinity) ?? this.#peek(this.#queue, Infinity)) !== undefined;
  }

  addEventType(kind: string, job: EventType): void {
    this.#jobs.set(kind, job);
  }

  setPausedGroups(groups: Iterable<string>): void {
    this.#pausedGroups = new Set(groups);
    this.#planDispatch();
  }

  /** Blames what was running at a crash and starts the work. Each job's owner calls `decideAnew` for what waits. */
  async start(): Promise<void> {
    const spool = this.#spool;
    await this.retryOnDiskFault(() => spool.history.load());
    const interrupted = [...spool.catalog.all()].filter(({ state }) => isRunning(state));
    await forEachGently(interrupted, (entry) => this.tend(entry, () => strike(spool, entry, this.#parts)));
    spool.onChange((entry) => this.#consider(entry));
    // Nothing runs until all are in the queue, so that the oldest goes first.
    await spool.catalog.walk((entry) => entry.state !== "waiting" && this.#consider(entry));
    if (this.#phase !== "new") return;
    this.#phase = "working";
    this.#planDispatch();
  }

  /** Lets running events go on for the grace time, and then puts the rest back. */
  async stop(): Promise<void> {
    this.#phase = "stopping";
    const ended = () => Promise.all([...this.#runs.values()].map((each) => each.ended));
    const interrupt = () => {
      this.#stopped.abort();
      for (const { run } of this.#runs.values()) run.interrupt();
    };
    const cancelGrace = this.#parts.clock.after(this.#settings.shutdownGrace, interrupt);
    await ended();
    cancelGrace();
    interrupt();
    await Promise.all(this.#chores);
    this.destinations.close();
    this.retries.close();
    this.#alarms.clear();
  }

  /** Does something to an event that is not running, under its lock, through disk faults. Never rejects for those. */
  tend(entry: Entry, action: () => Promise<unknown>): Promise<void> {
    if (this.#phase === "stopping") return Promise.resolve();
    const ifThere = async () => void (this.#spool.catalog.has(entry) && (await action()));
    const chore = this.retryOnDiskFault(() => this.#spool.locked(entry.key, ifThere))
      .catch((error) => {
        if (!(error instanceof Gone || error instanceof DiskFault)) throw error;
      })
      .finally(() => this.#chores.delete(chore));
    this.#chores.add(chore);
    return chore;
  }

  /** Something that a waiting event waits for may have come. */
  wake(entry: Entry): Promise<void> {
    return this.tend(entry, () => this.decideAnew(entry));
  }

  /** Requeues a waiting event unless it has to wait on. Call it under the lock of its key. */
  async decideAnew(entry: Entry, content?: EventFile): Promise<void> {
    const job = this.#jobs.get(entry.kind);
    if (!job || entry.state !== "waiting") return;
    let file = content;
    let next: Next | undefined;
    try {
      next = job.next(entry, (file ??= await this.#spool.read(entry)));
    } catch (error) {
      if (error instanceof NotOurs) return;
      // Whatever else is wrong with it, the run will meet and report.
      if (error instanceof DiskFault || error instanceof Gone) throw error;
    }
    if (next?.type === "wait") return this.#setAlarm(entry, next);
    this.#needs.set(entry, next?.type === "step" ? next.needs : undefined);
    if (entry.state === "waiting") await this.#spool.requeue(entry, file);
  }

  /** A fact has come that may change an event's next step. Call it under the lock of its key. */
  async nudge(entry: Entry, file: EventFile): Promise<void> {
    if (entry.state === "waiting") return this.decideAnew(entry, file);
    if (this.#runs.has(entry) || this.#phase !== "working") return;
    this.#needs.set(entry, undefined);
    this.#consider(entry);
    if (entry.state === "error" || entry.state === "paused") this.retries.hurry(entry);
  }

  /** A file that cannot be read holds up no later event of its key. */
  passOver(entry: Entry): void {
    entry.ignored = true;
    this.#considerNextInLine(entry);
  }

  #setAlarm(entry: Entry, { until }: Wait): void {
    this.#needs.delete(entry);
    if (until === undefined) this.#alarms.delete(entry);
    else this.#alarms.set(entry, until);
  }

  /** Gives an entry that has changed, or has just run, what its state calls for. */
  #consider(entry: Entry, justRan = false): void {
    const job = this.#jobs.get(entry.kind);
    if (!job || this.#runs.has(entry)) return;
    const { catalog } = this.#spool;
    const state = catalog.has(entry) ? entry.state : "gone";
    this.#queue.delete(entry);
    this.#suspects.delete(entry);
    if (state !== "waiting") this.#alarms.delete(entry);
    if (state !== "error" && state !== "paused") this.retries.unplan(entry);
    switch (state) {
      case "evt":
      case "retry.evt":
        // A file that turned out not to be ours would otherwise be tried without end.
        if (!catalog.isFirst(entry) || (justRan && entry.ignored)) break;
        this.#enqueue(state === "evt" ? this.#queue : this.#suspects, entry, job);
        break;
      case "error":
      case "paused":
        this.retries.ensurePlanned(entry);
        break;
      case "waiting":
        if (!justRan || entry.unverified?.cause === "hand") void this.wake(entry);
        break;
      case "xevt":
      case "retry.xevt":
        // Nothing runs it, so it was given this name by hand.
        if (entry.unverified?.cause === "hand") void this.tend(entry, () => this.#requeueIfRunning(entry));
        break;
      case "crash":
      case "failed":
      case "hold":
      case "gone":
        this.#needs.delete(entry);
        this.retries.forget(entry);
        if (state === "hold" || state === "gone") job.left?.(entry);
    }
    if (state === "gone" || entry.ignored) this.#considerNextInLine(entry);
  }

  #considerNextInLine({ key }: Entry): void {
    const next = this.#spool.catalog.byKey(key).find(({ ignored }) => !ignored);
    if (next && isQueued(next.state)) this.#consider(next);
  }

  async #requeueIfRunning(entry: Entry): Promise<void> {
    if (isRunning(entry.state) && !this.#runs.has(entry)) await this.#spool.move(entry, "evt");
  }

  #enqueue(queue: Queue, entry: Entry, job: EventType): void {
    queue.add(entry, this.#needs.has(entry) ? this.#needs.get(entry) : job.needs);
    this.#planDispatch();
  }

  /** Dispatching on a later turn of the event loop lets intake in, and gathers work into batches. */
  #planDispatch(): void {
    if (this.#dispatchPlanned) return;
    this.#dispatchPlanned = true;
    setImmediate(() => {
      this.#dispatchPlanned = false;
      this.#dispatch();
    });
  }

  #peek(queue: Queue, limit: number) {
    return queue.peek(
      (group) => !this.#pausedGroups.has(group) && (this.#runsByGroup.get(group) ?? 0) < limit,
      (needs) => this.destinations.isOpen(needs),
    );
  }

  #dispatch(): void {
    while (this.#phase === "working" && !this.#suspectRuns) {
      // Suspects run first and alone, so that a second crash blames only the guilty one.
      const suspect = this.#peek(this.#suspects, Infinity);
      if (suspect && this.#runs.size > 0) return;
      const next = suspect ?? this.#peek(this.#queue, this.#settings.concurrency);
      if (!next) return;
      (suspect ? this.#suspects : this.#queue).take(next.entry);
      this.#suspectRuns = suspect !== undefined;
      this.#run(next.entry, next.needs);
    }
  }

  #run(entry: Entry, needs: string | undefined): void {
    const { group } = entry;
    const count = (change: number) => this.#runsByGroup.set(group, (this.#runsByGroup.get(group) ?? 0) + change);
    const run = new Run(entry, this.#jobs.get(entry.kind) as EventType, needs, this.#parts);
    this.#needs.delete(entry);
    count(1);
    const ended = run.go().then(() => {
      count(-1);
      this.#runs.delete(entry);
      this.#suspectRuns = false;
      this.#consider(entry, true);
      this.#planDispatch();
    });
    this.#runs.set(entry, { run, ended });
  }
}
