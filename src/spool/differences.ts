import { randomInt } from "node:crypto";
import { walk } from "../base/each.ts";
import type { Catalog } from "./catalog.ts";
import type { Listing } from "./layout.ts";
import { ID_LENGTH } from "./names.ts";

const BUCKETS = 2 ** 16;
/** The end of an id is random. */
const RANDOM_FROM = ID_LENGTH - 8;

/** Goes on from `hash`, so that a text may come in parts. */
function hashOn(hash: number, text: string, from = 0, to = text.length): number {
  for (let at = from; at < to; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}

const bucketOf = (name: string) => hashOn(0, name, RANDOM_FROM, ID_LENGTH) & (BUCKETS - 1);

/**
 * Gives a test of whether the folders and the catalog may differ about a name, or about the event whose name begins so.
 * Looking each of a million names up would take seconds, so their hashes are summed in buckets, and most cancel out.
 */
export async function compareNames(listings: Listing[], catalog: Catalog): Promise<(name: string) => boolean> {
  const sums = new Int32Array(BUCKETS);
  const add = (bucket: number, hash: number) => (sums[bucket] = (sums[bucket] ?? 0) + hash);
  // What one scan misses by chance, once in four billion times, the next one finds.
  const seed = randomInt(2 ** 30);
  const inFolder = (group: string) => hashOn(hashOn(seed, group), "/");
  for (const { group, names } of listings) {
    const folder = inFolder(group);
    await walk(names, (name) => add(bucketOf(name), hashOn(folder, name)));
  }
  await catalog.walk(({ group, stem, state }) =>
    add(bucketOf(stem), -hashOn(hashOn(hashOn(inFolder(group), stem), "."), state)),
  );
  return (name) => sums[bucketOf(name)] !== 0;
}
