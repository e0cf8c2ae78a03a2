import { join, resolve, sep } from "node:path";
import type { Context, Store } from "../base/context.ts";
import { DiskFault } from "../base/errors.ts";
import { KeyedLock } from "../base/keyed-lock.ts";
import { Catalog, newEntry, refOf, type Unverified, type Entry } from "./catalog.ts";
import { guardDisk, isClosed, isMissing, type Disk } from "./disk.ts";
import { Durable } from "./durable.ts";
import { FORMAT, NotOurs, parseEventFile, readBytes, strikesOf, Unreadable, writeLines } from "./event-file.ts";
import type { EventFile, Fact, Header } from "./event-file.ts";
import { History } from "./history.ts";
import { isGroupName, listSpool } from "./layout.ts";
import { COPY, DROP, fileName, idSource, isDropName, decodeKey, encodeKey, makeName, parseFileName } from "./names.ts";
import { Reserve } from "./reserve.ts";
import type { SpoolSettings } from "./settings.ts";
import { canMove, STATES, type State } from "./states.ts";
import { createStore } from "./store.ts";

/** The event's file is no longer in the spool. */
export class Gone extends Error {}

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
};

export type Ending = { result: string; status?: string };
export type Place = { group: string; name: string };
export type SpoolOptions = { root: string; disk: Disk; settings: SpoolSettings; simulated: boolean };

/**
 * The event files of one spool, for the process that holds its lock. A method that takes an entry must be called
 * within `locked` for the entry's key. Each may throw DiskFault, and may then be called again.
 */
export class Spool {
  readonly root: string;
  readonly simulated: boolean;
  readonly disk: Disk;
  readonly catalog = new Catalog();
  readonly history: History;
  readonly reserve: Reserve;
  readonly store: Store;
  /** Files found at start that are not in the catalog: dropped ones, and second files with one id. */
  readonly strays: Place[] = [];
  /** Events with a lower id were named by an earlier run. */
  readonly firstId: string;
  readonly #context: Context;
  readonly #durable: Durable;
  readonly #lock = new KeyedLock();
  readonly #listeners: ((entry: Entry) => void)[] = [];
  readonly #nextId = idSource();
  /** Files on which a write or a sync failed. The kernel may have dropped their data, so they are written anew. */
  readonly #unsound = new WeakSet<Entry>();

  private constructor({ root, disk, settings, simulated }: SpoolOptions, context: Context) {
    this.root = resolve(root);
    this.simulated = simulated;
    this.disk = guardDisk(disk, context.clock);
    this.#context = context;
    this.firstId = this.newId();
    const durable = (this.#durable = new Durable(this.disk, this.root));
    const keepMs = settings.keepHistory;
    this.history = new History({ disk: this.disk, durable, root: this.root, keepMs, simulated }, context.clock);
    this.reserve = new Reserve(this.disk, this.root, settings.reserveMegabytes, context);
    this.store = createStore(this.disk, durable, this.root);
  }

  /** Reads the names alone. */
  static async open(options: SpoolOptions, context: Context): Promise<Spool> {
    const spool = new Spool(options, context);
    await spool.#durable.clearTemporaryFiles();
    const unverified: Unverified = { cause: "start", at: context.clock.now() };
    for (const { group, names } of await listSpool(spool.disk, spool.root)) {
      // A run that was killed may have left a name unsynced, and acknowledgements will rest on it.
      if (group && names.length > 0) await spool.#syncGroup(group);
      for (const name of names) {
        const parsed = group ? parseFileName(name) : undefined;
        if (parsed && !spool.catalog.get(parsed.id))
          spool.catalog.add(newEntry(parsed, group, parsed.state, unverified));
        else if (parsed || isDropName(name)) spool.strays.push({ group, name });
      }
    }
    return spool;
  }

  /** Appending, deciding and renaming are serialised per key. */
  locked<T>(key: string, action: () => Promise<T>): Promise<T> {
    return this.#lock.run(key, action);
  }

  /** Told of every entry that is new, has moved or has left the catalog. */
  onChange(listener: (entry: Entry) => void): void {
    this.#listeners.push(listener);
  }

  newId(after?: string): string {
    return this.#nextId(this.#context.clock.now(), after);
  }

  pathOf(entry: Entry, state = entry.state, group = entry.group): string {
    return this.root + sep + group + sep + fileName(entry, state);
  }

  makeGroup(group: string): Promise<void> {
    return this.#durable.makeFolder(join(this.root, group));
  }

  /** Call it within `locked` for the new event's key. It may be acknowledged when this resolves. */
  async create({ kind, key, label, group, body, facts = [], urgent }: NewEvent): Promise<Entry> {
    if (!urgent) await this.reserve.demand();
    const encoded = encodeKey(kind, key);
    // A finished event counts too, since a power cut may bring its file back.
    const id = this.newId(this.catalog.byKey(encoded).at(-1)?.id ?? this.history.latest(encoded)?.id);
    const entry = newEntry(makeName(id, kind, key, label), group, "evt");
    const header = { ...this.#headerOf(entry), ...body };
    try {
      await this.#durable.write(this.pathOf(entry), writeLines([header, ...this.#stamp(facts)]));
    } catch (error) {
      await this.disk.remove(this.pathOf(entry)).catch(() => {});
      throw error;
    }
    this.catalog.add(entry);
    this.#context.notices.emit({ type: "stored", event: refOf(entry) });
    this.#changed(entry);
    return entry;
  }

  /** Throws Gone, Unreadable or NotOurs. A dropped file has no content of ours: its facts live in memory alone. */
  async read(entry: Entry): Promise<EventFile> {
    if (entry.open) return entry.open;
    if (entry.kind === DROP) return { header: this.#headerOf(entry), facts: [], untidy: false };
    const file = parseEventFile(await this.readBytes(entry));
    const { event, simulated = false } = file.header;
    if (simulated !== this.simulated) throw new NotOurs(`it belongs to a ${simulated ? "simulated" : "real"} run`);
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
    return this.#atFile(entry, (path) => readBytes(this.disk, path));
  }

  /** `file` is what `read` gave under the same lock, or the open one. With `sync`, `facts` may be empty. */
  async append(entry: Entry, file: EventFile, facts: Fact[], sync = false): Promise<void> {
    const stamped = this.#stamp(facts);
    if (entry.kind !== DROP) {
      if (sync && entry.unverified?.cause === "hand") await this.syncName(entry);
      try {
        await this.#atFile(entry, (path) =>
          file.untidy || this.#unsound.has(entry)
            ? this.#rewrite(path, [file.header, ...file.facts, ...stamped])
            : this.disk.append(path, writeLines(stamped), sync),
        );
      } catch (error) {
        this.#unsound.add(entry);
        throw error;
      }
      this.#unsound.delete(entry);
      file.untidy = false;
    }
    file.facts.push(...stamped);
  }

  /** Makes sure of the name that an administrator has given a file. */
  syncName(entry: Entry): Promise<void> {
    return this.#syncGroup(entry.group);
  }

  /** The one function that renames. False if an administrator has moved the file meanwhile: that move stands. */
  async move(entry: Entry, to: State, { byHand = false } = {}): Promise<boolean> {
    if (!canMove(entry.state, to)) throw new Error(`${refOf(entry).file} cannot become .${to}`);
    try {
      await this.disk.rename(this.pathOf(entry), this.pathOf(entry, to));
    } catch (error) {
      if (!isMissing(error)) throw error;
      await this.locate(entry);
      return false;
    }
    if (byHand) this.foundByHand(entry, entry.group, to);
    else {
      entry.state = to;
      this.#changed(entry);
    }
    return true;
  }

  /** Back into the queue, as a suspect if a strike stands against it. */
  requeue(entry: Entry, file: EventFile | undefined): Promise<boolean> {
    const suspect = file !== undefined && strikesOf(file) === 1 && canMove(entry.state, "retry.evt");
    return this.move(entry, suspect ? "retry.evt" : "evt");
  }

  /** Writes the event to the history, and then deletes its file. */
  async finish(entry: Entry, { header, facts }: EventFile, ending: Ending): Promise<void> {
    const { id, kind, group } = entry;
    const finished = new Date(this.#context.clock.now()).toISOString();
    if (!this.history.has(id)) {
      await this.history.add({ id, kind, key: decodeKey(entry), group, finished, ...ending, header, facts }, entry.key);
    }
    await this.#atFile(entry, (path) => this.disk.remove(path));
    this.forget(entry);
  }

  /** Of two files for one event, parks the one at `path` under a name of its own. */
  async setAside(entry: Entry, group: string, path: string): Promise<void> {
    const copy = newEntry(makeName(this.newId(), COPY, decodeKey(entry)), group, "hold");
    await this.disk.rename(path, this.pathOf(copy));
    this.foundByHand(copy, group, "hold");
    const message = "Two files are for one event; the one that is not as far along is now on hold.";
    this.#context.log.warn(message, { task: decodeKey(entry), file: refOf(copy).file });
  }

  /** Records where an administrator has put a file, which may be new to the catalog. */
  foundByHand(entry: Entry, group: string, state: State): void {
    Object.assign(entry, {
      group,
      state,
      ignored: false,
      unverified: { cause: "hand", at: this.#context.clock.now() },
    });
    if (!this.catalog.has(entry)) this.catalog.add(entry);
    this.#changed(entry);
  }

  forget(entry: Entry): void {
    this.catalog.delete(entry);
    this.#changed(entry);
  }

  /** Looks for a file that is not where the catalog says, and follows it. False if it is gone. */
  async locate(entry: Entry): Promise<boolean> {
    if (!this.catalog.has(entry)) return false;
    if (await this.disk.stat(this.pathOf(entry))) return true;
    const groups = (await this.disk.list(this.root)).filter(isGroupName);
    const stat = (path: string) =>
      this.disk.stat(path).catch((error) => (isClosed(error) ? undefined : Promise.reject(error)));
    for (const group of groups) {
      if (!(await stat(join(this.root, group)))?.isFolder) continue;
      for (const state of STATES) {
        if (!(await stat(this.pathOf(entry, state, group)))) continue;
        this.foundByHand(entry, group, state);
        return true;
      }
    }
    const { key, file } = refOf(entry);
    this.#context.log.warn("The event's file is gone; Siebel is not told.", { task: key, file });
    this.forget(entry);
    return false;
  }

  async #syncGroup(group: string): Promise<void> {
    await this.makeGroup(group);
    await this.#durable.syncFolder(join(this.root, group));
  }

  async #atFile<T>(entry: Entry, action: (path: string) => Promise<T>): Promise<T> {
    if (!this.catalog.has(entry)) throw new Gone();
    try {
      return await action(this.pathOf(entry));
    } catch (error) {
      if (!isMissing(error)) throw error;
      if (!(await this.locate(entry))) throw new Gone();
      return action(this.pathOf(entry));
    }
  }

  #rewrite(path: string, lines: object[]): Promise<void> {
    // The read fails if the file has been moved meanwhile, so that the rename does not make a second one.
    return this.#durable.write(path, writeLines(lines), async () => void (await this.disk.read(path, 0, 0)));
  }

  #headerOf(entry: Entry): Header {
    return { format: FORMAT, event: entry.stem, ...(this.simulated && { simulated: true }) };
  }

  #stamp(facts: Fact[]): Fact[] {
    const at = new Date(this.#context.clock.now()).toISOString();
    return facts.map((fact) => ({ at, ...fact }));
  }

  #changed(entry: Entry): void {
    for (const listener of this.#listeners) listener(entry);
  }
}
