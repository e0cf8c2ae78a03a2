// Calls that wait for the device go to the thread pool. Those that the page cache answers stay on this thread, where
// they cost less than the hand-over would.
import { accessSync, closeSync, constants, fstatSync, fsync, open, openSync, readSync, renameSync } from "node:fs";
import { statSync, unlink, writeFileSync } from "node:fs";
import { opendir, readdir, statfs } from "node:fs/promises";
import { promisify } from "node:util";
import fs from "fs-extra";
import type { Disk } from "./disk.ts";

/** Files hold customers' mail: the owner's group may read them, the world may not. */
export const FILE_MODE = 0o640;
export const FOLDER_MODE = 0o750;

const BATCH = 2048;

const openInPool = promisify(open);
const syncInPool = promisify(fsync);

async function writeAndClose(descriptor: number, content: string | Uint8Array, sync: boolean): Promise<void> {
  try {
    if (content.length > 0) writeFileSync(descriptor, content);
    if (sync) await syncInPool(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

async function listInBatches(folder: string): Promise<string[]> {
  const names: string[] = [];
  const entries = await opendir(folder, { bufferSize: BATCH });
  try {
    for (;;) {
      // The first read of a batch fetches all of it in the pool.
      const entry = names.length % BATCH === 0 ? await entries.read() : entries.readSync();
      if (!entry) return names;
      names.push(entry.name);
    }
  } finally {
    await entries.close();
  }
}

export const realDisk: Disk = {
  create: async (path, content) => writeAndClose(await openInPool(path, "wx", FILE_MODE), content, true),
  append: async (path, text, sync) =>
    writeAndClose(openSync(path, constants.O_WRONLY | constants.O_APPEND), text, sync),
  async read(path, start, length) {
    // Without O_NONBLOCK, a named pipe in the spool would hang the process.
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, fstatSync(descriptor).size - start)));
      return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
    } finally {
      closeSync(descriptor);
    }
  },
  rename: async (from, to) => renameSync(from, to),
  remove: promisify(unlink),
  async stat(path) {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && { size: stats.size, mtimeMs: stats.mtimeMs, isFolder: stats.isDirectory() };
  },
  // Where a folder does not tell its entries' types, opendir looks each up, and fails on one that has just been renamed.
  list: (folder, gently) => (gently ? listInBatches(folder).catch(() => readdir(folder)) : readdir(folder)),
  makeFolder: (path) => fs.ensureDir(path, FOLDER_MODE),
  async syncFolder(path) {
    // Windows cannot sync a folder.
    if (process.platform !== "win32") await writeAndClose(openSync(path, "r"), "", true);
  },
  async freeBytes(path) {
    const { bavail, bsize } = await statfs(path);
    return bavail * bsize;
  },
  async freeInodes(path) {
    const { files, ffree } = await statfs(path);
    return files > 0 ? ffree : Infinity;
  },
  checkWritable: async (folder) => accessSync(folder, constants.W_OK | constants.X_OK),
};
