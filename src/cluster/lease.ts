import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { sleep, type Clock } from "../base/clock.ts";
import type { Fence } from "../base/context.ts";
import type { Disk } from "../spool/disk.ts";
import { DatabaseDown, type Database, type NodeReport } from "./database.ts";

const RENEWALS_PER_LEASE = 5;
/** The share of a lease that its holder uses. The rest is for calls on their way, and for clocks that drift. */
const USED_SHARE = 0.9;

type LeaseParts = { database: Database; clock: Clock; leaseMs: number };
type Instant = { elapsed: number; now: number };

const instantOf = (clock: Clock): Instant => ({ elapsed: clock.elapsed(), now: clock.now() });

/** The right to lead, for one term. It counts from before each request, so it ends here sooner than in the database. */
export class Lease implements Fence {
  readonly term: string;
  readonly #parts: LeaseParts;
  readonly #over = new AbortController();
  readonly signal: AbortSignal = this.#over.signal;
  #askedAt: Instant;
  #cancelTimer: (() => void) | undefined;

  /** Undefined if another node has it. */
  static async acquire(node: NodeReport, parts: LeaseParts): Promise<Lease | undefined> {
    const [term, askedAt] = [randomUUID(), instantOf(parts.clock)];
    return (await parts.database.acquire(term, node, parts.leaseMs)) ? new Lease(term, askedAt, parts) : undefined;
  }

  private constructor(term: string, askedAt: Instant, parts: LeaseParts) {
    this.term = term;
    this.#parts = parts;
    this.#askedAt = askedAt;
    setMaxListeners(0, this.signal);
    this.#watch();
    void this.#keep();
  }

  get isHeld(): boolean {
    if (this.#leftMs() <= 0) this.end("it could not renew its lease in time");
    return !this.signal.aborted;
  }

  check(): void {
    if (!this.isHeld) throw this.signal.reason;
  }

  /** The first reason stands. */
  end(why: string): void {
    this.#cancelTimer?.();
    if (!this.signal.aborted) this.#over.abort(new DatabaseDown(why));
  }

  /** Lets another node lead at once, so call it only when this one has gone quiet. A lease that is not released lapses. */
  async release(successor?: string): Promise<void> {
    this.end("it has handed over");
    await this.#parts.database.release(this.term, successor).catch(() => {});
  }

  /** The disk, for as long as the lease is held. */
  guard(disk: Disk): Disk {
    const guarded = Object.entries(disk).map(([name, call]: [string, (...args: unknown[]) => unknown]) => [
      name,
      async (...args: unknown[]) => (this.check(), call(...args)),
    ]);
    return Object.fromEntries(guarded) as Disk;
  }

  /** By both clocks, since elapsed time stands still while a machine sleeps. */
  #leftMs(): number {
    const { clock, leaseMs } = this.#parts;
    return USED_SHARE * leaseMs - Math.max(clock.elapsed() - this.#askedAt.elapsed, clock.now() - this.#askedAt.now);
  }

  #watch(): void {
    if (this.isHeld) this.#cancelTimer = this.#parts.clock.after(Math.ceil(this.#leftMs()), () => this.#watch());
  }

  async #keep(): Promise<void> {
    const { database, clock, leaseMs } = this.#parts;
    const usual = leaseMs / RENEWALS_PER_LEASE;
    for (let renewed: boolean | undefined = true; ;) {
      await sleep(clock, renewed ? usual : usual / 4, this.signal);
      if (!this.isHeld) return;
      const askedAt = instantOf(clock);
      renewed = await database.renew(this.term, leaseMs).catch(() => undefined);
      if (renewed === false) return this.end("another node has the lease");
      if (renewed && this.isHeld) this.#askedAt = askedAt;
    }
  }
}
