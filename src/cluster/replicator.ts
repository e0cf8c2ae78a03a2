// The leader's side of the replica: what its spool does, as commits to the database.
import { createHash, randomUUID } from "node:crypto";
import { relative, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { unlessAborted } from "../base/abort.ts";
import { sleep, type Clock } from "../base/clock.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { endOf, listAllDays, patched, readChunks, type Chunk } from "../spool/days.ts";
import { isMissing } from "../spool/disk.ts";
import { LARGEST_FILE } from "../spool/event-file.ts";
import { ownPath } from "../spool/layout.ts";
import type { Replica } from "../spool/replica.ts";
import { sharedWork } from "../spool/shared-work.ts";
import type { Spool } from "../spool/spool.ts";
import type { Batch, Database, FileChange, JournalDay, ReplicaPosition } from "./database.ts";
import type { Lease } from "./lease.ts";

const RETRY_EVERY = 100;
/** Of the files that only follow, a commit takes about this much, so that those who wait for it need not wait long. */
export const BATCH_FILES = 1000;
export const BATCH_BYTES = 4 * 2 ** 20;
/** A dropped file can take seconds to commit, so from this size on the same bytes are not sent twice. */
const LARGE_FILE = 2 ** 20;
const NOTHING = new Uint8Array();

type ReplicatorParts = { database: Database; lease: Lease; clock: Clock; position: ReplicaPosition };

export const emptyBatch = (): Omit<Batch, "commit"> => ({
  files: [],
  renames: [],
  days: [],
  chunks: [],
  inboxRows: [],
});

/** A file's name in the database, which is the same on every system. */
export const pathIn = (root: string, path: string): string => relative(root, path).replaceAll(sep, "/");

/** One commit is on its way at a time, and all who wait share the next. One that fails is repeated while the lease lasts. */
export class Replicator implements Replica {
  readonly #spool: Spool;
  readonly #parts: ReplicatorParts;
  readonly #days: Map<string, JournalDay>;
  readonly #flush = sharedWork(() => this.#commitNext());
  /** The path under which the database has each event, or will after the commit that is on its way. */
  readonly #paths = new WeakMap<Entry, string | null>();
  /** The ids of events that have changed: those that can wait, and those that go in the next commits. */
  readonly #changed = new Set<string>();
  readonly #wanted = new Set<string>();
  /** Of each large file, as the database has it or will after the commit that is on its way. */
  readonly #digests = new Map<string, string>();
  #next = emptyBatch();
  #commit: number;

  constructor(spool: Spool, parts: ReplicatorParts) {
    this.#spool = spool;
    this.#parts = parts;
    this.#commit = parts.position.commit;
    this.#days = new Map(parts.position.days.map((day) => [day.name, day]));
  }

  /** The number of the last one. */
  get commit(): number {
    return this.#commit;
  }

  commitEvent(entry: Entry, content: string | Uint8Array, inboxRow?: number): Promise<void> {
    const path = refOf(entry).file;
    this.#paths.set(entry, path);
    this.#next.files.push({ name: entry.id, path, bytes: Buffer.from(content) });
    if (inboxRow !== undefined) this.settle(inboxRow);
    return this.#flush();
  }

  commitName(entry: Entry): Promise<void> {
    if (this.#paths.get(entry) !== refOf(entry).file) this.#wanted.add(entry.id);
    return this.#commitWanted();
  }

  commitStored(path: string, text: string | undefined): Promise<void> {
    const name = pathIn(this.#spool.root, path);
    this.#next.files.push({ name, path: text === undefined ? null : name, bytes: Buffer.from(text ?? "") });
    return this.#flush();
  }

  async commitLines(name: string, offset: number, text: string): Promise<void> {
    const { disk, root } = this.#spool;
    // An administrator has deleted the file, or cut it.
    if ((this.#days.get(name)?.size ?? 0) > offset) this.#dropDay(name);
    const { id, size } = this.#days.get(name) ?? { id: randomUUID(), size: 0 };
    const add = ({ start, bytes }: Chunk) => {
      this.#setDay({ id, name, size: start + bytes.length, revision: this.#days.get(name)?.revision ?? 0 });
      this.#next.chunks.push({ day: id, start, bytes, revision: 0 });
      return this.#flush();
    };
    // What a failed write has left.
    for await (const chunk of readChunks(disk, ownPath(root, name), size, offset)) await add(chunk);
    await add({ start: offset, bytes: Buffer.from(text) });
  }

  async commitPatches(name: string, patches: Chunk[]): Promise<void> {
    const { disk, root } = this.#spool;
    const { database, lease } = this.#parts;
    const { id = "", size = 0 } = this.#days.get(name) ?? {};
    let [chunks, bytes, done]: [Chunk[], number, number] = [[], 0, 0];
    const send = () => {
      const day = this.#days.get(name);
      if (day?.id === id && chunks.length > 0) {
        const revision = day.revision + 1;
        this.#setDay({ ...day, revision });
        this.#next.chunks.push(...chunks.map((chunk) => ({ ...chunk, day: id, revision })));
      }
      [chunks, bytes] = [[], 0];
      return this.#flush();
    };
    for (const [index, patch] of patches.entries()) {
      for (let at; (at = Math.max(done, patch.start)) < Math.min(size, endOf(patch));) {
        const [around] = await unlessAborted(lease.signal, () => database.listHistory(id, at + 1));
        if (!around) return;
        const { start, length } = around;
        const before = { start, bytes: await disk.read(ownPath(root, name), start, length) };
        // No line is shorter than a byte.
        chunks.push({ start, bytes: patched(before, patches.slice(index, index + length)) });
        [done, bytes] = [start + length, bytes + length];
        if (chunks.length >= BATCH_FILES || bytes >= BATCH_BYTES) await send();
      }
    }
    await send();
  }

  follow({ id }: Entry): void {
    this.#changed.add(id);
  }

  commitAll(): Promise<void> {
    for (const id of this.#changed) this.#wanted.add(id);
    this.#changed.clear();
    return this.#commitWanted();
  }

  async hasWaiting(mediaUrl: string): Promise<boolean> {
    const { database, lease } = this.#parts;
    return (await unlessAborted(lease.signal, () => database.waitingKeys([mediaUrl]))).length > 0;
  }

  /** The row leaves the inbox with the next commit. */
  settle(inboxRow: number): void {
    this.#next.inboxRows.push(inboxRow);
  }

  /** Resolves when all that was settled has left the inbox. */
  commitSettled(): Promise<void> {
    return this.#flush();
  }

  /** Follows the days that have expired, or that an administrator has deleted. */
  async followDays(): Promise<void> {
    const known = [...this.#days.keys()];
    const kept = await listAllDays(this.#spool.disk, this.#spool.root);
    for (const name of known) if (!kept.includes(name)) this.#dropDay(name);
  }

  #setDay(day: JournalDay): void {
    this.#days.set(day.name, day);
    this.#next.days.push(day);
  }

  #dropDay(name: string): void {
    const day = this.#days.get(name);
    if (day) this.#next.days.push({ ...day, name: null });
    this.#days.delete(name);
  }

  async #commitWanted(): Promise<void> {
    while (this.#wanted.size > 0) await this.#flush();
    // The last of them may be in a commit that has only just left.
    await this.#flush();
  }

  /** The event as it is now. A file that is not found is never taken for deleted: only the catalog says that. */
  async #read(id: string, mayLookAgain = true): Promise<FileChange | undefined> {
    const spool = this.#spool;
    const entry = spool.catalog.get(id);
    if (!entry) return { name: id, path: null, bytes: NOTHING };
    const path = refOf(entry).file;
    try {
      const bytes = await spool.disk.read(spool.pathOf(entry), 0, LARGEST_FILE + 1);
      this.#paths.set(entry, path);
      return { name: id, path, bytes };
    } catch (error) {
      // It may be in the middle of a rename of ours.
      if (isMissing(error) && mayLookAgain) return setImmediate().then(() => this.#read(id, false));
      this.#changed.add(id);
      return undefined;
    }
  }

  async #readWanted(): Promise<FileChange[]> {
    const files: FileChange[] = [];
    let size = 0;
    for (const id of this.#wanted) {
      if (files.length >= BATCH_FILES || size >= BATCH_BYTES) break;
      this.#wanted.delete(id);
      const file = await this.#read(id);
      if (file) files.push(file);
      size += file?.bytes.length ?? 0;
    }
    return files;
  }

  #sortOutRenames(changes: Iterable<FileChange>): Pick<Batch, "files" | "renames"> {
    const { files, renames } = emptyBatch();
    for (const { name, path, bytes } of changes) {
      const digest = bytes.length >= LARGE_FILE && createHash("sha256").update(bytes).digest("hex");
      if (digest === this.#digests.get(name)) renames.push({ name, path });
      else files.push({ name, path, bytes });
      if (digest) this.#digests.set(name, digest);
      else this.#digests.delete(name);
    }
    return { files, renames };
  }

  async #commitNext(): Promise<void> {
    const { database, lease, clock } = this.#parts;
    lease.check();
    const read = await this.#readWanted();
    const { files, days, chunks, inboxRows } = this.#next;
    this.#next = emptyBatch();
    if (read.length + files.length + days.length + inboxRows.length === 0) return;
    const batch: Batch = {
      commit: this.#commit + 1,
      ...this.#sortOutRenames(new Map([...read, ...files].map((file) => [file.name, file])).values()),
      days: [...new Map(days.map((day) => [day.id, day])).values()],
      chunks,
      inboxRows,
    };
    for (; ; await sleep(clock, RETRY_EVERY, lease.signal)) {
      lease.check();
      const isDone = await unlessAborted(lease.signal, () => database.commit(lease.term, batch).catch(() => undefined));
      if (isDone) return void (this.#commit = batch.commit);
      if (isDone === false) lease.end("another node has the lease, or the database has lost commits");
    }
  }
}
