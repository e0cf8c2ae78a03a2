/** Which event a notice is about. `key` is a task's MediaURL; `file` is relative to the spool. */
export type EventRef = { id: string; kind: string; key: string; group: string; file: string };

/** What the daemon's parts tell alerts, metrics and the console. No notice holds a secret or a customer's words. */
export type Notice =
  | { type: "stored"; event: EventRef }
  | { type: "step"; event: EventRef; step: string; ms: number; ok: boolean }
  | { type: "finished"; event: EventRef; result: string; ageMs: number }
  /** An agent has accepted it for the first time, after that much open time. */
  | { type: "answered"; event: EventRef; queue: string; waitedMs: number }
  /** The customer's data is gone from these tasks, and is to go from memory too. */
  | { type: "erased"; tasks: ReadonlySet<string> }
  /** `message` is the line that was logged, in the wording that sites alert on. */
  | { type: "error" | "crash" | "failed"; event: EventRef; message: string; cause?: string }
  | { type: "paused"; event: EventRef; cause: string }
  | { type: "outage"; destination: string; cause: string }
  | { type: "recovered"; destination: string; downMs: number }
  /** Someone has renamed, moved, added or deleted the event's file. */
  | { type: "by-hand"; event: EventRef; action: "rename" | "delete"; detail: string }
  /** The destinations that are paused may have changed. */
  | { type: "pauses" }
  /** Anything else that the administrator must hear of, such as "login-refused", "low-disk" or "bouncing". */
  | ({ type: "trouble" } & TroubleNotice);

export type TroubleNotice = Pick<Problem, "code" | "message" | "remedy"> & {
  task?: string;
  group?: string;
  /** The status shows it until the task has got so far. Other trouble is there only as a Problem. */
  until?: "accepted" | "finished";
};

/** Trouble as it stands now, for the status. A "problem" needs someone; a "notice" is worth knowing. */
export type Problem = {
  level: "problem" | "notice";
  code: string;
  /** Tells several with one code apart. */
  about?: string;
  message: string;
  /** A command goes in the last sentence, which the console leaves out beside a button that does the same. */
  remedy: string;
  /** If it is left out, it began when it first showed. */
  since?: number | undefined;
};

type ProblemSource = () => (Problem | false | undefined)[];

/** Sites alert on this wording. */
export function parkedMessage(type: "crash" | "failed", { file }: EventRef): string {
  return type === "crash"
    ? `Event ${file} may have caused crash, change .crash extension to .evt to requeue on restart.`
    : `Event ${file} cannot be read. Mend it, then change .failed extension to .evt to requeue.`;
}

export class Notices {
  readonly #listeners = new Set<(notice: Notice) => void>();
  readonly #sources: ProblemSource[] = [];

  /** A listener is called in the middle of the daemon's work: it must be quick and must not throw. */
  listen(listener: (notice: Notice) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  emit(notice: Notice): void {
    for (const listener of this.#listeners) listener(notice);
  }

  /** A source is asked every second, and gives each problem for as long as its cause lasts. */
  addSource(source: ProblemSource): void {
    this.#sources.push(source);
  }

  problems(): Problem[] {
    return this.#sources.flatMap((source) => source().flatMap((problem) => problem || []));
  }
}
