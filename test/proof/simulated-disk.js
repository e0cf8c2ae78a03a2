import { basename, dirname } from "node:path";

const failure = (code, syscall) => Object.assign(new Error(`${code}: simulated, ${syscall}`), { code, syscall });
const turn = () => new Promise((resolve) => setImmediate(resolve));

/**
 * A disk that promises only what POSIX does. Written bytes last once their file is synced, and a name once its folder
 * is; a power cut keeps, drops or tears each of the others on its own. A rename is atomic. As on Linux, the bytes
 * under a failed sync never reach the disk, even if a later sync succeeds.
 */
export class SimulatedDisk {
  /** What a running process sees: path to node. */
  #nodes = new Map([["/", { isFolder: true, lastingPath: "/" }]]);
  #everyNode = new Set(this.#nodes.values());
  /** For each folder, the changes of names that are not yet synced: `moves` are [node, its new path or undefined]. */
  #pending = new Map();
  #changes = 0;
  #cuts = 0;
  #now;
  /** Folders in which the daemon may not make, rename or remove a file. It may still read and append. */
  closed = new Set();
  freeBytes = 2 ** 40;
  /** How many files and folders it can hold. */
  inodes = Infinity;

  constructor(now) {
    this.#now = now;
  }

  /** Differs whenever `paths` may. */
  get version() {
    return this.#changes;
  }

  get usedInodes() {
    return this.#nodes.size;
  }

  paths() {
    return [...this.#nodes].filter(([, node]) => !node.isFolder).map(([path]) => path);
  }

  bytesOf(path) {
    return Buffer.concat(this.#get(path, "open").writes.map(({ bytes }) => bytes));
  }

  /** What an administrator does: these two last at once. */
  put(path, content) {
    this.#makeFolder(dirname(path));
    const node = { writes: [{ bytes: Buffer.from(content), lasts: true }], mtimeMs: this.#now() };
    this.#settle([this.#name(node, undefined, path), ...this.#unsyncedParents(path)]);
  }

  /** Deletes a file, and gives its text. */
  takeOut(path) {
    const text = this.bytesOf(path).toString();
    this.#name(this.#get(path, "unlink"), path, undefined);
    return text;
  }

  /** As `cp` does it, with no sync. */
  putUnsynced(path, content) {
    this.#makeFolder(dirname(path));
    this.#name({ writes: [{ bytes: Buffer.from(content) }], mtimeMs: this.#now() }, undefined, path);
  }

  move(from, to) {
    this.#makeFolder(dirname(to));
    this.#settle([this.#name(this.#get(from, "rename"), from, to), ...this.#unsyncedParents(to)]);
  }

  /** `keepsName()` decides each unsynced change of a name; `fateOfWrite()` gives "keep", "drop", "tear" or "zero". */
  cutPower({ keepsName, fateOfWrite, random }) {
    const pending = [...this.#pending.values()].flatMap((changes) => [...changes]);
    this.#settle(pending.sort((a, b) => a.number - b.number).filter(() => keepsName()));
    this.#pending.clear();
    this.#changes++;
    this.#cuts++;
    const lasting = [...this.#everyNode].filter(({ lastingPath }) => lastingPath);
    this.#nodes = new Map();
    for (const node of lasting.sort((a, b) => a.lastingPath.length - b.lastingPath.length)) {
      if (node.lastingPath === "/" || this.#nodes.has(dirname(node.lastingPath)))
        this.#nodes.set(node.lastingPath, node);
    }
    this.#everyNode = new Set(this.#nodes.values());
    for (const node of this.#nodes.values()) {
      if (node.isFolder) continue;
      const parts = node.writes.map(({ bytes, lasts, spoilt }) => {
        const fate = spoilt ? "zero" : lasts ? "keep" : fateOfWrite();
        const length = fate === "keep" ? bytes.length : fate === "tear" ? Math.floor(random() * bytes.length) : 0;
        const padded = Buffer.concat([bytes.subarray(0, length)], bytes.length);
        return { padded, reach: fate === "zero" ? bytes.length : length };
      });
      // What is lost before something that is kept leaves a hole of zeros.
      const last = parts.findLastIndex(({ reach }) => reach > 0);
      const kept = parts
        .slice(0, last + 1)
        .map(({ padded, reach }, at) => (at < last ? padded : padded.subarray(0, reach)));
      node.writes = [{ bytes: Buffer.concat(kept), lasts: true }];
    }
  }

  /**
   * The Disk for one process. `gate(call, path, text)` is awaited before each system call: it may throw, may never
   * resolve, and may give "skip" to leave a sync out.
   */
  open(gate) {
    const cuts = this.#cuts;
    // The power may go while a call that has passed the gate waits for its turn.
    const pass = (args, action, onFailure) =>
      gate(...args).then(
        (verdict) => (this.#cuts === cuts ? action(verdict) : new Promise(() => {})),
        (error) => {
          if (this.#cuts === cuts) onFailure?.();
          throw error;
        },
      );
    const write = (node, path, text) => {
      const add = (part) => {
        node.writes.push({ bytes: Buffer.from(part) });
        node.mtimeMs = this.#now();
      };
      return pass(
        ["write", path, text],
        () => add(text),
        () => add(text.slice(0, text.length / 2)),
      );
    };
    const sync = async (node, path, text) => {
      const covered = node.writes.filter(({ lasts }) => !lasts);
      const mark = (how) => covered.forEach((each) => (each[how] = true));
      await turn();
      await pass(
        ["fsync", path, text],
        (verdict) => verdict === "skip" || mark("lasts"),
        () => mark("spoilt"),
      );
    };
    const call =
      (name, action) =>
      (path, ...rest) =>
        pass([name, path], () => action(path, ...rest));
    return {
      create: call("open", async (path, text) => {
        if (this.#nodes.has(path)) throw failure("EEXIST", "open");
        this.#demandOpen("open", dirname(path));
        this.#demandInode("open");
        const node = { writes: [], mtimeMs: this.#now() };
        this.#name(node, undefined, path);
        if (text) await write(node, path, text);
        await sync(node, path, text);
      }),
      append: async (path, text, withSync) => {
        const node = this.#get(path, "open");
        if (text) await write(node, path, text);
        if (withSync) await sync(node, path, text);
      },
      writeFrom: call("open", async (path, start, bytes, withSync) => {
        if (!this.#nodes.has(path)) this.#name({ writes: [] }, undefined, path);
        const node = this.#get(path, "open");
        const kept = this.bytesOf(path).subarray(0, start);
        node.writes = [{ bytes: kept, lasts: node.writes.every(({ lasts }) => lasts) }];
        await write(node, path, bytes);
        if (withSync) await sync(node, path, bytes);
      }),
      writeOver: call("open", async (path, start, bytes) => {
        const whole = Buffer.from(this.bytesOf(path));
        whole.set(bytes, start);
        this.#get(path, "open").writes = [{ bytes: whole, lasts: true }];
      }),
      read: call("read", (path, start, length) => this.bytesOf(path).subarray(start, start + length)),
      rename: call("rename", (from, to) => {
        const node = this.#get(from, "rename");
        this.#demandOpen("rename", dirname(from), dirname(to));
        this.#name(node, from, to);
      }),
      remove: call("unlink", (path) => {
        const node = this.#get(path, "unlink");
        this.#demandOpen("unlink", dirname(path));
        this.#name(node, path, undefined);
      }),
      checkWritable: call("access", (folder) => {
        this.#get(folder, "access");
        this.#demandOpen("access", folder);
      }),
      stat: call("stat", (path) => {
        const { isFolder = false, mtimeMs = 0 } = this.#nodes.get(path) ?? {};
        return this.#nodes.has(path)
          ? { isFolder, mtimeMs, size: isFolder ? 0 : this.bytesOf(path).length }
          : undefined;
      }),
      list: call("scandir", (folder) => {
        this.#get(folder, "scandir");
        return [...this.#nodes.keys()]
          .filter((path) => path !== "/" && dirname(path) === folder)
          .map((path) => basename(path));
      }),
      makeFolder: call("mkdir", (path) => {
        if (!this.#nodes.has(path)) this.#demandInode("mkdir");
        this.#makeFolder(path);
      }),
      syncFolder: async (folder) => {
        this.#get(folder, "open");
        const covered = [...this.#pendingIn(folder)];
        await turn();
        await pass(["fsync folder", folder], (verdict) => verdict === "skip" || this.#settle(covered));
      },
      freeBytes: call("statfs", () => this.freeBytes),
      freeInodes: call("statfs", () => Math.max(0, this.inodes - this.usedInodes)),
    };
  }

  #get(path, syscall) {
    const node = this.#nodes.get(path);
    if (!node) throw failure("ENOENT", syscall);
    return node;
  }

  #demandOpen(syscall, ...folders) {
    if (folders.some((folder) => this.closed.has(folder))) throw failure("EACCES", syscall);
  }

  #demandInode(syscall) {
    if (this.usedInodes >= this.inodes) throw failure("ENOSPC", syscall);
  }

  #pendingIn(folder) {
    if (!this.#pending.has(folder)) this.#pending.set(folder, new Set());
    return this.#pending.get(folder);
  }

  /** The unsynced changes that made the folders above `path`. */
  #unsyncedParents(path) {
    const folder = dirname(path);
    if (folder === "/") return [];
    const made = [...this.#pendingIn(dirname(folder))].filter(({ moves }) => moves[0][1] === folder);
    return [...made, ...this.#unsyncedParents(folder)];
  }

  #makeFolder(path) {
    if (this.#nodes.has(path)) return;
    this.#makeFolder(dirname(path));
    this.#name({ isFolder: true }, undefined, path);
  }

  #name(node, from, to) {
    if (to) this.#get(dirname(to), "rename");
    const replaced = to && this.#nodes.get(to);
    this.#nodes.delete(from);
    if (to) this.#nodes.set(to, node);
    this.#everyNode.add(node);
    const moves = [[node, to], ...(replaced ? [[replaced, undefined]] : [])];
    const change = { number: ++this.#changes, folder: dirname(to ?? from), moves };
    this.#pendingIn(change.folder).add(change);
    return change;
  }

  /** A change that lasts outdates the earlier ones of its node. */
  #settle(changes) {
    for (const change of changes) {
      const { number, folder, moves } = change;
      this.#pendingIn(folder).delete(change);
      for (const [node, lastingPath] of moves)
        if (number > (node.number ?? 0)) Object.assign(node, { number, lastingPath });
    }
  }
}

export { failure as diskFailure };
