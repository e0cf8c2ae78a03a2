import { walk } from "../base/each.ts";
import type { EventRef } from "../base/notices.ts";
import type { EventFile } from "./event-file.ts";
import { fileName, keyOf, type Name } from "./names.ts";
import type { State } from "./states.ts";

/** Since `at`, things may have happened to the event that its file does not show. */
export type Doubt = { readonly cause: "start" | "hand"; readonly at: number };

/** All that memory holds of an event's file. */
export type Entry = Name & {
  group: string;
  state: State;
  doubt: Doubt | undefined;
  /** The file's content, while a worker runs it. */
  open: EventFile | undefined;
  /** It could not be read, or is not ours: it holds up no later event of its line. */
  ignored: boolean;
  /** The number of the last rescan that saw it. */
  seen: number;
};

export function newEntry({ id, stem, kind, line }: Name, group: string, state: State, doubt?: Doubt): Entry {
  return { id, stem, kind, line, group, state, doubt, open: undefined, ignored: false, seen: 0 };
}

export function refOf(entry: Entry): EventRef {
  const { id, kind, group, state } = entry;
  return { id, kind, key: keyOf(entry), group, file: `${group}/${fileName(entry, state)}` };
}

/** The index of the spool's files, by id and by line. */
export class Catalog {
  readonly #byId = new Map<string, Entry>();
  readonly #byLine = new Map<string, Entry[]>();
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
  line(line: string): readonly Entry[] {
    return this.#byLine.get(line) ?? [];
  }

  /** Whether no earlier event of its line has yet to finish. */
  isFirst(entry: Entry): boolean {
    return this.line(entry.line).find((each) => each === entry || !each.ignored) === entry;
  }

  add(entry: Entry): void {
    this.#byId.set(entry.id, entry);
    if (this.#oldest && entry.id <= this.#oldest.id) this.#oldest = entry;
    const line = this.#byLine.get(entry.line);
    if (line) line.splice(line.findLastIndex(({ id }) => id < entry.id) + 1, 0, entry);
    else this.#byLine.set(entry.line, [entry]);
  }

  delete(entry: Entry): void {
    if (!this.has(entry)) return;
    this.#byId.delete(entry.id);
    if (this.#oldest === entry) this.#oldest = undefined;
    const line = this.#byLine.get(entry.line) ?? [];
    if (line.length > 1) line.splice(line.indexOf(entry), 1);
    else this.#byLine.delete(entry.line);
  }
}
