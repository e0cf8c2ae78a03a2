// Gathers updates into batches. One message is one transaction in Siebel, so a batch that fails is split.
import { backoff, type Clock } from "../base/clock.ts";
import type { Call } from "../base/context.ts";
import { isUnavailable } from "../base/errors.ts";
import type { TaskUpdate } from "../task/status.ts";
import type { Reply } from "./replies.ts";
import { NoSuchActivity, type UpdateOptions } from "./siebel.ts";

/** How long a batch that is not full waits for the one in flight. */
const LINGER_MS = 20;
/** With the delays of `#retryLater`, about 15 s. */
const MOST_CONFLICTS = 13;

type QueuedUpdate = Call &
  UpdateOptions & {
    update: TaskUpdate;
    resolve: () => void;
    reject: (error: unknown) => void;
    conflicts: number;
    /** The next update of the same MediaURL, which waits for this one. */
    next?: QueuedUpdate;
  };

/** `updates` is called just before each send, and throws if none is wanted any more. */
export type SendUpdates = (updates: () => TaskUpdate[]) => Promise<Reply>;
type BatchLimits = () => { batchSize: number; concurrency: number };

export class UpdateQueue {
  readonly #send: SendUpdates;
  readonly #limits: BatchLimits;
  readonly #clock: Clock;
  readonly #lastOf = new Map<string, QueuedUpdate>();
  readonly #ready: QueuedUpdate[] = [];
  /** Parts of failed batches. They go first, and take in no new rows. */
  readonly #parts = { batches: [] as QueuedUpdate[][], inFlight: 0 };
  /** Batches of rows that go apart, and the parts of those. */
  readonly #apart = { batches: [] as QueuedUpdate[][], inFlight: 0 };
  /** Those of them that take in rows while they are the last. */
  readonly #filling = new WeakSet<QueuedUpdate[]>();
  #inFlight = 0;
  #pumpDue = false;
  #cancelLinger: (() => void) | undefined;

  constructor(send: SendUpdates, limits: BatchLimits, clock: Clock) {
    this.#send = send;
    this.#limits = limits;
    this.#clock = clock;
  }

  add(update: TaskUpdate, { signal, ...options }: Call & UpdateOptions): Promise<void> {
    return new Promise((resolve, reject) => {
      const row: QueuedUpdate = { signal, update, resolve, reject, conflicts: 0, ...options };
      const before = this.#lastOf.get(update.MediaURL);
      this.#lastOf.set(update.MediaURL, row);
      if (before) before.next = row;
      else this.#enqueue(row);
      this.#pumpSoon();
    });
  }

  #enqueue(row: QueuedUpdate): void {
    if (!row.apart) return void this.#ready.push(row);
    const { batches } = this.#apart;
    if (row.apart === "alone") return void batches.push([row]);
    const last = batches.at(-1);
    if (last && this.#filling.has(last) && last.length < this.#limits().batchSize) return void last.push(row);
    const batch = [row];
    this.#filling.add(batch);
    batches.push(batch);
  }

  #sendAgain(batches: QueuedUpdate[][]): void {
    (batches[0]?.[0]?.apart ? this.#apart : this.#parts).batches.push(...batches);
  }

  /** What is added in one turn of the event loop travels together. */
  #pumpSoon(): void {
    if (this.#pumpDue) return;
    this.#pumpDue = true;
    setImmediate(() => {
      this.#pumpDue = false;
      this.#pump(false);
    });
  }

  #pump(lingered: boolean): void {
    const { batchSize, concurrency } = this.#limits();
    while (this.#inFlight < concurrency) {
      const due = lingered || this.#inFlight === 0 || this.#ready.length >= batchSize;
      const retries = this.#retriesWithTurn(concurrency);
      const batch = retries?.batches.shift() ?? (due ? this.#ready.splice(0, batchSize) : []);
      if (batch.length === 0) break;
      if (retries) retries.inFlight += 1;
      void this.#run(batch).then(() => retries && (retries.inFlight -= 1));
    }
    if (lingered || this.#ready.length === 0) {
      this.#cancelLinger?.();
      this.#cancelLinger = undefined;
    } else {
      this.#cancelLinger ??= this.#clock.after(LINGER_MS, () => this.#pump(true));
    }
  }

  /** Any of them may hang, so they leave a session to the other rows. Where there is only one, those go first. */
  #retriesWithTurn(concurrency: number) {
    const [parts, apart] = [this.#parts, this.#apart];
    if (parts.inFlight + apart.inFlight >= Math.max(1, concurrency - 1)) return undefined;
    if (parts.batches.length > 0) return parts;
    const mayGo = apart.inFlight < concurrency / 2 && (concurrency > 1 || this.#ready.length === 0);
    return mayGo && apart.batches.length > 0 ? apart : undefined;
  }

  async #run(batch: QueuedUpdate[]): Promise<void> {
    let rows = batch;
    const stillWanted = () => {
      rows = rows.filter((row) => {
        if (row.signal.aborted) return this.#fail([row], row.signal.reason);
        return row.isWanted?.() === false ? this.#release(row).resolve() : true;
      });
      if (rows.length === 0) throw new Error("every update of the batch was given up");
      return rows.map((row) => row.update);
    };
    this.#inFlight += 1;
    try {
      const reply = await this.#send(stillWanted);
      this.#settle(rows, reply);
    } catch (error) {
      this.#fail(rows, error);
      if (isUnavailable(error)) this.#failQueued(error);
    }
    this.#inFlight -= 1;
    this.#pumpSoon();
  }

  #settle(rows: QueuedUpdate[], reply: Reply): void {
    const [row] = rows;
    if (reply.kind === "timeout") for (const each of rows) each.onTimeout?.();
    if (reply.kind === "done") {
      for (const each of rows) this.#release(each).resolve();
    } else if (rows.length > 1 && reply.kind === "timeout") {
      // Halving would cost the locked row's neighbours one more time-out at each cut.
      this.#sendAgain(rows.map((each) => [each]));
    } else if (rows.length > 1) {
      const half = Math.ceil(rows.length / 2);
      this.#sendAgain([rows.slice(0, half), rows.slice(half)]);
    } else if (row && reply.kind === "conflict" && ++row.conflicts < MOST_CONFLICTS) {
      this.#retryLater(row);
    } else {
      const Refusal = reply.kind === "missing" ? NoSuchActivity : Error;
      const code = reply.kind === "timeout" ? "ETIMEDOUT" : undefined;
      this.#fail(rows, Object.assign(new Refusal(`Siebel refused UpdateTaskById: ${reply.cause}`), { code }));
    }
  }

  #retryLater(row: QueuedUpdate): void {
    this.#clock.after(backoff(row.conflicts, 50, 2000), () => {
      this.#sendAgain([[row]]);
      this.#pumpSoon();
    });
  }

  #fail(rows: QueuedUpdate[], error: unknown): void {
    for (const row of rows) this.#release(row).reject(error);
  }

  #failQueued(error: unknown): void {
    for (const { batches } of [this.#parts, this.#apart]) this.#fail(batches.splice(0).flat(), error);
    while (this.#ready.length > 0) this.#fail(this.#ready.splice(0), error);
  }

  #release(row: QueuedUpdate): QueuedUpdate {
    if (row.next) this.#enqueue(row.next);
    else this.#lastOf.delete(row.update.MediaURL);
    return row;
  }
}
