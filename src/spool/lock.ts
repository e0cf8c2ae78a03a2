import { createRequire } from "node:module";
import fs from "fs-extra";
import { sleep, type Clock } from "../base/clock.ts";
import { codeOf, messageOf, UserError } from "../base/errors.ts";
import { ownPath } from "./layout.ts";
import { FILE_MODE, FOLDER_MODE } from "./real-disk.ts";

const { tryLock } = createRequire(import.meta.url)("fs-native-extensions") as {
  tryLock: (fd: number, options?: { shared: boolean }) => boolean;
};

const TRY_EVERY = 100;

export type Lock = { release(): void };

/** Takes the kernel's lock on a spool, which dies with the process. Undefined if another process holds it. */
export function tryLockSpool(root: string): Lock | undefined {
  let descriptor: number;
  try {
    fs.ensureDirSync(ownPath(root), FOLDER_MODE);
    descriptor = fs.openSync(ownPath(root, "lock"), "a+", FILE_MODE);
  } catch (error) {
    throw new UserError(`Cannot use ${root} as a spool: ${messageOf(error)}. Name a folder that you may write to.`);
  }
  if (tryLock(descriptor)) return { release: () => fs.closeSync(descriptor) };
  fs.closeSync(descriptor);
  return undefined;
}

/** Whether a process holds the lock. It makes no file, and throws if this user may not read the lock's. */
export function isSpoolLocked(root: string): boolean {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(ownPath(root, "lock"), "r");
    return !tryLock(descriptor, { shared: true });
  } catch (error) {
    if (codeOf(error) === "ENOENT") return false;
    throw error;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** Undefined if `signal` aborts first. */
export async function waitForSpool(root: string, clock: Clock, signal: AbortSignal): Promise<Lock | undefined> {
  while (!signal.aborted) {
    const lock = tryLockSpool(root);
    if (lock) return lock;
    await sleep(clock, TRY_EVERY, signal);
  }
  return undefined;
}
