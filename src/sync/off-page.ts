import { oldestFirst } from "../spool/names.ts";
import type { Parts } from "../workflow/parts.ts";
import type { TaskRecord } from "../workflow/task-record.ts";

/** This many are asked about every `siebel.syncEvery`. */
const MOST_AT_ONCE = 500;

/** A page says nothing of the tasks beyond it, and to ask about all of them each time would load Siebel. They take turns. */
export class OffPage {
  readonly #parts: Parts;
  #lastId = "";
  #dueAt = 0;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  makeDue(): void {
    this.#dueAt = 0;
  }

  /** Those whose turn it is. */
  async peek(isOffPage: (entry: TaskRecord) => boolean): Promise<TaskRecord[]> {
    const all: TaskRecord[] = [];
    await this.#parts.spool.catalog.walk((entry) => entry.state === "waiting" && isOffPage(entry) && all.push(entry));
    const found = all.sort(oldestFirst).findIndex(({ id }) => id > this.#lastId);
    const from = Math.max(0, found);
    return [...all.slice(from), ...all.slice(0, from)].slice(0, MOST_AT_ONCE);
  }

  /** The same, if it is time; and then it is the turn of those after them. */
  async next(isOffPage: (entry: TaskRecord) => boolean): Promise<TaskRecord[]> {
    const { clock, siebel } = this.#parts;
    const next = clock.elapsed() < this.#dueAt ? [] : await this.peek(isOffPage);
    const last = next.at(-1);
    if (last) {
      this.#lastId = last.id;
      this.#dueAt = clock.elapsed() + siebel.settings().syncEvery;
    }
    return next;
  }
}
