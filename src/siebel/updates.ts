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

type Row = {
  update: TaskUpdate;
  signal: AbortSignal;
  resolve: () => void;
  reject: (error: unknown) => void;
  conflicts: number;
  /** The next update of the same MediaURL, which waits for this one. */
  next?: Row;
};

/** `updates` is called just before each send, and throws if none is wanted any more. */
export type SendUpdates = (updates: () => TaskUpdate[]) => Promise<Reply>;
type Limits = () => { batchSize: number; concurrency: number };

export class UpdateQueue {
  readonly #send: SendUpdates;
  readonly #limits: Limits;
  readonly #clock: Clock;
  readonly #lastOf = new Map<string, Row>();
  readonly #ready: Row[] = [];
  /** Parts of failed batches. They go first, and take in no new rows. */
  readonly #retries: Row[][] = [];
  #inFlight = 0;
  #pumpDue = false;
  #cancelLinger: (() => void) | undefined;

  constructor(send: SendUpdates, limits: Limits, clock: Clock) {
    this.#send = send;
    this.#limits = limits;
    this.#clock = clock;
  }

  add(update: TaskUpdate, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const row: Row = { update, signal, resolve, reject, conflicts: 0 };
      const before = this.#lastOf.get(update.MediaURL);
      this.#lastOf.set(update.MediaURL, row);
      if (before) before.next = row;
      else this.#ready.push(row);
      this.#pumpSoon();
    });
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
      const batch = this.#retries.shift() ?? (due ? this.#ready.splice(0, batchSize) : []);
      if (batch.length === 0) break;
      void this.#run(batch);
    }
    if (lingered || this.#ready.length === 0) {
      this.#cancelLinger?.();
      this.#cancelLinger = undefined;
    } else {
      this.#cancelLinger ??= this.#clock.after(LINGER_MS, () => this.#pump(true));
    }
  }

  async #run(batch: Row[]): Promise<void> {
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

  #settle(rows: Row[], reply: Reply): void {
    const [row] = rows;
    if (reply.kind === "done") {
      for (const each of rows) this.#release(each).resolve();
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

  #retryLater(row: Row): void {
    this.#clock.after(backoff(row.conflicts, 50, 2000), () => {
      this.#retries.push([row]);
      this.#pumpSoon();
    });
  }

  #fail(rows: Row[], error: unknown): void {
    for (const row of rows) this.#release(row).reject(error);
  }

  #failQueued(error: unknown): void {
    this.#fail(this.#retries.splice(0).flat(), error);
    while (this.#ready.length > 0) this.#fail(this.#ready.splice(0), error);
  }

  #release(row: Row): Row {
    if (row.next) this.#ready.push(row.next);
    else this.#lastOf.delete(row.update.MediaURL);
    return row;
  }
}
