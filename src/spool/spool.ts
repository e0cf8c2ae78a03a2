import { join, resolve, sep } from "node:path";
import type { Context, Store } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import { KeyedLock } from "../base/keyed-lock.ts";
import { Turnstile } from "../base/turnstile.ts";
import { Catalog, newEntry, type Entry, type Unverified } from "./catalog.ts";
import { guardDisk, isMissing, isReadOnly, SpoolUnavailable, type Disk } from "./disk.ts";
import { Durable } from "./durable.ts";
import { FileFinder } from "./finder.ts";
import { History } from "./history.ts";
import { listSpool, type Listing } from "./layout.ts";
import { fileName, idSource, isDropName, parseFileName } from "./names.ts";
import type { Replica } from "./replica.ts";
import { Reserve } from "./reserve.ts";
import type { SpoolSettings } from "./settings.ts";
import { createStore } from "./store.ts";
import { Transaction, type TransactionParts } from "./transaction.ts";

/** Most of their disk calls are made on this thread, so this bounds how long a request waits to be seen. */
const TRANSACTIONS_PER_TURN = 100;

export type Place = { group: string; name: string };
export type SpoolOptions = {
  root: string;
  disk: Disk;
  settings: SpoolSettings;
  simulated: boolean;
  /** Made since the lock was taken, and emptied here. Without them the folders are listed now. */
  listings?: Listing[] | undefined;
  replicate?: (spool: Spool) => Replica;
};

/** A group's folder as a destination. */
export const folderOf = (group: string): string => `folder ${group}`;

/** The event files of one spool, for the process that holds its lock. */
export class Spool {
  readonly root: string;
  readonly simulated: boolean;
  readonly disk: Disk;
  readonly durable: Durable;
  readonly catalog = new Catalog();
  readonly history: History;
  readonly reserve: Reserve;
  readonly store: Store;
  readonly replica: Replica | undefined;
  /** Files found at start that are not in the catalog: dropped ones, and second files with one id. */
  readonly strays: Place[] = [];
  /** Events with a lower id were named by an earlier run. */
  readonly firstId: string;
  /** Called whenever a group's folder turns out not to be writable. */
  onClosedFolder: (group: string, cause: string) => void = () => {};
  readonly #context: Context;
  readonly #lock = new KeyedLock();
  readonly #turnstile = new Turnstile(TRANSACTIONS_PER_TURN);
  readonly #listeners: ((entry: Entry) => void)[] = [];
  readonly #nextId = idSource();
  readonly #forTransactions: TransactionParts;

  private constructor({ root, disk, settings, simulated, replicate }: SpoolOptions, context: Context) {
    this.root = resolve(root);
    this.simulated = simulated;
    this.disk = guardDisk(disk, context.clock);
    this.#context = context;
    this.firstId = this.newId();
    const durable = (this.durable = new Durable(this.disk, this.root));
    const replica = (this.replica = replicate?.(this));
    if (replica) this.onChange((entry) => replica.follow(entry));
    const keepMs = settings.keepHistory;
    this.history = new History(
      { disk: this.disk, durable, root: this.root, keepMs, simulated, replica },
      context.clock,
    );
    this.reserve = new Reserve(this.disk, this.root, settings, context);
    this.store = createStore(this.disk, durable, this.root, replica);
    const changed = (entry: Entry) => this.#listeners.forEach((listener) => listener(entry));
    const finder = new FileFinder(this.disk, this.root, () => this.catalog.size);
    this.#forTransactions = { ...context, spool: this, durable, finder, changed, unsound: new WeakSet() };
  }

  /** Reads the names alone. */
  static async open(options: SpoolOptions, context: Context): Promise<Spool> {
    const spool = new Spool(options, context);
    await spool.durable.clearTemporaryFiles();
    const unverified: Unverified = { cause: "start", at: context.clock.now() };
    for (const { group, names } of options.listings?.splice(0) ?? (await listSpool(spool.disk, spool.root))) {
      // A run that was killed may have left a name unsynced, and acknowledgements will rest on it.
      if (group && names.length > 0) await spool.syncGroup(group);
      for (const name of names) {
        const parsed = group ? parseFileName(name) : undefined;
        if (parsed && !spool.catalog.get(parsed.id))
          spool.catalog.add(newEntry(parsed, group, parsed.state, unverified));
        else if (parsed || isDropName(name)) spool.strays.push({ group, name });
      }
    }
    return spool;
  }

  /** Actions with one key run one after another, and only they can change the files with that key. */
  withKey<T>(key: string, action: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.#lock.run(key, () => this.#turnstile.pass(() => Transaction.run(key, this.#forTransactions, action)));
  }

  /** The listener is called for every entry that is new, has moved or has left the catalog. */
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
    return this.durable.makeFolder(join(this.root, group));
  }

  /** Makes sure of the names in a group's folder, such as one that an administrator has given. */
  async syncGroup(group: string): Promise<void> {
    await this.makeGroup(group);
    await this.durable.syncFolder(join(this.root, group));
    await this.replica?.commitAll();
  }

  /** Throws SpoolUnavailable if files cannot be made and renamed in a group's folder, or it cannot be made. */
  async checkFolder(group: string): Promise<void> {
    const { disk, root } = this;
    try {
      await disk.checkWritable(join(root, group)).catch((error) => {
        if (!isMissing(error)) throw error;
        return disk.checkWritable(root);
      });
    } catch (error) {
      if (!isReadOnly(error)) throw error;
      const cause = `the daemon may not write to it, so the group's tasks wait and new ones are refused (${messageOf(error)})`;
      this.onClosedFolder(group, cause);
      throw new SpoolUnavailable(folderOf(group), cause);
    }
  }
}
