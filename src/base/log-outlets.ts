// Where log lines go. Neither outlet may end the process, or hold lines without bound.
import { once } from "node:events";
import { dirname } from "node:path";
import fs from "fs-extra";
import winston from "winston";
import { messageOf } from "./errors.ts";

export type Rotation = { file: string; maxMegabytes: number; keep: number };
type Complain = (message: string) => void;
type Done = (error: unknown, result?: number) => void;

/** What may wait for a reader that has stopped reading, or for a rotation. */
const MOST_WAITING = 16 * 2 ** 20;
const MODE = 0o640;

/**
 * Node writes to a terminal in blocking mode, and has no public way to change that. A pipe's mode is shared by all that
 * write to it, and another process, such as a standby that ends, may set it back at any time.
 */
function neverBlock(stream: NodeJS.WriteStream): void {
  if (process.platform === "win32") return;
  (stream as { _handle?: { setBlocking?(blocking: boolean): unknown } })._handle?.setBlocking?.(false);
}

export function stdoutOutlet(complain: Complain): (text: string) => void {
  let open = true;
  let dropped = 0;
  process.stdout.on("error", () => (open = false));
  process.stderr.on("error", () => {});
  return (text) => {
    if (!open) return;
    neverBlock(process.stdout);
    neverBlock(process.stderr);
    if (process.stdout.writableLength > MOST_WAITING) return void (dropped += text.split("\n").length - 1);
    process.stdout.write(text);
    const count = dropped;
    dropped = 0;
    if (count > 0) complain(`${count} lines were left out of the standard output, which nothing read.`);
  };
}

function append(file: string, text: string): void {
  fs.ensureDirSync(dirname(file));
  fs.appendFileSync(file, text, { mode: MODE });
}

/** winston's transport, which also emits "written", "unrotated", and the errors that it would keep to itself. */
function fileTransport({ file, maxMegabytes, keep }: Rotation, stillWanted: () => boolean) {
  const maxsize = maxMegabytes * 2 ** 20;
  const attempt = (done: Done, call: () => number) => {
    try {
      process.nextTick(done, null, call());
    } catch (error) {
      process.nextTick(done, error);
      transport.emit("error", error);
    }
  };
  // Synchronous, so that it is known at an exit what the file holds.
  const calls = {
    open: (path: string, flags: string, mode: number, done: Done) =>
      attempt(done, () => fs.openSync(path, flags, mode)),
    write: (descriptor: number, bytes: Buffer, _from: number, length: number, _at: unknown, done: Done) =>
      attempt(done, () => {
        if (stillWanted()) fs.appendFileSync(descriptor, bytes);
        transport.emit("written");
        return length;
      }),
    close: fs.close,
  };
  let opened = false;
  class Transport extends winston.transports.File {
    /** winston's own retries a failed rename without end. Here the next try comes after another `maxsize`. */
    stat(done: Done): void {
      fs.stat(file, (error, stats) => {
        const size = error ? 0 : stats.size;
        const unrotated = opened && size >= maxsize;
        opened = true;
        if (unrotated) this.emit("unrotated");
        done(null, unrotated ? 0 : size);
      });
    }
  }
  const options = { flags: "a", mode: MODE, fs: calls };
  const transport = new Transport({ filename: file, maxsize, maxFiles: keep + 1, tailable: true, eol: "", options });
  return transport;
}
type Transport = ReturnType<typeof fileTransport>;

/** Resolves when the transport has taken the text, which it does not do during a rotation. */
function hand(transport: Transport, text: string): Promise<unknown> {
  const logged = once(transport, "logged");
  transport.write({ [Symbol.for("message")]: text });
  return logged;
}

/** Gives winston one batch at a time: it loses lines that come while it opens a file, and never drops a backlog. */
export class FileOutlet {
  readonly #complain: Complain;
  #rotation: Rotation | undefined;
  #open: { rotation: Rotation; transport: Transport } | undefined;
  /** Lines that are not in the file yet: the batch under way, and those behind it. */
  #batch = "";
  #waiting = "";
  #busy: Promise<void> | undefined;
  #failing = false;

  constructor(complain: Complain) {
    this.#complain = complain;
  }

  /** Opens the file anew. Throws if it cannot be opened, and then nothing has changed. */
  use(rotation: Rotation | undefined): void {
    if (rotation) append(rotation.file, "");
    this.writeNow();
    this.#rotation = rotation && { ...rotation };
    void this.#start();
  }

  /** Resolves when the text is written or given up, and any rotation has ended. */
  async add(text: string): Promise<void> {
    if (!this.#rotation) return;
    if (this.#waiting.length > MOST_WAITING) this.writeNow();
    this.#waiting += text;
    await this.#start();
  }

  /** Past the transport, for an exit: to wait for it would let events run on in a process that has failed. */
  writeNow(): void {
    const text = this.#batch + this.#waiting;
    this.#batch = this.#waiting = "";
    try {
      if (text && this.#rotation) append(this.#rotation.file, text);
    } catch (error) {
      this.#failed(error);
    }
  }

  #start(): Promise<void> {
    return (this.#busy ??= Promise.resolve().then(() => this.#work()));
  }

  async #work(): Promise<void> {
    while (this.#waiting || (this.#open && this.#open.rotation !== this.#rotation)) {
      [this.#batch, this.#waiting] = [this.#waiting, ""];
      try {
        await this.#write();
      } catch (error) {
        // A transport that has failed takes no more, so the next batch gets a new one.
        this.#open = undefined;
        this.#batch = "";
        this.#failed(error);
      }
    }
    this.#busy = undefined;
  }

  async #write(): Promise<void> {
    const rotation = this.#rotation;
    if (this.#open?.rotation !== rotation) {
      this.#open?.transport.end();
      this.#open = rotation && { rotation, transport: this.#transportFor(rotation) };
      if (this.#open) await once(this.#open.transport, "open");
    }
    if (!this.#open || !this.#batch) return;
    const { transport } = this.#open;
    await Promise.all([once(transport, "written"), hand(transport, this.#batch)]);
    this.#failing = false;
    await hand(transport, "");
  }

  #transportFor(rotation: Rotation): Transport {
    return fileTransport(rotation, () => this.#batch !== "")
      .on("written", () => (this.#batch = ""))
      .on("unrotated", () => this.#complain("Cannot rotate log.file: let this user rename the files in its folder."))
      .on("error", () => {});
  }

  #failed(error: unknown): void {
    if (this.#failing) return;
    this.#failing = true;
    this.#complain(`Cannot write log.file: ${messageOf(error)}`);
  }
}
