import { OrderedSet } from "@js-sdsl/ordered-set";
import type { Audience } from "./audience.ts";
import type { Entry } from "./entry.ts";

/** Tasks with the same audience, oldest first. Matching looks only at the heads, so a long line costs nothing. */
export type Line = { key: string; audience: Audience; entries: OrderedSet<Entry> };

/** A batch arrives in one millisecond. One of its tasks that comes back was ahead of those that still wait. */
const byAge = (a: Entry, b: Entry) =>
  a.ticket.receivedAt - b.ticket.receivedAt ||
  b.ticket.outcomes.length - a.ticket.outcomes.length ||
  a.serial - b.serial;

/** The line whose head is next: highest priority, then oldest. */
export function mostUrgent(lines: Iterable<Line>): { line: Line; head: Entry } | undefined {
  let best: { line: Line; head: Entry } | undefined;
  for (const line of lines) {
    const head = line.entries.front();
    if (!head) continue;
    if (!best || (best.line.audience.stage.priority - line.audience.stage.priority || byAge(head, best.head)) < 0) {
      best = { line, head };
    }
  }
  return best;
}

/** The waiting tasks. */
export class Backlog {
  /** By the one agent that a line is kept for, if any, and then by key. No line is empty. */
  readonly #lines = new Map<string | undefined, Map<string, Line>>();
  readonly #lineOf = new Map<Entry, Line>();

  add(entry: Entry, audience: Audience): Line {
    const { stage, channel, only, except } = audience;
    const key = JSON.stringify([stage.queue, stage.after, channel, except]);
    const lines = this.#lines.get(only) ?? new Map<string, Line>();
    const line = lines.get(key) ?? { key, audience, entries: new OrderedSet<Entry>([], byAge) };
    this.#lines.set(only, lines.set(key, line));
    this.#lineOf.set(entry, line);
    line.entries.insert(entry);
    return line;
  }

  remove(entry: Entry): void {
    const line = this.#lineOf.get(entry);
    if (!line) return;
    this.#lineOf.delete(entry);
    line.entries.eraseElementByKey(entry);
    if (line.entries.empty()) this.#lines.get(line.audience.only)?.delete(line.key);
  }

  /** Leaves out the lines that are kept for other agents. */
  linesFor(agentId: string): Line[] {
    return [undefined, agentId].flatMap((only) => [...(this.#lines.get(only)?.values() ?? [])]);
  }

  lines(): Line[] {
    return [...this.#lines.values()].flatMap((lines) => [...lines.values()]);
  }
}
