// Whether a spool belongs to a cluster. The commands and a single node must know too, and load nothing else of it.
import { z } from "zod";
import type { Disk } from "./disk.ts";
import { readStored } from "./store.ts";

/** Its name in the store. It is the one thing there that is not replicated. */
export const MEMBERSHIP = "cluster";

const membership = z.object({
  /** The ids of this folder and of its cluster. */
  spool: z.string(),
  cluster: z.string(),
  /** "joining": its upload may have landed. "leading": the cluster's events may be in the group folders. */
  role: z.enum(["joining", "following", "leading"]),
});
export type Membership = z.infer<typeof membership>;

export async function readMembership(disk: Disk, root: string): Promise<Membership | undefined> {
  return membership.safeParse(await readStored(disk, root, MEMBERSHIP)).data;
}
