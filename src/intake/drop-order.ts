import pLimit from "p-limit";
import type { Catalog, Entry } from "../spool/catalog.ts";
import { isParked } from "../spool/states.ts";
import type { Request } from "./request.ts";

/** `ids` are those of its tasks or removals. */
export type Dropped = Request & { ids: Set<string> };

type Unfinished = Map<Entry, { ids: Set<string>; done: Promise<unknown> }>;

/** Dropped files are taken in side by side, but a removal and its task must keep the order of their files. */
export class DropOrder {
  readonly #catalog: Catalog;
  readonly #adding: Unfinished = new Map();
  readonly #removing: Unfinished = new Map();
  /** One at a time, or a short removal would overtake the long file that holds its task. */
  readonly #reading = pLimit(1);

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  /** Calls `handIn` after the earlier files that do the opposite to one of its tasks. While one of them fails, so does this. */
  async inTurn(
    entry: Entry,
    read: () => Promise<Dropped>,
    handIn: (dropped: Dropped) => Promise<unknown>,
  ): Promise<Dropped> {
    const dropped = await this.#reading(read);
    const { ids, removals } = dropped;
    const [alike, opposite] = removals.length > 0 ? [this.#removing, this.#adding] : [this.#adding, this.#removing];
    const earlier = [];
    for (const [other, its] of opposite) {
      if (!this.#catalog.has(other) || isParked(other.state) || other.ignored) opposite.delete(other);
      else if (other.id < entry.id && [...ids].some((id) => its.ids.has(id))) earlier.push(its.done);
    }
    const done = Promise.all(earlier).then(() => handIn(dropped));
    alike.set(entry, { ids, done });
    await done;
    alike.delete(entry);
    return dropped;
  }
}
