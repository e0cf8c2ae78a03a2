import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { BadInput, UserError } from "../base/errors.ts";

const MOST_RUNS = 100;
/** Over all runs. A longer one is kept alone. */
const MOST_ITEMS = 500_000;

/** What the latest dry runs showed, so that a confirmation can take just that. */
export class DryRuns<T> {
  readonly #kept = new LRUCache<string, { request: string; items: T[] }>({
    max: MOST_RUNS,
    maxSize: MOST_ITEMS,
    sizeCalculation: ({ items }) => Math.min(items.length + 1, MOST_ITEMS),
  });

  /** Gives the `upTo` that names it. */
  keep(items: T[], request?: unknown): string {
    const upTo = randomUUID();
    this.#kept.set(upTo, { request: JSON.stringify(request), items });
    return upTo;
  }

  /** It stays, so that a request which met a fault can be repeated. Throws UserError. */
  recall(upTo: string, request?: unknown): T[] {
    const found = this.#kept.get(upTo);
    if (!found) throw new UserError("That dry run is no longer known, so nothing was done. Make another.");
    if (found.request === JSON.stringify(request)) return found.items;
    throw new BadInput("That upTo is from the dry run of another request: send the same action, ids and filter.");
  }
}
