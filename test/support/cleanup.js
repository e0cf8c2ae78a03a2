import { tmpdir } from "node:os";
import { join } from "node:path";
import fs from "fs-extra";

const pending = [];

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
