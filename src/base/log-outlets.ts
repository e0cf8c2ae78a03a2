// Where log lines go. Neither outlet may end the process, or hold lines without bound.
import { messageOf } from "./errors.ts";
import type { LogFile } from "./log-file.ts";

/** What may wait for a reader that has stopped reading. */
const MOST_UNREAD = 16 * 2 ** 20;

export class Outlets {
  #file: LogFile | undefined;
  #fileFails = false;
  #stdoutOpen = true;
  #dropped = 0;
  #forStdout = "";
  #forFile = "";
  readonly #complain: (message: string) => void;

  constructor(complain: (message: string) => void) {
    this.#complain = complain;
    process.stdout.on("error", () => (this.#stdoutOpen = false));
    process.stderr.on("error", () => {});
    process.on("exit", () => this.flush());
  }

  useFile(file: LogFile | undefined): void {
    this.flush();
    this.#file?.close();
    this.#file = file;
  }

  /** Lines of one turn of the event loop share a write. */
  add(shown: string, json: string): void {
    if (this.#forStdout === "") setImmediate(() => this.flush());
    this.#forStdout += `${shown}\n`;
    if (this.#file) this.#forFile += `${json}\n`;
  }

  flush(): void {
    const [forStdout, forFile] = [this.#forStdout, this.#forFile];
    this.#forStdout = this.#forFile = "";
    if (forStdout && this.#stdoutOpen) this.#toStdout(forStdout);
    if (forFile) this.#toFile(forFile);
  }

  #toStdout(text: string): void {
    if (process.stdout.writableLength > MOST_UNREAD) return void (this.#dropped += text.split("\n").length - 1);
    process.stdout.write(text);
    const dropped = this.#dropped;
    this.#dropped = 0;
    if (dropped > 0) this.#complain(`${dropped} lines were left out of the standard output, which nothing read.`);
  }

  #toFile(text: string): void {
    try {
      this.#file?.write(text);
      this.#fileFails = false;
    } catch (error) {
      if (this.#fileFails) return;
      this.#fileFails = true;
      this.#complain(`Cannot write or rotate log.file: ${messageOf(error)}`);
    }
  }
}
