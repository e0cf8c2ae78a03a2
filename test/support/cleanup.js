import { tmpdir } from "node:os";
import { join } from "node:path";
import fs from "fs-extra";

// Mocha requires this file, and imports a test that it cannot require, which then gets a second copy.
const pending = (globalThis[Symbol.for("evtspool.afterTest")] ??= []);

/** Runs `action` when the current test ends, last in first out. */
export function afterTest(action) {
  pending.push(action);
}

export async function cleanUp() {
  while (pending.length > 0) await pending.pop()();
}

/** An empty folder that is deleted when the current test ends. */
export function scratchFolder() {
  const folder = fs.mkdtempSync(join(tmpdir(), "evtspool-"));
  afterTest(() => fs.remove(folder));
  return folder;
}

export const mochaHooks = { afterEach: cleanUp };
