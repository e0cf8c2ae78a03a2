import type { Call } from "../base/context.ts";
import { statusIn } from "../siebel/siebel.ts";
import { STATUS } from "../task/status.ts";
import type { TaskInbox } from "../workflow/inbox.ts";
import type { Parts } from "../workflow/parts.ts";
import { readRecord } from "./snapshot.ts";

/** In Siebel's time-outs: an update with no answer has taken effect by then, or most likely never will. */
const ASKED_AFTER = 4;
/** In one comparison, since they are asked about one at a time. */
const MOST_ASKED = 100;
const MOST_KEPT = 100_000;

/** Finished tasks that had an update with no answer. Where Siebel's lists are refused or cut short, each is asked about. */
export class LateUpdates {
  readonly #parts: Parts;
  readonly #inbox: TaskInbox;
  /** When each key is due, earliest first. */
  readonly #due = new Map<string, number>();

  constructor(parts: Parts, inbox: TaskInbox) {
    this.#parts = parts;
    this.#inbox = inbox;
  }

  add(key: string): void {
    const { clock, siebel } = this.#parts;
    this.#due.delete(key);
    if (this.#due.size < MOST_KEPT) this.#due.set(key, clock.elapsed() + ASKED_AFTER * siebel.settings().timeout);
  }

  /** Whole lists, asked for at `time`, have spoken for all that were due. */
  forget(time: number): void {
    for (const [key, due] of this.#due) if (due <= time) this.#due.delete(key);
  }

  async ask(call: Call): Promise<void> {
    for (const [key, due] of [...this.#due].slice(0, MOST_ASKED)) {
      if (due > this.#parts.clock.elapsed()) return;
      this.#due.delete(key);
      await this.#repair(key, call);
    }
  }

  /** The new file finds that the 01 is our own, and puts the status right. */
  async #repair(key: string, call: Call): Promise<void> {
    const { spool, siebel, timeStyle } = this.#parts;
    const known = spool.history.latest(key);
    const finished = known?.unconfirmed && (await spool.history.read(known));
    const record = finished && (await siebel.queryById(finished.key, call));
    if (!record || statusIn(record) !== STATUS.routing) return;
    await spool.withKey(key, async (tx) => {
      if (spool.catalog.byKey(key).length > 0 || spool.history.latest(key)?.id !== known.id) return;
      // A NewTask that the 01 has crossed would be taken for a repeat of the new file.
      if (await spool.replica?.hasWaiting(finished.key)) return this.add(key);
      await this.#inbox.store(tx, readRecord(record, STATUS.routing, timeStyle), { source: "snapshot" });
    });
  }
}
