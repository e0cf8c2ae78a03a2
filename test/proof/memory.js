import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");
/** V8 itself may hold an object through a collection or two. A leak outlasts them all. */
const MOST_COLLECTIONS = 10;

/**
 * Follows the catalog's entries of a World's processes. The result gives the names of those that have left the catalog
 * of the process that runs now, and that something still holds on to.
 */
export function watchEntries(world) {
  const seen = new WeakSet();
  let [catalog, refs] = [];
  void world.until(() => {
    const current = world.process.engine?.parts.spool.catalog;
    if (current !== catalog) [catalog, refs] = [current, []];
    for (const entry of catalog?.all() ?? []) {
      if (!seen.has(entry)) refs.push(new WeakRef(entry));
      seen.add(entry);
    }
  });
  const kept = () => refs.flatMap((ref) => ref.deref() ?? []).filter((entry) => !catalog.has(entry));
  return async () => {
    // Time for the last timers to lapse.
    await world.pass(60_000);
    for (let collections = 1; ; collections++) {
      collectGarbage();
      const names = kept().map(({ stem }) => stem);
      if (names.length === 0 || collections === MOST_COLLECTIONS) return names;
      // A WeakRef that was read keeps its target until the turn ends.
      await world.pass(1);
    }
  };
}
