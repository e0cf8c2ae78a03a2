// The follower's side of the replica: a copy of the leader's spool, kept close behind the database.
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Clock } from "../base/clock.ts";
import { forEachGently } from "../base/each.ts";
import { endOf, listAllDays } from "../spool/days.ts";
import { isMissing } from "../spool/disk.ts";
import { LARGEST_FILE } from "../spool/event-file.ts";
import { HistoryIndex, type HistoryPlace } from "../spool/history-index.ts";
import { ownPath } from "../spool/layout.ts";
import type { CopyDisk } from "./copy-disk.ts";
import {
  demandSameCluster,
  type Database,
  type FileChange,
  type JournalDay,
  type ReplicaPosition,
} from "./database.ts";
import { copyFolder, listEvents, listStored } from "./folders.ts";

/** About the most history that a takeover must read, since no index has it yet. */
const INDEX_EVERY_BYTES = 8 * 2 ** 20;

/** Most events end within seconds, so a change waits in memory for this long before it is worth a file. */
export const WRITE_AFTER = 3000;
const MOST_HELD_BYTES = 32 * 2 ** 20;

type CopyPlace = HistoryPlace & { disk: CopyDisk; cluster: string };

/** The file's name, for a day of the history. */
const inHistory = (day: string) => /^history\/(.*)/.exec(day)?.slice(1) ?? [];

const unlessMissing = (error: unknown) => (isMissing(error) ? undefined : Promise.reject(error));

/** Whether the changes after a copy's position are all that it lacks. A failover of the database can lose commits. */
function followsOn(copy: ReplicaPosition, now: ReplicaPosition): boolean {
  const shared = now.term === copy.term ? now.commit : now.previousTerm === copy.term ? now.began : -1;
  return shared >= copy.commit && now.pruned <= copy.commit;
}

/** It trusts only what it has written or compared itself, so its events need no sync. */
export class Copy {
  readonly #place: CopyPlace;
  readonly #database: Database;
  readonly #index: HistoryIndex;
  /** By name. */
  readonly #paths = new Map<string, string>();
  readonly #days = new Map<string, JournalDay & { indexed: number }>();
  /** Oldest first. */
  readonly #held = new Map<string, FileChange & { since: number }>();
  readonly #clock: Clock;
  #heldBytes = 0;
  #position: ReplicaPosition | undefined;

  constructor(place: CopyPlace, database: Database, clock: Clock) {
    this.#clock = clock;
    this.#place = place;
    this.#database = database;
    this.#index = new HistoryIndex(place);
  }

  /** Whether the database has that event, as of the last `flush`. */
  has(id: string): boolean {
    return this.#paths.has(id);
  }

  /** Afterwards the copy has at least all up to the position that this gives. It may be called again after a fault. */
  async pull(): Promise<ReplicaPosition> {
    const last = this.#position;
    const now = await this.#readPosition();
    await this.#writeHeld(WRITE_AFTER);
    const isKnown = last !== undefined && followsOn(last, now);
    if (isKnown && now.commit === last.commit) return (this.#position = now);
    this.#position = undefined;
    if (isKnown) await this.#applyChanges(last.commit, now.commit);
    else await this.#compare();
    await this.#pullDays(now.days);
    // Later commits may have been read too, and deletions may have been forgotten meanwhile.
    const after = await this.#readPosition();
    if (!followsOn({ ...now, commit: isKnown ? last.commit : now.commit }, after)) return this.pull();
    return (this.#position = now);
  }

  /** Puts on disk what it has in memory alone. */
  flush(): Promise<void> {
    return this.#writeHeld(0);
  }

  async #readPosition(): Promise<ReplicaPosition> {
    const position = await this.#database.position();
    demandSameCluster(position.cluster, this.#place.cluster);
    return position;
  }

  async #writeHeld(ageMs: number): Promise<void> {
    const latest = this.#clock.elapsed() - ageMs;
    for (const change of this.#held.values()) {
      if (change.since > latest && this.#heldBytes <= MOST_HELD_BYTES) return;
      await this.#apply(change);
      this.#release(change.name);
      if (this.#held.size % 64 === 0) await setImmediate();
    }
  }

  #hold(change: FileChange): void {
    const { name, path, bytes } = change;
    if (path === null && !this.#paths.has(name)) return this.#release(name);
    const before = this.#held.get(name);
    this.#held.set(name, { ...change, since: before?.since ?? this.#clock.elapsed() });
    this.#heldBytes += bytes.length - (before?.bytes.length ?? 0);
  }

  #release(name: string): void {
    this.#heldBytes -= this.#held.get(name)?.bytes.length ?? 0;
    this.#held.delete(name);
  }

  #placeOf(name: string, path: string): string {
    const { root } = this.#place;
    return join(name === path ? root : copyFolder(root), path);
  }

  async #apply({ name, path, bytes }: FileChange): Promise<void> {
    const { disk } = this.#place;
    const before = this.#paths.get(name);
    if (before !== undefined && before !== path) await disk.remove(this.#placeOf(name, before)).catch(unlessMissing);
    if (path === null) return void this.#paths.delete(name);
    if (path.split(/[/\\]/).includes("..")) throw new Error(`the database names a file outside the spool: ${path}`);
    await this.#write(this.#placeOf(name, path), 0, bytes, false);
    this.#paths.set(name, path);
  }

  #write(path: string, start: number, bytes: Uint8Array, sync: boolean): Promise<void> {
    const { disk } = this.#place;
    return disk.writeFrom(path, start, bytes, sync).catch(async (error) => {
      await unlessMissing(error);
      await disk.makeFolder(dirname(path));
      await disk.writeFrom(path, start, bytes, sync);
    });
  }

  async #applyChanges(commit: number, end: number): Promise<void> {
    for (let after: { commit: number; name?: string } | undefined = { commit }; after && after.commit <= end;) {
      const changes: (FileChange & { commit: number })[] = await this.#database.changes(after);
      for (const change of changes) this.#hold(change);
      await this.#writeHeld(WRITE_AFTER);
      after = changes.at(-1);
    }
  }

  async #digestOf(path: string, start = 0, length = LARGEST_FILE + 1): Promise<string | undefined> {
    const bytes = await this.#place.disk.read(path, start, length).catch(unlessMissing);
    return bytes && createHash("sha256").update(bytes).digest("hex");
  }

  /** Keeps the files that are as the database has them, fetches the others, and deletes the rest. */
  async #compare(): Promise<void> {
    const { disk, root } = this.#place;
    const events = (await listEvents(disk, copyFolder(root))).map(({ path }) => join(copyFolder(root), path));
    const unknown = new Set([...events, ...(await listStored(disk, root))]);
    this.#paths.clear();
    this.#days.clear();
    for (const name of this.#held.keys()) this.#release(name);
    for (let page = await this.#database.listFiles(""); page.length > 0;) {
      const differing = new Set<string>();
      await forEachGently(page, async ({ name, path, digest }) => {
        const place = this.#placeOf(name, path);
        if (unknown.delete(place)) this.#paths.set(name, path);
        if (!this.#paths.has(name) || digest !== (await this.#digestOf(place))) differing.add(name);
      });
      await this.#fetch(differing);
      page = await this.#database.listFiles(page.at(-1)?.name ?? "");
    }
    // A file may have been renamed in the database, to the very name under which it lay here.
    for (const [name, path] of this.#paths) unknown.delete(this.#placeOf(name, path));
    // The list may have ended early, at another cluster's tables.
    await this.#readPosition();
    await forEachGently(unknown, (path) => disk.remove(path).catch(unlessMissing));
  }

  async #fetch(names: Set<string>): Promise<void> {
    while (names.size > 0) {
      const files = await this.#database.readFiles([...names]);
      if (files.length === 0) return;
      await forEachGently(files, (file) => (names.delete(file.name), this.#apply(file)));
    }
  }

  async #pullDays(days: JournalDay[]): Promise<void> {
    const { disk, root } = this.#place;
    const names = days.map(({ name }) => name);
    for (const name of (await listAllDays(disk, root)).filter((each) => !names.includes(each))) {
      await disk.remove(ownPath(root, name)).catch(unlessMissing);
      await this.#index.keepOnly(names.flatMap(inHistory));
      this.#days.delete(name);
    }
    for (const day of days) await this.#pullDay(day);
  }

  /** Each write is synced, since only a day's end is compared after a power cut. */
  async #pullDay({ id, name, size, revision }: JournalDay): Promise<void> {
    const path = ownPath(this.#place.root, name);
    let here = this.#days.get(name);
    if (here?.id !== id || here.size !== (await this.#place.disk.stat(path))?.size) {
      here = { id, name, size: await this.#sharedLength(id, path), revision: 0, indexed: -Infinity };
      this.#days.set(name, here);
    }
    if (here.revision < revision) await this.#pullRevised(here, path);
    here.revision = revision;
    while (here.size < size) {
      const chunks = await this.#database.readHistory(id, here.size);
      // The day has expired meanwhile.
      if (chunks[0]?.start !== here.size) return;
      const bytes = Buffer.concat(chunks.map((chunk) => chunk.bytes));
      await this.#write(path, here.size, bytes, true);
      here.size += bytes.length;
    }
    if (here.size - here.indexed < INDEX_EVERY_BYTES) return;
    here.indexed = here.size;
    for (const day of inHistory(name)) this.#index.refresh(day);
  }

  /** A line that a power cut tears here is mended at the next start, which compares all that was ever revised. */
  async #pullRevised({ id, size, revision }: JournalDay, path: string): Promise<void> {
    const { disk } = this.#place;
    for (let start = 0; start < size;) {
      const chunks = await this.#database.readRevised(id, start, revision);
      for (const chunk of chunks.filter((each) => each.start < size)) {
        const here = await disk.read(path, chunk.start, chunk.bytes.length);
        if (Buffer.compare(here, chunk.bytes) !== 0) await disk.writeOver(path, chunk.start, chunk.bytes);
      }
      start = Math.max(...chunks.map(endOf), chunks.length > 0 ? 0 : size);
    }
  }

  /**
   * Cuts the file where it parts from the database's, as a leader's does after its last commit. Records have unique
   * ids, so a chunk that is the same in both vouches for all before it.
   */
  async #sharedLength(day: string, path: string): Promise<number> {
    const size = (await this.#place.disk.stat(path))?.size ?? 0;
    let shared = 0;
    for (let end = size; end > 0 && shared === 0;) {
      const chunks = await this.#database.listHistory(day, end);
      for (const { start, length, digest } of chunks)
        if (shared === 0 && digest === (await this.#digestOf(path, start, length))) shared = start + length;
      end = chunks.at(-1)?.start ?? 0;
    }
    if (shared < size) await this.#write(path, shared, new Uint8Array(), true);
    return shared;
  }
}
