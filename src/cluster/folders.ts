// Where a node keeps the cluster's files. Events lie in the group folders only while it leads, and else out of sight.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { forEachGently } from "../base/each.ts";
import { UserError } from "../base/errors.ts";
import { isMissing, listIfThere, type Disk } from "../spool/disk.ts";
import { Durable } from "../spool/durable.ts";
import { listSpool, ownPath, STATISTICS } from "../spool/layout.ts";
import { MEMBERSHIP, readMembership, type Membership } from "../spool/membership.ts";
import { parseFileName } from "../spool/names.ts";
import { createStore, storedPath } from "../spool/store.ts";

const NOT_REPLICATED = [`${MEMBERSHIP}.json`, "daemon.json"];

export const copyFolder = (root: string): string => ownPath(root, "copy");

/** The events in a spool's folder or in the copy's, with their paths in it. */
export async function listEvents(disk: Disk, folder: string): Promise<{ id: string; path: string }[]> {
  const listings = (await disk.stat(folder)) ? await listSpool(disk, folder, { gently: true }) : [];
  const closed = listings.find((listing) => listing.closed)?.closed;
  if (closed) throw new Error(closed);
  return listings.flatMap(({ group, names }) =>
    names.flatMap((name) => {
      const parsed = group && parseFileName(name);
      return parsed ? { id: parsed.id, path: `${group}/${name}` } : [];
    }),
  );
}

/** The files of the store and the statistics, as absolute paths. */
export async function listStored(disk: Disk, root: string): Promise<string[]> {
  const names = await listIfThere(disk, ownPath(root));
  const stored = names.filter((name) => name.endsWith(".json") && !NOT_REPLICATED.includes(name));
  const statistics = (await listIfThere(disk, ownPath(root, STATISTICS))).map((name) => join(STATISTICS, name));
  return [...stored, ...statistics].map((name) => ownPath(root, name));
}

async function moveEvents(disk: Disk, root: string, from: string, to: string): Promise<void> {
  const durable = new Durable(disk, root);
  const folders = new Set<string>();
  await forEachGently(await listEvents(disk, from), async ({ path }) => {
    const folder = join(to, path, "..");
    if (!folders.has(folder)) await durable.makeFolder(folder);
    folders.add(folder).add(join(from, path, ".."));
    // One that an administrator has just moved is found by the next look at the folders.
    await disk
      .rename(join(from, path), join(to, path))
      .catch((error) => (isMissing(error) ? undefined : Promise.reject(error)));
  });
  for (const folder of folders) await disk.syncFolder(folder);
}

export const writeMembership = (disk: Disk, root: string, membership: Membership): Promise<void> =>
  createStore(disk, new Durable(disk, root), root).write(MEMBERSHIP, membership);

export const endMembership = async (disk: Disk, root: string): Promise<void> => {
  await disk.remove(storedPath(root, MEMBERSHIP));
  await disk.syncFolder(ownPath(root));
};

/** The folder of a node that has joined. After a crash or a fault, either move can be made again. */
export class NodeFolder {
  readonly #disk: Disk;
  readonly #root: string;
  #membership: Membership;

  constructor(disk: Disk, root: string, membership: Membership) {
    this.#disk = disk;
    this.#root = root;
    this.#membership = membership;
  }

  async showEvents(): Promise<void> {
    await this.#become("leading");
    await moveEvents(this.#disk, this.#root, copyFolder(this.#root), this.#root);
  }

  /** Whatever is in a follower's group folders has been dropped there, and stays. */
  async hideEvents(): Promise<void> {
    if (this.#membership.role === "following") return;
    await moveEvents(this.#disk, this.#root, this.#root, copyFolder(this.#root));
    await this.#become("following");
  }

  /** Throws UserError. A leader would otherwise take each of its files for deleted, and tell the database so. */
  async demandPresent(): Promise<void> {
    if (await this.#disk.stat(storedPath(this.#root, MEMBERSHIP))) return;
    throw new UserError(`The spool ${this.#root} has been deleted or unmounted. Start this node again.`);
  }

  /** Throws unless the disk takes a new file. */
  async probe(): Promise<void> {
    const path = ownPath(this.#root, "tmp", randomUUID());
    await this.#disk.create(path, "probe").finally(() => this.#disk.remove(path).catch(() => {}));
  }

  async #become(role: Membership["role"]): Promise<void> {
    const next = { ...this.#membership, role };
    // A write that fails may have landed.
    if (role === "leading") this.#membership = next;
    await writeMembership(this.#disk, this.#root, next);
    this.#membership = next;
  }
}

/** Makes a node's folder an ordinary spool, with all that it holds. False if it was one already. */
export async function leaveCluster(disk: Disk, root: string): Promise<boolean> {
  const membership = await readMembership(disk, root);
  if (!membership) return false;
  await new NodeFolder(disk, root, membership).showEvents();
  // A copy is written without syncs, since the database can mend it.
  const paths = [
    ...(await listEvents(disk, root)).map(({ path }) => join(root, path)),
    ...(await listStored(disk, root)),
  ];
  await forEachGently(paths, (path) => disk.append(path, "", true), { width: 16 });
  await endMembership(disk, root);
  return true;
}
