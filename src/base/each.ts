import { setImmediate } from "node:timers/promises";
import pMap, { pMapStop } from "p-map";

/** Items that `forEachGently` begins in one turn of the event loop, at most. */
const SLICE = 64;

/** Items that `walk` visits at a go. */
const STRIDE = 2000;

/** Goes through a long list, or the first `most` of it, and lets the rest of the process run in between. */
export async function walk<T>(items: Iterable<T>, visit: (item: T) => unknown, most = Infinity): Promise<void> {
  let visited = 0;
  for (const item of items) {
    visit(item);
    if (++visited >= most) return;
    if (visited % STRIDE === 0) await setImmediate();
  }
}

/**
 * As `walk`, for actions that take time: `width` items at a time, started in order. After a failure or an abort it
 * starts no more, and settles once those under way have ended, so that none outlives the call. Items are taken
 * as they are needed; p-map keeps one array slot for each, 11 MB for a million.
 */
export async function forEachGently<T>(
  items: Iterable<T> | AsyncIterable<T>,
  action: (item: T) => Promise<unknown>,
  { width = 1, signal }: { width?: number; signal?: AbortSignal } = {},
): Promise<void> {
  const failures: unknown[] = [];
  let turn: Promise<void> | undefined;
  // Not p-map's own `signal` and `stopOnError`, which reject while actions are still under way.
  const run = async (item: T, index: number) => {
    // All wait for the same turn, or actions that need no I/O would go on while one of them waits.
    if (index > 0 && index % SLICE === 0) turn = setImmediate();
    if (turn) await turn;
    if (failures.length > 0 || signal?.aborted) return pMapStop;
    try {
      await action(item);
    } catch (error) {
      failures.push(error);
    }
  };
  await pMap(items, run, { concurrency: width });
  if (failures.length > 0) throw failures[0];
}
