import type { Context } from "../base/context.ts";
import { counted } from "../base/counts.ts";

const MOST_KEPT = 10_000;
const TROUBLE = {
  code: "out-of-reach",
  remedy: "Give it to the daemon's user under a UTF-8 name, or move it out of the spool.",
};

/** The files and folders in the spool that the daemon cannot take in. Each is told of once, not at every rescan. */
export class OutOfReach {
  readonly #context: Context;
  readonly #files = new Map<string, { message: string; scan: number }>();

  constructor(context: Context) {
    this.#context = context;
    context.notices.addSource(() => {
      const [first] = this.#files.values();
      const others = this.#files.size > 1 ? ` (and ${counted(this.#files.size - 1, "other")})` : "";
      return [first && { level: "notice", ...TROUBLE, message: first.message + others }];
    });
  }

  add(file: string, cause: string, scan: number): void {
    const isNew = !this.#files.has(file);
    if (isNew && this.#files.size === MOST_KEPT) return;
    const message = `${file}: ${cause}`;
    this.#files.set(file, { message, scan });
    if (!isNew) return;
    this.#context.log.warn(cause, { file });
    this.#context.notices.emit({ type: "trouble", ...TROUBLE, message });
  }

  /** Call it when that scan has ended: what it did not meet is mended. */
  forgetBefore(scan: number): void {
    for (const [file, met] of this.#files) if (met.scan < scan) this.#files.delete(file);
  }
}
