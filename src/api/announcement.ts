// How the evtspool command finds a spool's daemon. They talk over a loopback port of their own, so that the admin
// port's password, certificates and client certificates do not matter. Its key is made from the token in this file.
import { createHmac, randomUUID } from "node:crypto";
import { readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { ownPath } from "../spool/layout.ts";

type Announcement = {
  pid: number;
  since: string;
  intakeUrl: string;
  adminUrl: string;
  commandPort: number;
  token: string;
};

export const COMMAND_HOST = "127.0.0.1";
/** Who runs the command, as URL-encoded JSON. */
export const ACTOR_HEADER = "x-evtspool-actor";

const pathOf = (root: string) => ownPath(root, "daemon.json");

/** Bound to the folder itself, so that a command on a copy of the spool cannot reach the original's daemon. */
export async function commandKey(root: string, token: string): Promise<Buffer> {
  const { dev, ino } = await stat(ownPath(root), { bigint: true });
  return createHmac("sha256", token).update(`${dev}:${ino}`).digest();
}

/** For the owner alone, since the token administers. It means nothing after a power cut, so it is not synced. */
export async function writeAnnouncement(root: string, announcement: Announcement): Promise<void> {
  const temporary = ownPath(root, "tmp", randomUUID());
  await writeFile(temporary, `${JSON.stringify(announcement)}\n`, { mode: 0o600, flag: "wx" });
  await rename(temporary, pathOf(root));
}

export const removeAnnouncement = (root: string): Promise<void> => rm(pathOf(root), { force: true });

/** Throws what reading and parsing throw. */
export async function readAnnouncement(root: string): Promise<Announcement> {
  return JSON.parse(await readFile(pathOf(root), "utf8")) as Announcement;
}
