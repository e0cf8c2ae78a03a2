import { dirname } from "node:path";
import fs from "fs-extra";
import { codeOf } from "./errors.ts";

export type Rotation = { file: string; maxMegabytes: number; keep: number };

/** A rotated file with synchronous writes. winston's own writes later, and so loses the lines before an exit. */
export class LogFile {
  readonly #rotation: Rotation;
  #descriptor: number | undefined;
  #size = 0;

  /** Throws if the file cannot be opened. */
  constructor(rotation: Rotation) {
    this.#rotation = rotation;
    this.#open();
  }

  /** After a throw it may be called again. A rotation that fails does not lose the text. */
  write(text: string): void {
    fs.appendFileSync(this.#descriptor ?? this.#open(), text);
    this.#size += Buffer.byteLength(text);
    if (this.#size >= this.#rotation.maxMegabytes * 2 ** 20) this.#rotate();
  }

  close(): void {
    if (this.#descriptor !== undefined) fs.closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #open(): number {
    const { file } = this.#rotation;
    fs.ensureDirSync(dirname(file));
    this.#descriptor = fs.openSync(file, "a", 0o640);
    this.#size = fs.fstatSync(this.#descriptor).size;
    return this.#descriptor;
  }

  #rotate(): void {
    const { file, keep } = this.#rotation;
    const name = (age: number) => (age === 0 ? file : `${file}.${age}`);
    // Windows does not rename an open file.
    this.close();
    // Only as far as the first gap, so that tries after a failed rename do not push the older files out.
    let oldest = 1;
    while (oldest < keep && fs.existsSync(name(oldest))) oldest++;
    try {
      for (let age = oldest; age > 0; age--) fs.renameSync(name(age - 1), name(age));
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
    }
    this.#open();
  }
}
