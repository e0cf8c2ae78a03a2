import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import { isMissing, type Disk } from "./disk.ts";
import { ownPath } from "./layout.ts";
import { sharedWork } from "./shared-work.ts";

/** Puts whole files and folders on disk so that a power cut leaves each either absent or complete. */
export class Durable {
  readonly #disk: Disk;
  readonly #root: string;
  readonly #temporary: string;
  readonly #syncs = new Map<string, () => Promise<void>>();
  readonly #folders = new Set<string>();

  constructor(disk: Disk, root: string) {
    this.#disk = disk;
    this.#root = root;
    this.#temporary = ownPath(root, "tmp");
  }

  /** Resolves after a sync that began after the call. Concurrent callers share it. */
  syncFolder(folder: string): Promise<void> {
    let sync = this.#syncs.get(folder);
    if (!sync) this.#syncs.set(folder, (sync = sharedWork(() => this.#disk.syncFolder(folder))));
    return sync();
  }

  /** A folder of the spool, with every folder above it up to the spool's own. */
  async makeFolder(folder: string): Promise<void> {
    if (this.#folders.has(folder)) return;
    const parent = dirname(folder);
    if (folder !== this.#root) await this.makeFolder(parent);
    await this.#disk.makeFolder(folder);
    // The folder above the spool may be closed to us; whoever made the spool there has seen to it.
    await this.syncFolder(parent).catch((error: NodeJS.ErrnoException) => {
      if (folder !== this.#root || error.code !== "EACCES") throw error;
    });
    this.#folders.add(folder);
  }

  /** Creates or replaces a file. `beforeRename` may throw to call it off. */
  write(path: string, content: string | Uint8Array, beforeRename?: () => Promise<void>): Promise<void> {
    return this.withTemporary(content, async (temporary) => {
      await beforeRename?.();
      await this.install(temporary, path);
    });
  }

  /** Makes a synced file for `use`, which installs or removes it. After a throw, it is removed here. */
  async withTemporary(content: string | Uint8Array, use: (temporary: string) => Promise<void>): Promise<void> {
    const temporary = join(this.#temporary, randomUUID());
    try {
      await this.#inFolder(this.#temporary, () => this.#disk.create(temporary, content));
      await use(temporary);
    } catch (error) {
      await this.#disk.remove(temporary).catch(() => {});
      throw error;
    }
  }

  async install(temporary: string, path: string): Promise<void> {
    await this.#inFolder(dirname(path), () => this.#disk.rename(temporary, path));
    await this.syncFolder(dirname(path));
  }

  /** Nothing that a past run left here was acknowledged. */
  async clearTemporaryFiles(): Promise<void> {
    await this.makeFolder(this.#temporary);
    const names = await this.#disk.list(this.#temporary);
    await Promise.allSettled(names.map((name) => this.#disk.remove(join(this.#temporary, name))));
  }

  /** An administrator may delete an empty folder at any time. */
  async #inFolder(folder: string, action: () => Promise<void>): Promise<void> {
    if (!this.#folders.has(folder)) await this.makeFolder(folder);
    try {
      await action();
    } catch (error) {
      if (!isMissing(error)) throw error;
      this.#folders.clear();
      await this.makeFolder(folder);
      await action();
    }
  }
}
