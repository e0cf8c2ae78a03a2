import { constants, existsSync } from "node:fs";
import { access } from "node:fs/promises";
import { join } from "node:path";
import { listIfSpool } from "../../operations/view.ts";
import { counted, numberText } from "../../base/counts.ts";
import { UserError } from "../../base/errors.ts";
import { ownPath } from "../../spool/layout.ts";
import { claimMode } from "../../spool/mode.ts";
import { realDisk } from "../../spool/real-disk.ts";
import { findShortage } from "../../spool/reserve.ts";
import type { SpoolSettings } from "../../spool/settings.ts";
import type { Spool } from "../../spool/spool.ts";
import { nearestFolder } from "../shared/owner.ts";
import { isLocked } from "../shared/reach.ts";
import type { Finding } from "../../routers/check.ts";

/** `spool` must be on a disk that drops writes. */
export async function checkSpool(spool: Spool, settings: SpoolSettings): Promise<Finding> {
  const { root } = spool;
  const folder = nearestFolder(root);
  const groups = folder === root ? await listIfSpool(realDisk, root) : [];
  for (const path of [folder, ownPath(root), ...groups.map(({ group }) => join(root, group))].filter(existsSync)) {
    await access(path, constants.W_OK).catch(() => {
      throw new UserError(`this user cannot write to ${path}: give it to the daemon's user, and check as that user`);
    });
  }
  await claimMode(spool);
  const free = Math.floor((await realDisk.freeBytes(folder)) / 2 ** 20);
  const space = `${numberText(free)} MB free`;
  const shortage = await findShortage(realDisk, folder, settings);
  if (shortage) throw new UserError(`its disk has ${shortage.has}. ${shortage.remedy}`);
  if (folder !== root) return { text: `${root} is not there yet, and a start makes it; ${space}` };
  const daemon = isLocked(root) ? "; a daemon is running on it" : "";
  return { text: `${root} has ${counted(spool.catalog.size, "event")}; ${space}${daemon}` };
}
