import { join } from "node:path";
import type { Context } from "../base/context.ts";
import { forEachGently, walk } from "../base/each.ts";
import { DiskFault, messageOf } from "../base/errors.ts";
import { newEntry, type Entry } from "./catalog.ts";
import { compareNames } from "./differences.ts";
import { isMissing } from "./disk.ts";
import { LARGEST_FILE, NotOurs, parseEventFile, readBytes, Unreadable } from "./event-file.ts";
import { isHoldFact } from "./holds.ts";
import { DEFAULT_GROUP, listSpool } from "./layout.ts";
import {
  COPY,
  DROP,
  fileName,
  ID_LENGTH,
  isDropName,
  makeName,
  parseFileName,
  withoutDropEnding,
  type Name,
} from "./names.ts";
import { OutOfReach } from "./out-of-reach.ts";
import type { Place, Spool } from "./spool.ts";
import { isParked, type State } from "./states.ts";

/** An unreadable dropped file keeps its name until it has been still for this long: its writer may not be done. */
export const WRITER_PATIENCE = 8000;
const LOOK_AGAIN = 500;
/** Files that may be gone are looked at side by side, so that they share a search of the folders. */
const SOUGHT_AT_ONCE = 2000;

/** Brings the catalog into line with what administrators and other programs have done to the folders. */
export class Reconciler {
  readonly #spool: Spool;
  readonly #isWhole: (dropped: Uint8Array) => Promise<boolean>;
  readonly #context: Context;
  /** Dropped files whose writers may not be done: when each last changed, and how to cancel the next look. */
  readonly #unfinished = new Map<string, { version: string; cancel: () => void }>();
  readonly #outOfReach: OutOfReach;
  #scans = 0;
  #closed = false;

  constructor(spool: Spool, isWhole: (dropped: Uint8Array) => Promise<boolean>, context: Context) {
    this.#spool = spool;
    this.#isWhole = isWhole;
    this.#context = context;
    this.#outOfReach = new OutOfReach(context);
    spool.onChange((entry) => this.#takeBackIfReleased(entry));
  }

  /** Settles the files that share an id, before anything runs. Dropped files are left to the first scan. */
  async settleTwins(): Promise<void> {
    const twins = this.#spool.strays.filter(({ group, name }) => group && parseFileName(name));
    await forEachGently(twins, (place) => this.look(place));
    for (const entry of this.#spool.catalog.all()) this.#takeBackIfReleased(entry);
  }

  /** Compares every folder with the catalog. */
  async scan(): Promise<void> {
    const { catalog, disk, root } = this.#spool;
    const listings = await listSpool(disk, root, { gently: true });
    const mayDiffer = await compareNames(listings, catalog);
    const seen = new Set<Entry>();
    const scan = ++this.#scans;
    const odd: (Place & { time: number })[] = [];
    for (const { group, names, closed } of listings) {
      if (closed) this.#warnOnce(`A folder is left alone until this user may read it: ${closed}`, group);
      await walk(names, (name) => {
        if (!mayDiffer(name)) return;
        const entry = catalog.get(name.slice(0, ID_LENGTH));
        if (entry?.group === group && name === fileName(entry, entry.state)) seen.add(entry);
        else if (isDropName(name) || parseFileName(name)) odd.push({ group, name, time: 0 });
      });
    }
    // Dropped files are taken in the order in which they were written, so that a removal follows its task.
    await forEachGently(odd, async (place) => {
      place.time = (await disk.stat(this.#pathOf(place)).catch(() => undefined))?.mtimeMs ?? 0;
    });
    odd.sort((a, b) => a.time - b.time || (a.name < b.name ? -1 : 1));
    await forEachGently(odd, (place) => this.look(place));
    const unseen: Entry[] = [];
    await catalog.walk((entry) => mayDiffer(entry.stem) && !seen.has(entry) && unseen.push(entry));
    await this.lookAtAll(unseen.map((entry) => ({ group: entry.group, name: fileName(entry, entry.state) })));
    this.#outOfReach.forgetBefore(scan);
  }

  /** New names come first, and in order: a file that is found under one needs no search. */
  async lookAtAll(places: Place[]): Promise<void> {
    const expected: Place[] = [];
    await forEachGently(places, async (place) => {
      const entry = this.#spool.catalog.get(place.name.slice(0, ID_LENGTH));
      if (entry?.group === place.group && place.name === fileName(entry, entry.state)) expected.push(place);
      else await this.look(place);
    });
    await forEachGently(expected, (place) => this.look(place), { width: SOUGHT_AT_ONCE });
  }

  /** Deals with one name that may have appeared or vanished. A disk fault is left to the next scan. */
  async look(place: Place): Promise<void> {
    if (this.#closed) return;
    const parsed = place.group ? parseFileName(place.name) : undefined;
    const known = parsed && this.#spool.catalog.get(parsed.id);
    try {
      if (parsed && (!known || known.stem === parsed.stem)) await this.#settle(parsed, parsed.state, place);
      else if (isDropName(place.name)) await this.#adopt(place);
    } catch (error) {
      if (!(error instanceof DiskFault)) throw error;
      const file = `${place.group}/${place.name}`;
      if (!isMissing(error)) this.#warnOnce(`Cannot take in a file yet: ${messageOf(error)}`, file);
    }
  }

  close(): void {
    this.#closed = true;
    for (const { cancel } of this.#unfinished.values()) cancel();
  }

  #warnOnce(message: string, file: string): void {
    this.#outOfReach.add(file, message, this.#scans);
  }

  #pathOf({ group, name }: Place): string {
    return join(this.#spool.root, group, name);
  }

  /** The file at `place` claims to be the event `name`, in `state`. */
  #settle(name: Name, state: State, place: Place): Promise<void> {
    const spool = this.#spool;
    const path = this.#pathOf(place);
    const group = place.group || DEFAULT_GROUP;
    return spool.withKey(name.key, async (tx) => {
      const known = spool.catalog.get(name.id);
      const there = await spool.disk.stat(path);
      if (known && spool.pathOf(known) === path) return void (there || (await tx.locate(known)));
      if (!there || there.isFolder) return;
      if (known && (await spool.disk.stat(spool.pathOf(known)))) {
        if (!(await this.#beats(path, state, known))) return tx.setAside(known, group, path);
        await tx.setAside(known, known.group, spool.pathOf(known));
      }
      const entry = known ?? newEntry(name, group, state);
      if (spool.pathOf(entry, state, group) !== path) {
        await spool.makeGroup(group);
        await this.#giveName(path, newEntry(name, group, state));
      }
      tx.foundByHand(entry, group, state);
    });
  }

  /** A replica gets it first: a node that has lost the lead keeps no file under one of our names that the replica lacks. */
  async #giveName(path: string, named: Entry): Promise<void> {
    const { disk, replica } = this.#spool;
    if (replica) await replica.commitEvent(named, await disk.read(path, 0, LARGEST_FILE + 1));
    await disk.rename(path, this.#spool.pathOf(named)).catch((error) => {
      replica?.follow(named);
      throw error;
    });
  }

  /**
   * A removal wins, since it was acknowledged, and else more facts do. In a tie, a file that may run beats a parked
   * one: that is a requeue by copying.
   */
  async #beats(path: string, state: State, known: Entry): Promise<boolean> {
    if (known.open) return false;
    const progress = async (at: string) => {
      const facts = (await this.#readOurs(at)).file?.facts.filter((fact) => !isHoldFact(fact));
      return { removed: Number(facts?.some(({ fact }) => fact === "removal") ?? false), facts: facts?.length ?? -1 };
    };
    const [theirs, ours] = [await progress(path), await progress(this.#spool.pathOf(known))];
    const lead = theirs.removed - ours.removed || theirs.facts - ours.facts;
    return lead > 0 || (lead === 0 && isParked(known.state) && !isParked(state));
  }

  async #readOurs(path: string) {
    let bytes: Uint8Array = new Uint8Array();
    try {
      bytes = await readBytes(this.#spool.disk, path);
      // XML or a JSON array is a request, which may be too long to parse in one go.
      if (/^[^{]*[<[]/.test(Buffer.from(bytes.subarray(0, 200)).toString("latin1"))) return { bytes };
      return { bytes, file: parseEventFile(bytes) };
    } catch (error) {
      if (error instanceof NotOurs) return { bytes, notOurs: true };
      if (error instanceof Unreadable) return { bytes };
      throw error;
    }
  }

  /** A `*.evt` under a name that is not ours: one of our files, renamed, or else a dropped request. */
  async #adopt(place: Place): Promise<void> {
    const path = this.#pathOf(place);
    const waited = this.#unfinished.get(path);
    waited?.cancel();
    this.#unfinished.delete(path);
    const stats = await this.#spool.disk.stat(path);
    if (!stats && place.name.includes("\ufffd")) {
      this.#warnOnce("Cannot take in a file whose name is not UTF-8.", `${place.group}/${place.name}`);
    }
    if (!stats || stats.isFolder) return;
    const version = `${stats.size}/${stats.mtimeMs}`;
    const young = Math.abs(this.#context.clock.now() - stats.mtimeMs) < WRITER_PATIENCE;
    if (!young || waited?.version !== version) {
      const { bytes, file, notOurs } = await this.#readOurs(path);
      if (notOurs) return;
      const original = file && parseFileName(`${file.header.event}.evt`);
      if (original) return this.#settle(original, "evt", place);
      if (!young || (await this.#isWhole(bytes))) {
        return this.#settle(makeName(this.#spool.newId(), DROP, withoutDropEnding(place.name)), "evt", place);
      }
    }
    if (this.#closed) return;
    this.#unfinished.set(path, { version, cancel: this.#context.clock.after(LOOK_AGAIN, () => void this.look(place)) });
  }

  /** A copy that an administrator requeues competes for its event again. */
  #takeBackIfReleased(entry: Entry): void {
    if (entry.kind !== COPY || isParked(entry.state) || !this.#spool.catalog.has(entry)) return;
    this.#spool.catalog.delete(entry);
    const place = { group: entry.group, name: fileName(entry, entry.state) };
    // After a disk fault, the next scan finds the file again.
    this.#adopt(place).catch(() => {});
  }
}
