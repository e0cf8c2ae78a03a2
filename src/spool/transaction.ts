import type { Attribution } from "../base/actor.ts";
import { isoTime } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { DiskFault } from "../base/errors.ts";
import { newEntry, refOf, type Entry } from "./catalog.ts";
import { isMissing, isReadOnly } from "./disk.ts";
import type { Durable } from "./durable.ts";
import { FORMAT, NotOurs, parseEventFile, readBytes, Unreadable, writeLines } from "./event-file.ts";
import type { EventFile, Fact, Header, RunFact } from "./event-file.ts";
import type { FileFinder } from "./finder.ts";
import { isHoldFact, type HoldFact } from "./holds.ts";
import { COPY, decodeKey, DROP, encodeKey, makeName } from "./names.ts";
import type { Spool } from "./spool.ts";
import { canMove, type State } from "./states.ts";

/** The event's file is no longer in the spool. */
export class Gone extends Error {}

const REQUEUED = { fact: "requeued" } satisfies RunFact;

export type NewEvent = {
  kind: string;
  key: string;
  label?: string;
  group: string;
  /** The rest of line 1. */
  body: Record<string, unknown>;
  facts?: Fact[];
  /** It helps the spool to drain, so it may use the reserve of free space. */
  urgent?: boolean;
  held?: boolean;
};

export type Ending = { result: string; status?: string; unconfirmed?: true };

export type TransactionParts = Context & {
  spool: Spool;
  durable: Durable;
  finder: FileFinder;
  changed(entry: Entry): void;
  /** Files on which a write or a sync failed. The kernel may have dropped their data, so they are written anew. */
  unsound: WeakSet<Entry>;
};

/**
 * The lock of one key, and all that may be done only under it. Nothing is rolled back: each method may throw DiskFault,
 * and may then be called again.
 */
export class Transaction {
  /** The row of a cluster's inbox that asked for this. It goes in the commit that stores the request. */
  inboxRow: number | undefined;
  readonly #parts: TransactionParts;
  readonly #spool: Spool;
  #key: string | undefined;

  private constructor(key: string, parts: TransactionParts) {
    this.#key = key;
    this.#parts = parts;
    this.#spool = parts.spool;
  }

  /** For `Spool.withKey`. */
  static async run<T>(key: string, parts: TransactionParts, action: (tx: Transaction) => Promise<T>): Promise<T> {
    const tx = new Transaction(key, parts);
    try {
      return await action(tx);
    } finally {
      tx.#key = undefined;
    }
  }

  /** The event may be acknowledged when this resolves. */
  async create({ kind, key, label, group, body, facts = [], urgent, held }: NewEvent): Promise<Entry> {
    const spool = this.#spool;
    if (!urgent) await spool.reserve.demand();
    const encoded = encodeKey(kind, key);
    // A finished event counts too, since a power cut may bring its file back.
    const id = spool.newId(spool.catalog.byKey(encoded).at(-1)?.id ?? spool.history.latest(encoded)?.id);
    const entry = newEntry(makeName(id, kind, key, label), group, held ? "hold" : "evt");
    await this.#write(entry, writeLines([Object.assign(this.#headerOf(entry), body), ...this.#stamp(facts)]));
    spool.catalog.add(entry);
    this.#parts.notices.emit({ type: "stored", event: refOf(entry) });
    this.#parts.changed(entry);
    return entry;
  }

  /** Stores a file that was put into the folder of another node. */
  async takeIn(entry: Entry, bytes: Uint8Array): Promise<void> {
    await this.#write(entry, bytes);
    this.foundByHand(entry, entry.group, entry.state);
  }

  async #write(entry: Entry, content: string | Uint8Array): Promise<void> {
    const { disk, replica } = this.#spool;
    const path = this.#pathOf(entry);
    try {
      const written = this.#parts.durable.write(path, content);
      // An inbox row may go only once the file is sure to stay.
      const early = replica && this.inboxRow === undefined ? replica.commitEvent(entry, content) : undefined;
      if (early) await Promise.allSettled([written, early]);
      await written;
      if (replica) await (early ?? replica.commitEvent(entry, content, this.inboxRow));
    } catch (error) {
      await disk.remove(path).catch(() => {});
      replica?.follow(entry);
      return this.#rethrow(error, entry);
    }
  }

  /** Throws Gone, Unreadable or NotOurs. A dropped file has no content of ours: its facts live in memory alone. */
  async read(entry: Entry): Promise<EventFile> {
    if (entry.open) return entry.open;
    if (entry.kind === DROP) return { header: this.#headerOf(entry), facts: [...(entry.holds ?? [])], untidy: false };
    const file = parseEventFile(await this.readBytes(entry));
    const { event, simulated = false } = file.header;
    if (simulated !== this.#spool.simulated)
      throw new NotOurs(`it belongs to a ${simulated ? "simulated" : "real"} run`);
    if (event !== entry.stem && entry.kind !== COPY)
      throw new Unreadable(`its name must be ${event}.evt, as in line 1`);
    return file;
  }

  /** Undefined for a file that is gone, unreadable or not ours. */
  async tryRead(entry: Entry): Promise<EventFile | undefined> {
    try {
      return await this.read(entry);
    } catch (error) {
      if (error instanceof DiskFault) throw error;
      return undefined;
    }
  }

  readBytes(entry: Entry): Promise<Uint8Array> {
    return this.#atFile(entry, (path) => readBytes(this.#spool.disk, path));
  }

  /** Adds facts to an open file in memory. The next append writes them, and so does `finish`, to the history. */
  note(file: EventFile, facts: Fact[]): void {
    file.facts.push(...this.#stamp(facts));
    file.unwritten = (file.unwritten ?? 0) + facts.length;
  }

  /** `file` is what `read` gave in this transaction, or the open one. `facts` may be empty. */
  async append(entry: Entry, file: EventFile, facts: Fact[], sync = false): Promise<void> {
    const { unsound } = this.#parts;
    const stamped = this.#stamp(facts);
    if (entry.kind !== DROP) {
      const noted = file.facts.slice(file.facts.length - (file.unwritten ?? 0));
      if (sync && entry.unverified?.cause === "hand") await this.#spool.syncGroup(entry.group);
      try {
        await this.#atFile(entry, (path) =>
          file.untidy || unsound.has(entry)
            ? this.#rewrite(path, writeLines([file.header, ...file.facts, ...stamped]))
            : this.#spool.disk.append(path, writeLines([...noted, ...stamped]), sync),
        );
      } catch (error) {
        unsound.add(entry);
        throw error;
      }
      unsound.delete(entry);
      file.untidy = false;
    }
    file.facts.push(...stamped);
    file.unwritten = 0;
    const { replica } = this.#spool;
    if (!replica || entry.kind === DROP) return;
    if (sync) await replica.commitEvent(entry, writeLines([file.header, ...file.facts]), this.inboxRow);
    else replica.follow(entry);
  }

  /** The one function that renames. False if an administrator has moved the file meanwhile: that move stands. */
  async move(entry: Entry, to: State, { by }: { by?: Attribution } = {}): Promise<boolean> {
    if (!canMove(entry.state, to)) throw new Error(`${refOf(entry).file} cannot become .${to}`);
    try {
      await this.#spool.disk.rename(this.#pathOf(entry), this.#spool.pathOf(entry, to));
    } catch (error) {
      if (!isMissing(error)) return this.#rethrow(error, entry);
      await this.locate(entry);
      return false;
    }
    if (by) {
      const fact = this.#holdOf(entry, to, "administrator") ?? (entry.kind !== COPY && REQUEUED);
      this.#place(entry, entry.group, to);
      if (fact) await this.#recordMove(entry, { ...fact, ...by });
    } else {
      entry.state = to;
      this.#parts.changed(entry);
    }
    return true;
  }

  /** Holds it as a step has asked. The line says that this was done, so it comes only when the name is sure to last. */
  async holdByRule(entry: Entry, reason: string | undefined): Promise<void> {
    if (entry.state !== "hold" && !(await this.move(entry, "hold"))) return;
    this.#place(entry, entry.group, "hold");
    await this.#spool.syncGroup(entry.group);
    await this.#recordMove(entry, { fact: "held", by: "rule", reason });
  }

  /** Writes the event to the history, and then deletes its file. */
  async finish(entry: Entry, { header, facts }: EventFile, ending: Ending): Promise<void> {
    const { history, disk } = this.#spool;
    const { id, kind, group } = entry;
    const finished = isoTime(this.#parts.clock.now());
    if (!history.has(id)) {
      await history.add({ id, kind, key: decodeKey(entry), group, finished, ...ending, header, facts }, entry.key);
    }
    await this.#atFile(entry, (path) => disk.remove(path));
    this.forget(entry);
  }

  /** Gives the file other content, or with none deletes it and leaves no record. The event must not be running. */
  async replace(entry: Entry, content: string | Uint8Array | undefined): Promise<void> {
    const { disk, replica } = this.#spool;
    await this.#atFile(entry, (path) => (content === undefined ? disk.remove(path) : this.#rewrite(path, content)));
    if (content === undefined) this.forget(entry);
    else await replica?.commitEvent(entry, content);
  }

  /** Of two files for one event, parks the one at `path` under a name of its own. */
  async setAside(entry: Entry, group: string, path: string): Promise<void> {
    const spool = this.#spool;
    const copy = newEntry(makeName(spool.newId(), COPY, decodeKey(entry)), group, "hold");
    await spool.disk.rename(path, spool.pathOf(copy));
    this.#place(copy, group, "hold");
    const message = "Two files are for one event; the one that is not as far along is now on hold.";
    this.#parts.log.warn(message, { task: decodeKey(entry), file: refOf(copy).file });
  }

  /** Records where an administrator has put a file, which may be new to the catalog. */
  foundByHand(entry: Entry, group: string, state: State): void {
    const hold = this.#holdOf(entry, state, "rename");
    // In a transaction of its own, since this one may be in the middle of an append.
    if (hold) void this.#spool.withKey(entry.key, (tx) => tx.#recordMove(entry, hold));
    const before = this.#spool.catalog.has(entry) ? `${entry.group}/*.${entry.state}` : "outside the spool";
    // A dropped request comes in as one over HTTP does.
    const isRequest = entry.kind === DROP && !this.#spool.catalog.has(entry);
    this.#place(entry, group, state);
    if (!isRequest) this.tellOfHand(entry, "rename", `from ${before} to ${group}/*.${state}`);
  }

  /** For the audit log. */
  tellOfHand(entry: Entry, action: "rename" | "delete", detail: string): void {
    this.#parts.notices.emit({ type: "by-hand", event: refOf(entry), action, detail });
  }

  #holdOf({ kind, state }: Entry, to: State, by: HoldFact["by"]): HoldFact | undefined {
    if (kind === COPY || (state === "hold") === (to === "hold")) return undefined;
    return { fact: to === "hold" ? "held" : "released", by };
  }

  /** The rename stands without its line, so a file that cannot take one goes without. */
  async #recordMove(entry: Entry, fact: HoldFact | RunFact): Promise<void> {
    try {
      const file = await this.tryRead(entry);
      if (!file) return;
      await this.append(entry, file, [fact]);
      if (entry.kind === DROP) entry.holds = file.facts.filter(isHoldFact);
    } catch (error) {
      if (!(error instanceof DiskFault || error instanceof Gone)) throw error;
    }
  }

  #place(entry: Entry, group: string, state: State): void {
    const unverified = { cause: "hand", at: this.#parts.clock.now() };
    Object.assign(entry, { group, state, ignored: false, unverified });
    if (!this.#spool.catalog.has(entry)) this.#spool.catalog.add(entry);
    this.#parts.changed(entry);
  }

  forget(entry: Entry): void {
    this.#spool.catalog.delete(entry);
    this.#parts.changed(entry);
  }

  /** Looks for a file that is not where the catalog says, and follows it. False if it is gone. */
  async locate(entry: Entry): Promise<boolean> {
    const { catalog, disk } = this.#spool;
    if (!catalog.has(entry)) return false;
    if (await disk.stat(this.#pathOf(entry))) return true;
    const found = await this.#parts.finder.find(entry);
    if (found) {
      this.foundByHand(entry, found.group, found.state);
      return true;
    }
    const { key, file } = refOf(entry);
    this.#parts.log.warn("The event's file is gone; Siebel is not told.", { task: key, file });
    this.tellOfHand(entry, "delete", `from ${entry.group}/*.${entry.state}`);
    this.forget(entry);
    return false;
  }

  #pathOf(entry: Entry): string {
    if (entry.key !== this.#key) throw new Error(`${refOf(entry).file} is touched without the lock of its key`);
    return this.#spool.pathOf(entry);
  }

  async #atFile<T>(entry: Entry, action: (path: string) => Promise<T>): Promise<T> {
    if (!this.#spool.catalog.has(entry)) throw new Gone();
    try {
      return await action(this.#pathOf(entry));
    } catch (error) {
      if (!isMissing(error)) return this.#rethrow(error, entry);
      if (!(await this.locate(entry))) throw new Gone();
      return action(this.#pathOf(entry));
    }
  }

  /** A refusal may be the whole folder's. */
  async #rethrow(error: unknown, { group }: Entry): Promise<never> {
    if (isReadOnly(error)) await this.#spool.checkFolder(group);
    throw error;
  }

  #rewrite(path: string, content: string | Uint8Array): Promise<void> {
    // The read fails if the file has been moved meanwhile, so that the rename does not make a second one.
    return this.#parts.durable.write(path, content, async () => void (await this.#spool.disk.read(path, 0, 0)));
  }

  #headerOf(entry: Entry): Header {
    return { format: FORMAT, event: entry.stem, ...(this.#spool.simulated && { simulated: true }) };
  }

  #stamp(facts: Fact[]): Fact[] {
    const at = isoTime(this.#parts.clock.now());
    return facts.map((fact) => ({ at, ...fact }));
  }
}
