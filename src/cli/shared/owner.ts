import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { UserError } from "../../base/errors.ts";
import { ownPath } from "../../spool/layout.ts";

const OTHERS_MAY_WRITE = 0o022;

export const nearestFolder = (path: string): string =>
  existsSync(path) || dirname(path) === path ? path : nearestFolder(dirname(path));

/**
 * Makes root the daemon's user for the rest of the process, so that the daemon can use the files that it leaves.
 * Load every module and read every file first. Throws UserError where the files would get the wrong owner.
 */
export function becomeOwner(root: string): void {
  const me = process.getuid?.();
  if (me === undefined) return;
  const used = statSync(ownPath(root), { throwIfNoEntry: false });
  const { uid, gid, mode } = used ?? statSync(root);
  if (!used && me === 0 && uid === 0 && mode & OTHERS_MAY_WRITE) {
    throw new UserError(`No daemon has used ${root} yet, and it may not be root's. Run this as the daemon's user.`);
  }
  if (me === uid || (me !== 0 && !used)) return;
  if (me !== 0) throw new UserError(`The spool ${root} belongs to user ${uid}. Run this as that user, or as root.`);
  try {
    (process as unknown as { initgroups(user: number, group: number): void }).initgroups(uid, gid);
  } catch {
    // The user has no name, as in a container.
    process.setgroups?.([gid]);
  }
  process.setgid?.(gid);
  process.setuid?.(uid);
}
