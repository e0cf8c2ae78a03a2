import { closeSync, constants, fsync, ftruncateSync, openSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { promisify } from "node:util";
import type { Disk } from "../spool/disk.ts";
import { FILE_MODE, realDisk } from "../spool/real-disk.ts";

export interface CopyDisk extends Disk {
  /** Makes the file if need be, cuts it at `start`, and adds `bytes`. */
  writeFrom(path: string, start: number, bytes: Uint8Array, sync: boolean): Promise<void>;
  /** Changes bytes where they lie, and syncs. */
  writeOver(path: string, start: number, bytes: Uint8Array): Promise<void>;
}

export const realCopyDisk: CopyDisk = {
  ...realDisk,
  async writeFrom(path, start, bytes, sync) {
    const descriptor = openSync(path, constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND, FILE_MODE);
    try {
      ftruncateSync(descriptor, start);
      writeFileSync(descriptor, bytes);
      if (sync) await promisify(fsync)(descriptor);
    } finally {
      closeSync(descriptor);
    }
  },
  async writeOver(path, start, bytes) {
    const file = await open(path, "r+");
    try {
      await file.write(bytes, 0, bytes.length, start);
      await file.sync();
    } finally {
      await file.close();
    }
  },
};
