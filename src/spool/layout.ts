import { join } from "node:path";
import { messageOf } from "../base/errors.ts";
import { isClosed, listIfThere, type Disk } from "./disk.ts";

export const DEFAULT_GROUP = "default";
/** Its folder among the spool's own. */
export const STATISTICS = "statistics";

/** A path in the spool's own folder, which holds all that is not a group. */
export function ownPath(root: string, ...names: string[]): string {
  return join(root, ".evtspool", ...names);
}

export function isGroupName(name: string): boolean {
  return !name.startsWith(".") && name !== "lost+found";
}

/** `closed` says why the folder could not be listed. */
export type Listing = { group: string; names: string[]; closed?: string };

/** Each group's folder with the names in it, and under the group "" the files beside those folders. */
export async function listSpool(disk: Disk, root: string, { gently = false } = {}): Promise<Listing[]> {
  const loose: Listing = { group: "", names: [] };
  const listings = [loose];
  for (const name of (await disk.list(root)).filter(isGroupName)) {
    const folder = join(root, name);
    try {
      if ((await disk.stat(folder))?.isFolder)
        listings.push({ group: name, names: await listIfThere(disk, folder, gently) });
      else loose.names.push(name);
    } catch (error) {
      if (!isClosed(error)) throw error;
      listings.push({ group: name, names: [], closed: messageOf(error) });
    }
  }
  return listings;
}
