// A node without its listeners: it follows, takes the lease when that is free, leads, and follows again.
import { unlessAborted } from "../base/abort.ts";
import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { counted } from "../base/counts.ts";
import { messageOf, UserError } from "../base/errors.ts";
import { Durable } from "../spool/durable.ts";
import type { Membership } from "../spool/membership.ts";
import type { SpoolOptions } from "../spool/spool.ts";
import type { Inbox } from "../workflow/inbox.ts";
import type { CopyDisk } from "./copy-disk.ts";
import { Copy, WRITE_AFTER } from "./copy.ts";
import { DatabaseDown, demandSameCluster, type ClusterState, type Database, type NodeReport } from "./database.ts";
import { forwardDrops, type DropForwarder } from "./drops.ts";
import { NodeFolder } from "./folders.ts";
import { bestSuccessor, healthOf, type ClusterHealth } from "./health.ts";
import { clusterInbox } from "./inbox.ts";
import { joinCluster } from "./joining.ts";
import { Lease } from "./lease.ts";
import { BEAT_EVERY, Pulse } from "./pulse.ts";
import { Term, type Leadership, type Leading } from "./term.ts";

const PULL_EVERY = 500;
const COPY_PATIENCE = 20_000;

export type MemberParts = Context & {
  database: Database;
  spool: SpoolOptions & { disk: CopyDisk };
  leaseMs: number;
  /** As they are now, since a reload may change them. */
  identity(): Pick<NodeReport, "name" | "version" | "address" | "config">;
  groups(): string[];
  /** Starts an engine. A UserError ends the node, and any other failure only its term. */
  lead(leadership: Leadership): Promise<Leading>;
};

export class Member {
  readonly pulse: Pulse;
  /** Takes requests in any role, and throws DatabaseDown without the database. */
  readonly inbox: Inbox;
  readonly #parts: MemberParts;
  readonly #stopping = new AbortController();
  #joined: { membership: Membership; folder: NodeFolder } | undefined;
  #term: Term | undefined;
  #copied: { commit: number; at: number } | undefined;
  #fault: string | undefined;

  constructor(parts: MemberParts) {
    const { database } = parts;
    this.#parts = parts;
    this.pulse = new Pulse(() => this.#beat(), parts);
    const own = () => this.#term?.inbox && { inbox: this.#term.inbox, lease: this.#term.lease };
    this.inbox = clusterInbox({ database, own, whileUp: () => this.pulse.whileUp });
  }

  get isLeading(): boolean {
    return this.#term?.inbox !== undefined && this.#term.lease.isHeld;
  }

  get health(): ClusterHealth {
    return healthOf(this.pulse, this.#parts.identity().name, this.#parts.leaseMs);
  }

  /** Throws UserError or DatabaseDown. After the latter, `run` goes on trying. */
  async join(): Promise<void> {
    const { database, spool, log } = this.#parts;
    await database.prepare();
    const state = await database.state();
    const membership = await joinCluster({ ...spool, database, log }, state.id);
    await this.#claimName(state, membership);
    this.#joined = { membership, folder: new NodeFolder(spool.disk, spool.root, membership) };
  }

  /** Resolves after `stop`, once the lease is free. Rejects if the node cannot go on. */
  async run(): Promise<void> {
    const done = new AbortController();
    const beating = this.pulse.keepBeating(done.signal);
    beating.catch(() => this.stop());
    try {
      await this.#takeTurns();
    } finally {
      done.abort();
    }
    await beating;
  }

  /** A leader stores what the inbox holds, for up to a lease, since there may be no other node to do it. */
  async emptyInbox(): Promise<void> {
    const { database, clock, log, leaseMs } = this.#parts;
    for (const end = clock.elapsed() + leaseMs; this.isLeading; await sleep(clock, BEAT_EVERY)) {
      const left = await unlessAborted(this.pulse.whileUp, () => database.state()).then(
        ({ inbox }) => inbox,
        () => 0,
      );
      if (left === 0) return;
      if (clock.elapsed() > end) return log.warn(`The inbox keeps ${counted(left, "request")} for the next leader.`);
    }
  }

  /** Waits until the other nodes have on disk all that is committed now, and gives those that do not. */
  async untilCopied(): Promise<string[]> {
    const { clock } = this.#parts;
    const began = clock.elapsed();
    // The time that a change waits in a follower's memory, and the age of what is known of that follower.
    const settling = WRITE_AFTER + PULL_EVERY + 2 * BEAT_EVERY;
    for (; ; await sleep(clock, BEAT_EVERY)) {
      const waited = clock.elapsed() - began;
      const lagging = this.health.nodes.filter(
        ({ role, silentMs, behindMs = Infinity }) =>
          role !== "leader" && Math.max(silentMs, behindMs) + settling > waited,
      );
      if (waited > COPY_PATIENCE || lagging.every(({ role }) => role === "missing"))
        return lagging.map(({ name }) => name);
    }
  }

  stop(): void {
    this.#stopping.abort();
    this.#term?.end();
  }

  handOver(successor: string): void {
    this.#term?.end(successor);
  }

  /** The row may be that of this node's own last folder, which has only just been lost. */
  async #claimName(first: ClusterState, { spool }: Membership): Promise<void> {
    const { database, clock, leaseMs } = this.#parts;
    const { name } = this.#parts.identity();
    const isTaken = ({ nodes }: ClusterState) =>
      nodes.some((node) => node.name === name && node.spool !== spool && node.silentMs < leaseMs / 2);
    const end = clock.elapsed() + leaseMs;
    for (let state = first; isTaken(state); state = await database.state()) {
      if (clock.elapsed() > end) throw new UserError(`Another node runs as ${name}: set cluster.name on this one.`);
      await sleep(clock, BEAT_EVERY);
    }
  }

  #report(): NodeReport {
    const { clock } = this.#parts;
    const commit = this.#term?.commit;
    const copy = commit === undefined ? this.#copied : { commit, at: clock.elapsed() };
    const progress = copy && { copied: copy.commit, copyAgeMs: Math.round(clock.elapsed() - copy.at) };
    return { ...this.#parts.identity(), spool: this.#joined?.membership.spool ?? "", ...progress, fault: this.#fault };
  }

  async #beat(): Promise<ClusterState> {
    if (!this.#joined) await this.join();
    const state = await this.#parts.database.state(this.#report());
    demandSameCluster(state.id, this.#joined?.membership.cluster);
    return state;
  }

  async #takeTurns(): Promise<void> {
    const { database, spool, clock, log, leaseMs } = this.#parts;
    const { signal } = this.#stopping;
    while (!this.#joined && !signal.aborted) await sleep(clock, BEAT_EVERY, signal);
    if (!this.#joined) return;
    const { folder, membership } = this.#joined;
    while (!signal.aborted) {
      const place = { ...spool, durable: new Durable(spool.disk, spool.root), cluster: membership.cluster };
      const copy = new Copy(place, database, clock);
      const lease = await this.#follow(folder, copy);
      if (!lease) return copy.flush().then(() => folder.hideEvents());
      const successor = () => bestSuccessor(this.health.nodes)?.name;
      const term = (this.#term = new Term(lease, { ...this.#parts, disk: spool.disk, folder, copy, successor }));
      if (signal.aborted) term.end();
      lease.signal.addEventListener("abort", () =>
        log.warn(`This node no longer leads: ${messageOf(lease.signal.reason)}.`),
      );
      await term.run().catch(async (error) => {
        if (error instanceof UserError) throw error;
        log.error(`This node cannot lead, and leaves that to another: ${messageOf(error)}`);
        await sleep(clock, leaseMs, signal);
      });
      this.#term = this.#copied = undefined;
    }
    await folder.hideEvents();
  }

  /** Only a node whose copy is whole asks for the lease. Undefined after `stop`. */
  async #follow(folder: NodeFolder, copy: Copy): Promise<Lease | undefined> {
    const { database, spool, clock, log } = this.#parts;
    const { signal } = this.#stopping;
    let drops: DropForwarder | undefined;
    let lease: Lease | undefined;
    while (!signal.aborted && !lease) {
      const { whileSameLeader } = this.pulse;
      try {
        await folder.demandPresent();
        await folder.hideEvents();
        // It may have nothing else to write.
        if (this.#fault) await folder.probe();
        const at = clock.elapsed();
        this.#copied = { commit: (await unlessAborted(signal, () => copy.pull())).commit, at };
        drops ??= await forwardDrops(spool, database, this.#parts);
        await drops.forward(this.#parts.groups());
        this.#fault = undefined;
        if (this.pulse.state?.isFree && !signal.aborted) lease = await Lease.acquire(this.#report(), this.#parts);
      } catch (error) {
        if (error instanceof UserError) throw error;
        const fault = error instanceof DatabaseDown || signal.aborted ? this.#fault : messageOf(error);
        if (fault && !this.#fault) log.error(`This node cannot keep its copy, and so cannot take over: ${fault}`);
        this.#fault = fault;
      }
      if (!lease) await sleep(clock, PULL_EVERY, whileSameLeader);
    }
    drops?.close();
    return lease;
  }
}
