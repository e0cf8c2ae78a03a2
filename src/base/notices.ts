/** Which event a notice is about. `key` is a task's MediaURL; `file` is relative to the spool. */
export type EventRef = { id: string; kind: string; key: string; group: string; file: string };

/** What the daemon's parts tell alerts, metrics and the console. No notice holds a secret or a subject. */
export type Notice =
  | { type: "stored"; event: EventRef }
  | { type: "step"; event: EventRef; step: string; ms: number; ok: boolean }
  | { type: "finished"; event: EventRef; result: string; ageMs: number }
  /** `message` is the line that was logged, in the wording that sites alert on. */
  | { type: "error" | "crash" | "failed"; event: EventRef; message: string; cause?: string }
  | { type: "paused"; event: EventRef; cause: string }
  | { type: "outage"; destination: string; cause: string }
  | { type: "recovered"; destination: string; downMs: number }
  /** Anything else that the administrator must hear of, such as "login-refused", "low-disk" or "bouncing". */
  | { type: "trouble"; code: string; message: string; remedy: string; task?: string; group?: string };

/** Sites alert on this wording. */
export function parkedMessage(type: "crash" | "failed", { file }: EventRef): string {
  return type === "crash"
    ? `Event ${file} may have caused crash, change .crash extension to .evt to requeue on restart.`
    : `Event ${file} cannot be read. Mend it, then change .failed extension to .evt to requeue.`;
}

export class Notices {
  readonly #listeners = new Set<(notice: Notice) => void>();

  /** A listener is called in the middle of the daemon's work: it must be quick and must not throw. */
  listen(listener: (notice: Notice) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  emit(notice: Notice): void {
    for (const listener of this.#listeners) listener(notice);
  }
}
