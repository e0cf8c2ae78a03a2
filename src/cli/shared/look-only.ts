import { systemClock } from "../../base/clock.ts";
import type { Context } from "../../base/context.ts";
import { silentLog } from "../../base/log.ts";
import { Notices } from "../../base/notices.ts";
import { listIfThere, type Disk } from "../../spool/disk.ts";
import { realDisk } from "../../spool/real-disk.ts";

const skip = async () => {};

/** Reads the real disk and drops every write: for dry runs and `check`. */
export const lookOnlyDisk: Disk = {
  ...realDisk,
  create: skip,
  append: skip,
  rename: skip,
  remove: skip,
  makeFolder: skip,
  syncFolder: skip,
  list: (folder) => listIfThere(realDisk, folder),
};

/** A command reports for itself. */
export const quietContext = (): Context => ({ clock: systemClock, log: silentLog, notices: new Notices() });
