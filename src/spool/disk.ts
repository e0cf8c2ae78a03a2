import { sleep, type Clock } from "../base/clock.ts";
import { codeOf, DiskFault, messageOf } from "../base/errors.ts";

export type FileFacts = { size: number; mtimeMs: number; isFolder: boolean };

/** Every disk call of the spool, so that tests can fail it or cut the power there. Errors carry Node's codes. */
export interface Disk {
  /** Makes a new file, writes it and syncs it. */
  create(path: string, content: string | Uint8Array): Promise<void>;
  /** Never makes a file. With `sync`, the whole file is on disk when it resolves; `text` may then be empty. */
  append(path: string, text: string | Uint8Array, sync: boolean): Promise<void>;
  /** At most `length` bytes, from `start`. */
  read(path: string, start: number, length: number): Promise<Uint8Array>;
  rename(from: string, to: string): Promise<void>;
  remove(path: string): Promise<void>;
  /** Undefined when there is no such file. */
  stat(path: string): Promise<FileFacts | undefined>;
  /** With `gently`, the names come in no order, and a huge folder does not hold up the process. */
  list(folder: string, gently?: boolean): Promise<string[]>;
  /** With its parents; it may be there already. */
  makeFolder(path: string): Promise<void>;
  syncFolder(path: string): Promise<void>;
  freeBytes(path: string): Promise<number>;
  /** Infinity on a filesystem that has no fixed number of them. */
  freeInodes(path: string): Promise<number>;
  /** Throws unless this process may make and rename files in the folder. */
  checkWritable(folder: string): Promise<void>;
}

/** One part of the spool takes no files, while the rest works. `destination` names it. */
export class SpoolUnavailable extends DiskFault {
  readonly code = "UNAVAILABLE";
  readonly destination: string;

  constructor(destination: string, message: string) {
    super(message);
    this.destination = destination;
  }
}

export const isMissing = (error: unknown): boolean => codeOf(error) === "ENOENT";
/** Out of space or of inodes: the code is the same. */
export const isFull = (error: unknown): boolean => codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";
/** The fault of one path, not of the disk. */
export const isClosed = (error: unknown): boolean => codeOf(error) === "EACCES" || codeOf(error) === "ELOOP";
export const isReadOnly = (error: unknown): boolean =>
  isClosed(error) || codeOf(error) === "EPERM" || codeOf(error) === "EROFS";

/** What a virus scanner or an indexer on Windows causes for a moment by holding a file open. */
const PASSING = new Set<unknown>(["EPERM", "EBUSY"]);
const PASSING_DELAYS = [10, 30, 100, 300, 600];

/** Tries passing errors again, and turns any other into a DiskFault with the same `code`. */
export function guardDisk(disk: Disk, clock: Clock): Disk {
  const guard =
    <A extends unknown[], R>(call: (...args: A) => Promise<R>, repeatable: (error: unknown) => boolean = () => true) =>
    async (...args: A): Promise<R> => {
      for (let tries = 0; ; tries++) {
        try {
          return await call(...args);
        } catch (error) {
          if (error instanceof DiskFault) throw error;
          const code = codeOf(error);
          const delay = PASSING.has(code) && repeatable(error) ? PASSING_DELAYS[tries] : undefined;
          if (delay === undefined) throw Object.assign(new DiskFault(messageOf(error), { cause: error }), { code });
          await sleep(clock, delay);
        }
      }
    };
  // Once a write has begun, a second try could write the text twice.
  const beforeWriting = (error: unknown) => !/write|sync/.test((error as NodeJS.ErrnoException).syscall ?? "");
  return {
    create: guard(disk.create.bind(disk), beforeWriting),
    append: guard(disk.append.bind(disk), beforeWriting),
    read: guard(disk.read.bind(disk)),
    rename: guard(disk.rename.bind(disk)),
    remove: guard(disk.remove.bind(disk)),
    stat: guard(disk.stat.bind(disk)),
    list: guard(disk.list.bind(disk)),
    makeFolder: guard(disk.makeFolder.bind(disk)),
    syncFolder: guard(disk.syncFolder.bind(disk)),
    freeBytes: guard(disk.freeBytes.bind(disk)),
    freeInodes: guard(disk.freeInodes.bind(disk)),
    checkWritable: guard(disk.checkWritable.bind(disk), () => false),
  };
}

/** The names in a folder that may not be there. */
export async function listIfThere(disk: Disk, folder: string, gently = false): Promise<string[]> {
  try {
    return await disk.list(folder, gently);
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}
