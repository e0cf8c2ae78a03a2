// Gathers updates into batches. One message is one transaction in Siebel, so a batch that fails is split.
import { backoff, type Clock } from "../base/clock.ts";
import { isUnavailable } from "../base/errors.ts";
import type { TaskUpdate } from "../task/status.ts";
import type { Reply } from "./replies.ts";
import { NoSuchActivity } from "./siebel.ts";

/** How long a batch that is not full waits for the one in flight. */
const LINGER_MS = 20;
/** With the delays of `#retryLater`, about 15 s. */
const MOST_CONFLICTS = 13;

type QueuedUpdate = {
  update: TaskUpdate;
  signal: AbortSignal;
  resolve: () => void;
  reject: (error: unknown) => void;
  conflicts: number;
  alone: boolean;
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
  /** Parts of failed batches, and rows that go alone. They take in no new rows. */
  readonly #retries: QueuedUpdate[][] = [];
  #inFlight = 0;
  #retriesInFlight = 0;
  #pumpDue = false;
  #cancelLinger: (() => void) | undefined;

  constructor(send: SendUpdates, limits: BatchLimits, clock: Clock) {
    this.#send = send;
    this.#limits = limits;
    this.#clock = clock;
  }

  add(update: TaskUpdate, signal: AbortSignal, alone: boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      const row: QueuedUpdate = { update, signal, resolve, reject, conflicts: 0, alone };
      const before = this.#lastOf.get(update.MediaURL);
      this.#lastOf.set(update.MediaURL, row);
      if (before) before.next = row;
      else this.#enqueue(row);
      this.#pumpSoon();
    });
  }

  #enqueue(row: QueuedUpdate): void {
    if (row.alone) this.#retries.push([row]);
    else this.#ready.push(row);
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
      // Any retry may hang, so they leave a session to the other rows.
      const retry = this.#retriesInFlight < Math.max(1, concurrency - 1) ? this.#retries.shift() : undefined;
      const batch = retry ?? (due ? this.#ready.splice(0, batchSize) : []);
      if (batch.length === 0) break;
      if (retry) this.#retriesInFlight += 1;
      void this.#run(batch).then(() => retry && (this.#retriesInFlight -= 1));
    }
    if (lingered || this.#ready.length === 0) {
      this.#cancelLinger?.();
      this.#cancelLinger = undefined;
    } else {
      this.#cancelLinger ??= this.#clock.after(LINGER_MS, () => this.#pump(true));
    }
  }

  async #run(batch: QueuedUpdate[]): Promise<void> {
    let rows = batch;
    const stillWanted = () => {
      for (const row of rows) if (row.signal.aborted) this.#fail([row], row.signal.reason);
      rows = rows.filter((row) => !row.signal.aborted);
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
    if (reply.kind === "done") {
      for (const each of rows) this.#release(each).resolve();
    } else if (rows.length > 1 && reply.kind === "timeout") {
      // Halving would cost the locked row's neighbours one more time-out at each cut.
      this.#retries.push(...rows.map((each) => [each]));
    } else if (rows.length > 1) {
      const half = Math.ceil(rows.length / 2);
      this.#retries.push(rows.slice(0, half), rows.slice(half));
    } else if (row && reply.kind === "conflict" && ++row.conflicts < MOST_CONFLICTS) {
      this.#retryLater(row);
    } else {
      const Refusal = reply.kind === "missing" ? NoSuchActivity : Error;
      this.#fail(rows, new Refusal(`Siebel refused UpdateTaskById: ${reply.cause}`));
    }
  }

  #retryLater(row: QueuedUpdate): void {
    this.#clock.after(backoff(row.conflicts, 50, 2000), () => {
      this.#retries.push([row]);
      this.#pumpSoon();
    });
  }

  #fail(rows: QueuedUpdate[], error: unknown): void {
    for (const row of rows) this.#release(row).reject(error);
  }

  #failQueued(error: unknown): void {
    this.#fail(this.#retries.splice(0).flat(), error);
    while (this.#ready.length > 0) this.#fail(this.#ready.splice(0), error);
  }

  #release(row: QueuedUpdate): QueuedUpdate {
    if (row.next) this.#enqueue(row.next);
    else this.#lastOf.delete(row.update.MediaURL);
    return row;
  }
}
