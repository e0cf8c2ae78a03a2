import { join } from "node:path";
import { walk } from "../base/each.ts";
import type { Entry } from "./catalog.ts";
import { isClosed, type Disk } from "./disk.ts";
import { isGroupName, listSpool } from "./layout.ts";
import { fileName, ID_LENGTH } from "./names.ts";
import { sharedWork } from "./shared-work.ts";
import { STATES, type State } from "./states.ts";

export type Whereabouts = { group: string; state: State };
type Lookup = { entry: Entry; found?: Whereabouts | undefined };

/** About how many names can be listed for the cost of asking for one. */
const NAMES_PER_STAT = 10;

/** Looks for files that were moved or deleted by hand. Those that are missed together share one search. */
export class FileFinder {
  readonly #disk: Disk;
  readonly #root: string;
  readonly #countFiles: () => number;
  readonly #search = sharedWork(() => this.#searchAll(this.#waiting.splice(0)));
  readonly #waiting: Lookup[] = [];

  constructor(disk: Disk, root: string, countFiles: () => number) {
    this.#disk = disk;
    this.#root = root;
    this.#countFiles = countFiles;
  }

  /** Undefined if the event has no file in any group. */
  async find(entry: Entry): Promise<Whereabouts | undefined> {
    const renamed = await this.#inGroup(entry, entry.group);
    if (renamed) return renamed;
    const search: Lookup = { entry };
    this.#waiting.push(search);
    await this.#search();
    // It may have been renamed again while the other folders were listed.
    return search.found && ((await this.#inGroup(entry, search.found.group)) ?? this.find(entry));
  }

  async #searchAll(searches: Lookup[]): Promise<void> {
    const groups = (await this.#disk.list(this.#root)).filter(isGroupName);
    const statsToAsk = searches.length * groups.length * STATES.length;
    if (statsToAsk * NAMES_PER_STAT > this.#countFiles()) return this.#byListing(searches);
    for (const group of groups) {
      for (const search of searches) search.found ??= await this.#inGroup(search.entry, group);
    }
  }

  async #byListing(searches: Lookup[]): Promise<void> {
    const byId = new Map(searches.map((search) => [search.entry.id, search]));
    for (const { group, names } of await listSpool(this.#disk, this.#root, { gently: true })) {
      await walk(group ? names : [], (name) => {
        const search = byId.get(name.slice(0, ID_LENGTH));
        const state = search && STATES.find((each) => name === fileName(search.entry, each));
        if (search && state) search.found ??= { group, state };
      });
    }
  }

  async #inGroup(entry: Entry, group: string): Promise<Whereabouts | undefined> {
    const stat = (...names: string[]) =>
      this.#disk
        .stat(join(this.#root, ...names))
        .catch((error) => (isClosed(error) ? undefined : Promise.reject(error)));
    if (!(await stat(group))?.isFolder) return undefined;
    for (const state of STATES) if (await stat(group, fileName(entry, state))) return { group, state };
    return undefined;
  }
}
