import { setMaxListeners } from "node:events";
import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import type { Entry } from "../spool/catalog.ts";
import { diskFaultRetrier, type RetryOnDiskFault } from "../spool/disk-faults.ts";
import { DISK } from "../spool/reserve.ts";
import { folderOf, type Spool } from "../spool/spool.ts";
import { isParked, isQueued, isRunning } from "../spool/states.ts";
import { Admission, type Waiter } from "./admission.ts";
import { Destinations } from "./destination.ts";
import { LOCAL, LOCAL_BACKGROUND, LOCAL_STEP, type EventType, type Need, type Wait } from "./event-type.ts";
import type { RunParts, Scheduled } from "./record.ts";
import { Run, type Rest } from "./run.ts";
import type { WorkerSettings } from "./settings.ts";

const CLOCK_READ_EVERY = 1000;
const PREDECESSOR: Wait = { for: "predecessor" };

function isAwaited(entries: Iterable<Scheduled>, destination: string): boolean {
  for (const { failures, wait } of entries)
    if (failures?.outage === destination || (wait?.for === "admission" && wait.need.destination === destination))
      return true;
  return false;
}

/** Decides which event runs when. Events of a kind that has no type are left where they are. */
export class Scheduler {
  readonly destinations: Destinations;
  /** Waits out disk faults until the scheduler has stopped. */
  readonly retryOnDiskFault: RetryOnDiskFault;
  readonly #parts: RunParts;
  readonly #types = new Map<string, EventType>();
  readonly #runs = new Map<Scheduled, Promise<void>>();
  readonly #stopped = new AbortController();

  constructor(spool: Spool, settings: WorkerSettings, context: Context) {
    const stopped = this.#stopped.signal;
    setMaxListeners(0, stopped);
    const retryOnDiskFault = (this.retryOnDiskFault = diskFaultRetrier(stopped, context));
    const destinations = (this.destinations = new Destinations({
      ...context,
      settings,
      stopped,
      onOpen: () => this.#parts.admission.planDispatch(),
      isAwaited: (name) => isAwaited(spool.catalog.all(), name),
      onRecovery: (name, atOnce) => void spool.catalog.walk((entry) => this.#afterOutage(entry, name, atOnce)),
    }));
    // The reserve reports for itself.
    destinations.get(DISK, "never").probe = () => spool.reserve.demand();
    spool.onClosedFolder = (group, cause) => {
      const folder = destinations.get(folderOf(group), "when down");
      folder.probe = () => spool.checkFolder(group);
      folder.failed(cause);
    };
    const admission = new Admission(destinations, context.clock, (waiter) => this.#run(waiter as Scheduled));
    this.#parts = { ...context, spool, admission, destinations, settings, retryOnDiskFault, stopping: false };
  }

  /** The groups that have events running. */
  busyGroups(): Set<string> {
    return new Set(Array.from(this.#runs.keys(), ({ group }) => group));
  }

  addEventType(kind: string, type: EventType): void {
    this.#types.set(kind, type);
  }

  pauseGroups(isPaused: (group: string) => boolean): void {
    this.#parts.admission.pauseGroups(isPaused);
  }

  /** Blames what was running at a crash, and starts the work. */
  async start(): Promise<void> {
    const { spool } = this.#parts;
    await this.retryOnDiskFault(() => spool.history.load());
    spool.onChange((entry) => this.#settle(entry));
    // Strikes come before any suspect can run.
    for (const entry of spool.catalog.all())
      if (isRunning(entry.state) && this.#types.has(entry.kind)) this.#run(entry);
    // Nothing runs until all are in their lanes, so that the oldest goes first.
    await spool.catalog.walk((entry) => this.#settle(entry));
    this.#parts.admission.setOpen(!this.#parts.stopping);
    void this.#watchClock();
  }

  /** Lets running events go on for the grace time, and then puts the rest back. A lost lease ends the grace. */
  async stop(): Promise<void> {
    this.#parts.stopping = true;
    this.#parts.admission.setOpen(false);
    const interrupt = () => {
      for (const { run } of this.#runs.keys()) run?.interrupt();
      this.#stopped.abort();
    };
    const { clock, settings, fence } = this.#parts;
    const cancelGrace = clock.after(fence?.signal.aborted ? 0 : settings.shutdownGrace, interrupt);
    fence?.signal.addEventListener("abort", interrupt);
    await Promise.all(this.#runs.values());
    cancelGrace();
    interrupt();
  }

  /** The one way to say that an event's next step may have changed. Its file is read once `need` admits it. */
  look(entry: Scheduled, need: Need = LOCAL): void {
    if (entry.run) entry.run.again = true;
    else if (entry.wait) this.#queue(entry, need);
  }

  /** Undefined for an event that is running or parked. */
  waitOf({ wait, run, group }: Scheduled): Wait | undefined {
    const folder = this.destinations.get(folderOf(group), "when down");
    if (run && !folder.isUsable) return { for: "destination", destination: folder.name };
    return wait?.for === "admission" ? (this.#parts.admission.refusal(wait) ?? { for: "turn" }) : wait;
  }

  /** Makes a call on an event's behalf that is none of its steps. It never begins if the scheduler stops first. */
  async whenAdmitted<T>({ id, group }: Entry, need: Need, call: () => Promise<T>): Promise<T> {
    const { admission } = this.#parts;
    const waiter: Waiter = { id, group };
    await new Promise<void>((onAdmitted) => admission.queue(Object.assign(waiter, { onAdmitted }), need));
    admission.begin(waiter);
    return call().finally(() => admission.release(waiter));
  }

  /** Resolves when the destination's rate allows one such call, which must then be made at once. */
  awaitRate(entry: Entry, destination: string): Promise<void> {
    return this.whenAdmitted(
      entry,
      { destination, lane: "rate alone", limited: "rate", rateAlone: true },
      async () => {},
    );
  }

  /** A file that cannot be read holds up no later event with its key. */
  passOver(entry: Entry): void {
    entry.ignored = true;
    this.#settleSuccessor(entry);
  }

  /** Gives an event that is not running the wait that its name calls for. */
  #settle(entry: Scheduled): void {
    const type = this.#types.get(entry.kind);
    if (!type || entry.run) return;
    const { catalog } = this.#parts.spool;
    const gone = !catalog.has(entry);
    if (gone || isParked(entry.state)) {
      this.#rest(entry, undefined);
      entry.failures = undefined;
      if (gone || entry.state === "hold") type.left?.(entry);
      if (gone) this.#settleSuccessor(entry);
    } else if (!isQueued(entry.state)) this.#queue(entry, entry.unverified ? LOCAL_BACKGROUND : LOCAL);
    else if (catalog.isFirst(entry)) this.#queue(entry, type.firstNeed?.(entry) ?? LOCAL_STEP);
    else this.#rest(entry, PREDECESSOR);
  }

  #settleSuccessor({ key }: Entry): void {
    for (const next of this.#parts.spool.catalog.byKey(key) as Scheduled[]) {
      if (next.wait === PREDECESSOR) this.#settle(next);
      if (!next.ignored) return;
    }
  }

  #queue(entry: Scheduled, need: Need): void {
    this.#rest(entry, { for: "admission", need, alone: false });
  }

  #rest(entry: Scheduled, rest: Rest): void {
    const { clock } = this.#parts;
    entry.cancelTimer?.();
    entry.cancelTimer &&= undefined;
    if (rest?.for === "admission") return this.#parts.admission.queue(entry, rest.need, rest.alone);
    this.#parts.admission.leave(entry);
    entry.wait = rest;
    if (rest && "until" in rest && rest.until !== undefined)
      entry.cancelTimer = clock.after(Math.ceil(rest.until - clock.now()), () => this.look(entry));
  }

  /** Timers run on elapsed time, so after a jump of the wall clock their events work their times out anew. */
  async #watchClock(): Promise<void> {
    const { clock, spool } = this.#parts;
    while (!this.#stopped.signal.aborted) {
      const origin = clock.now() - clock.elapsed();
      await sleep(clock, CLOCK_READ_EVERY, this.#stopped.signal);
      if (Math.abs(clock.now() - clock.elapsed() - origin) > CLOCK_READ_EVERY)
        void spool.catalog.walk((entry: Scheduled) => entry.cancelTimer && this.look(entry, LOCAL_BACKGROUND));
    }
  }

  #run(entry: Scheduled): void {
    const run = (entry.run = new Run(entry, this.#types.get(entry.kind) as EventType, this.#parts));
    const ended = run.go().then((rest) => {
      entry.run = undefined;
      this.#runs.delete(entry);
      this.#parts.admission.release(entry);
      if (rest) this.#rest(entry, rest);
      else this.#settle(entry);
      if (run.again) this.look(entry);
      if (entry.ignored) this.#settleSuccessor(entry);
    });
    this.#runs.set(entry, ended);
  }

  #afterOutage(entry: Scheduled, destination: string, atOnce: boolean): void {
    const { failures } = entry;
    if (failures?.outage !== destination) return;
    failures.outage = undefined;
    failures.blame = atOnce ? failures.blame + 1 : 0;
    if (entry.state === "paused") this.look(entry);
  }
}
