// How a spool becomes a cluster's.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { counted } from "../base/counts.ts";
import { UserError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { listAllDays, readChunks } from "../spool/days.ts";
import type { Disk } from "../spool/disk.ts";
import { LARGEST_FILE } from "../spool/event-file.ts";
import { ownPath } from "../spool/layout.ts";
import { readMembership, type Membership } from "../spool/membership.ts";
import { MODE } from "../spool/mode.ts";
import { storedPath } from "../spool/store.ts";
import type { Database, Joining } from "./database.ts";
import { endMembership, listEvents, listStored, writeMembership } from "./folders.ts";
import { BATCH_BYTES, BATCH_FILES, emptyBatch, pathIn } from "./replicator.ts";

type JoinParts = { disk: Disk; root: string; database: Database; log: Log };
type Holdings = Awaited<ReturnType<typeof holdingsOf>>;

class Refused extends UserError {}

async function holdingsOf({ disk, root }: JoinParts) {
  const events = (await listEvents(disk, root)).map(({ id, path }) => ({ name: id, path }));
  const paths = (await listStored(disk, root)).filter((path) => path !== storedPath(root, MODE));
  const stored = paths.map((path) => ({ name: pathIn(root, path), path: pathIn(root, path) }));
  const days = [];
  for (const name of await listAllDays(disk, root)) {
    const path = ownPath(root, name);
    const size = (await disk.stat(path))?.size ?? 0;
    if (size > 0) days.push({ name, path, size });
  }
  return { events, stored, days };
}

/** Its journals go after the cluster's. Its pauses, people and sign-ins count if it is the first, or brings the events. */
async function upload({ disk, root }: JoinParts, own: Holdings, { hasEvents, position, write }: Joining) {
  if (hasEvents && own.events.length > 0) {
    throw new Refused(
      `${root} has ${counted(own.events.length, "event")} of its own, and the cluster has others, so it cannot join. ` +
        "Give this node an empty folder, or let one of the two run empty first.",
    );
  }
  let { commit } = position;
  let [batch, size] = [emptyBatch(), 0];
  async function send() {
    await write({ ...batch, commit: ++commit });
    [batch, size] = [emptyBatch(), 0];
  }
  for (const file of own.events.length > 0 || commit === 0 ? [...own.events, ...own.stored] : []) {
    const bytes = await disk.read(join(root, file.path), 0, LARGEST_FILE + 1);
    size += bytes.length;
    if (batch.files.push({ ...file, bytes }) >= BATCH_FILES || size >= BATCH_BYTES) await send();
  }
  if (batch.files.length > 0) await send();
  for (const { name, path, size: length } of own.days) {
    const day = position.days.find((each) => each.name === name) ?? { id: randomUUID(), name, size: 0, revision: 0 };
    for await (const { start, bytes } of readChunks(disk, path, 0, length)) {
      batch.chunks.push({ day: day.id, start: day.size + start, bytes, revision: 0 });
      batch.days.push({ ...day, size: day.size + start + bytes.length });
      await send();
    }
  }
}

/** Uploads what a new spool holds, in one transaction. It may be called again after any failure. Throws UserError. */
export async function joinCluster(parts: JoinParts, cluster: string): Promise<Membership> {
  const { disk, root, database, log } = parts;
  const known = await readMembership(disk, root);
  if (known && known.cluster !== cluster) {
    throw new UserError(
      `${root} belongs to another cluster than the one in this database. Correct cluster.url or cluster.schema, ` +
        "or give this node an empty folder. To keep what it holds, first start it alone with --leave-cluster.",
    );
  }
  if (known && known.role !== "joining") return known;
  const membership: Membership = known ?? { spool: randomUUID(), cluster, role: "joining" };
  const own = await holdingsOf(parts);
  await writeMembership(disk, root, membership);
  if (own.events.length + own.stored.length + own.days.length === 0) return membership;
  log.info(
    `Joining the cluster with ${counted(own.events.length, "event")} and ${counted(own.days.length, "file")} of history and audit.`,
  );
  try {
    await database.join(membership.spool, (found) => upload(parts, own, found));
  } catch (error) {
    if (error instanceof Refused) await endMembership(disk, root);
    throw error;
  }
  return membership;
}
