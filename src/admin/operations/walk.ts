import { setImmediate } from "node:timers/promises";
import type { Catalog, Entry } from "../../spool/catalog.ts";

const SLICE = 5000;

/** Visits every entry, and lets intake in between slices. */
export async function walk(catalog: Catalog, visit: (entry: Entry) => void): Promise<void> {
  // Entries that arrive meanwhile come last, and could keep it going for ever.
  let left = catalog.size;
  for (const entry of catalog.all()) {
    visit(entry);
    if (--left <= 0) return;
    if (left % SLICE === 0) await setImmediate();
  }
}

/** Sorts after the id of every event that was received before `time`, and before all others. */
export const idAt = (time: number): string => new Date(Math.max(0, time)).toISOString().replace(/[-:.Z]/g, "");

export const byId = (a: Entry, b: Entry): number => (a.id < b.id ? -1 : 1);
