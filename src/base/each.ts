import { setImmediate } from "node:timers/promises";

const SLICE = 200;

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

/** As `walk`, for actions that take time: `width` items at a time. */
export async function forEachGently<T>(
  items: Iterable<T>,
  action: (item: T) => Promise<unknown>,
  { width = 1, signal }: { width?: number; signal?: AbortSignal } = {},
): Promise<void> {
  const iterator = items[Symbol.iterator]();
  let started = 0;
  let failed = false;
  const lane = async () => {
    for (let item = iterator.next(); !item.done && !failed && !signal?.aborted; item = iterator.next()) {
      try {
        await action(item.value);
      } catch (error) {
        failed = true;
        throw error;
      }
      if (++started % SLICE === 0) await setImmediate();
    }
  };
  await Promise.all(Array.from({ length: width }, lane));
}
