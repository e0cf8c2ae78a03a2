// One node's time as the leader, from the lease to its end.
import { sleep, within } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { DiskFault, messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { Notices } from "../base/notices.ts";
import type { Disk } from "../spool/disk.ts";
import type { Spool, SpoolOptions } from "../spool/spool.ts";
import type { Inbox } from "../workflow/inbox.ts";
import type { Copy } from "./copy.ts";
import type { Database } from "./database.ts";
import type { NodeFolder } from "./folders.ts";
import { takeFromInbox } from "./inbox.ts";
import type { Lease } from "./lease.ts";
import { Replicator } from "./replicator.ts";

const FOLLOW_EVERY = 400;
/** A follower that is further behind than this compares all its files. */
const PRUNE_EVERY = 10_000;

/** What an engine must be started with. Once the lease is lost, it can neither write, nor call, nor be heard. */
export type Leadership = { storage: Pick<SpoolOptions, "disk" | "replicate">; context: Context };
export type Leading = { spool: Spool; inbox: Inbox; stop(): Promise<void> };

type TermParts = Context & {
  database: Database;
  disk: Disk;
  folder: NodeFolder;
  copy: Copy;
  leaseMs: number;
  lead(leadership: Leadership): Promise<Leading>;
  /** A node that could take over now. */
  successor(): string | undefined;
};

function untilLost(log: Log, { signal }: Lease): Log {
  const level =
    (name: keyof Log): Log[keyof Log] =>
    (...line) =>
      signal.aborted ? undefined : log[name](...line);
  return { error: level("error"), warn: level("warn"), info: level("info"), debug: level("debug") };
}

const unlessFault = (error: unknown) => (error instanceof DiskFault ? undefined : Promise.reject(error));

export class Term {
  readonly lease: Lease;
  /** While it takes requests. */
  inbox: Inbox | undefined;
  readonly #parts: TermParts;
  readonly #ending = new AbortController();
  #replicator: Replicator | undefined;
  #successor: string | undefined;

  constructor(lease: Lease, parts: TermParts) {
    this.lease = lease;
    this.#parts = parts;
    lease.signal.addEventListener("abort", () => this.end());
  }

  get commit(): number | undefined {
    return this.#replicator?.commit;
  }

  /** The engine drains, and then the lease is free: with a `successor`, for that node. */
  end(successor?: string): void {
    this.#successor ??= successor;
    this.inbox = undefined;
    this.#ending.abort();
  }

  /** Resolves when the engine has stopped. A lease that was lost is no failure. */
  async run(): Promise<void> {
    const { lease } = this;
    try {
      await this.#lead();
    } catch (error) {
      if (lease.isHeld || !(error instanceof DiskFault)) throw error;
    } finally {
      if (lease.isHeld) await lease.release(this.#successor);
      else void lease.release(this.#successor);
    }
  }

  async #lead(): Promise<void> {
    const { lease } = this;
    const { database, disk, folder, copy, clock, log } = this.#parts;
    const { signal } = this.#ending;
    const position = await copy.pull();
    if (position.term !== lease.term) lease.end("another node has the lease");
    lease.check();
    await copy.flush();
    await folder.showEvents();
    const replicate = (spool: Spool) =>
      (this.#replicator = new Replicator(spool, { database, lease, clock, position }));
    const context = { clock, log: untilLost(log, lease), notices: new Notices(), fence: lease };
    const leading = await this.#parts.lead({ storage: { disk: lease.guard(disk), replicate }, context });
    const { spool, inbox } = leading;
    const replicator = this.#replicator as Replicator;
    // Dropped here while it was taking over.
    for (const entry of spool.catalog.all()) if (!copy.has(entry.id)) replicator.follow(entry);

    const stopped = new AbortController();
    const following = this.#keepFollowing(replicator, stopped.signal);
    void this.#watchDisk();
    try {
      if (!signal.aborted) this.inbox = inbox;
      context.log.info("This node leads the cluster.");
      await Promise.race([takeFromInbox({ ...context, database, replicator, spool, inbox }, signal), following]);
    } catch (error) {
      lease.end("it has failed");
      throw error;
    } finally {
      await leading.stop().finally(() => stopped.abort());
    }
    await following;
    await replicator.commitAll();
  }

  /** A leader whose disk takes no files would go on renewing its lease, and do nothing with it. */
  async #watchDisk(): Promise<void> {
    const { folder, clock, log, leaseMs } = this.#parts;
    const { signal } = this.#ending;
    for (let failures = 0; !signal.aborted; await sleep(clock, leaseMs, signal)) {
      const cause = await within(clock, 2 * leaseMs, "a write", folder.probe()).then(() => undefined, messageOf);
      failures = cause === undefined ? 0 : failures + 1;
      const successor = failures > 1 && !signal.aborted && this.#parts.successor();
      if (!successor) continue;
      log.error(`The spool's disk takes no files, so ${successor} is to lead: ${cause}`);
      this.end(successor);
      // The drain may hang on that disk.
      await sleep(clock, leaseMs, this.lease.signal);
      await this.lease.release(successor);
    }
  }

  async #keepFollowing(replicator: Replicator, signal: AbortSignal): Promise<void> {
    const { database, folder, clock } = this.#parts;
    let pruned = { upTo: 0, next: replicator.commit, at: clock.elapsed() };
    for (; !signal.aborted; await sleep(clock, FOLLOW_EVERY, signal)) {
      await folder.demandPresent().catch(unlessFault);
      await replicator.commitAll().catch(unlessFault);
      if (clock.elapsed() - pruned.at < PRUNE_EVERY || !this.lease.isHeld) continue;
      pruned = { upTo: pruned.next, next: replicator.commit, at: clock.elapsed() };
      await replicator.followDays().catch(unlessFault);
      void database.prune(this.lease.term, pruned.upTo).catch(() => {});
    }
  }
}
