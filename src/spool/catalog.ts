import { walk } from "../base/each.ts";
import type { EventRef } from "../base/notices.ts";
import type { EventFile } from "./event-file.ts";
import type { HoldFact } from "./holds.ts";
import { fileName, decodeKey, type Name } from "./names.ts";
import type { State } from "./states.ts";

/** Since `at`, things may have happened to the event that its file does not show. */
export type Unverified = { readonly cause: "start" | "hand"; readonly at: number };

/** An event's one record in memory. The scheduler and the event's type keep their own fields on it. */
export type Entry = Name & {
  group: string;
  state: State;
  unverified: Unverified | undefined;
  /** The file's content, while it runs. */
  open: EventFile | undefined;
  /** It could not be read, or is not ours: it holds up no later event of its key. */
  ignored: boolean;
  /** Of a dropped file, which takes no lines. */
  holds?: HoldFact[];
};

export function newEntry({ id, stem, kind, key }: Name, group: string, state: State, unverified?: Unverified): Entry {
  return { id, stem, kind, key, group, state, unverified, open: undefined, ignored: false };
}

export function refOf(entry: Entry): EventRef {
  const { id, kind, group, state } = entry;
  return { id, kind, key: decodeKey(entry), group, file: `${group}/${fileName(entry, state)}` };
}

/** The index of the spool's files, by id and by key. */
export class Catalog {
  readonly #byId = new Map<string, Entry>();
  /** Nearly every key has one event, and a list for each would take a seventh of a large spool's memory. */
  readonly #byKey = new Map<string, Entry | Entry[]>();
  /** Undefined when it has to be looked for. */
  #oldest: Entry | undefined;

  get size(): number {
    return this.#byId.size;
  }

  get(id: string): Entry | undefined {
    return this.#byId.get(id);
  }

  has(entry: Entry): boolean {
    return this.#byId.get(entry.id) === entry;
  }

  all(): IterableIterator<Entry> {
    return this.#byId.values();
  }

  /** Looks through all entries only after the oldest has left. */
  oldest(): Entry | undefined {
    if (this.#oldest) return this.#oldest;
    for (const entry of this.all()) if (!this.#oldest || entry.id < this.#oldest.id) this.#oldest = entry;
    return this.#oldest;
  }

  /** Lets intake in between slices. Entries that arrive meanwhile come last, and cannot keep it going for ever. */
  walk(visit: (entry: Entry) => unknown): Promise<void> {
    return walk(this.all(), visit, this.size);
  }

  /** Oldest first. */
  byKey(key: string): readonly Entry[] {
    const found = this.#byKey.get(key) ?? [];
    return Array.isArray(found) ? found : [found];
  }

  /** Whether no earlier event of its key has yet to finish. */
  isFirst(entry: Entry): boolean {
    return this.byKey(entry.key).find((each) => each === entry || !each.ignored) === entry;
  }

  add(entry: Entry): void {
    this.#byId.set(entry.id, entry);
    if (this.#oldest && entry.id <= this.#oldest.id) this.#oldest = entry;
    const others = this.#byKey.get(entry.key);
    if (!others) return void this.#byKey.set(entry.key, entry);
    const entries = Array.isArray(others) ? others : [others];
    entries.splice(entries.findLastIndex(({ id }) => id < entry.id) + 1, 0, entry);
    this.#byKey.set(entry.key, entries);
  }

  delete(entry: Entry): void {
    if (!this.has(entry)) return;
    this.#byId.delete(entry.id);
    if (this.#oldest === entry) this.#oldest = undefined;
    const entries = this.#byKey.get(entry.key);
    if (Array.isArray(entries) && entries.length > 1) entries.splice(entries.indexOf(entry), 1);
    else this.#byKey.delete(entry.key);
  }
}
