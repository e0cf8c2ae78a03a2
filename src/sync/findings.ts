// What the comparison with Siebel has to tell the administrator.
import type { Context } from "../base/context.ts";
import { counted } from "../base/counts.ts";
import { messageOf } from "../base/errors.ts";
import type { Problem } from "../base/notices.ts";

const MOST_NAMED = 20;
const SYNC = "run: evtspool sync <spool>";

const LISTS = {
  "odd-records": { what: "in Siebel cannot be taken over", remedy: `Mend them in Siebel. Then ${SYNC}` },
  "other-adapter": {
    what: "at 01 in Siebel, with no file in this spool",
    remedy: `Another adapter may be running on this Siebel: stop it. To take them over, ${SYNC}`,
  },
};
type Code = keyof typeof LISTS;

export class Findings {
  readonly #context: Context;
  readonly #listed = new Map<Code, { items: Set<string>; problem: Problem }>();
  #failure: Problem | undefined;

  constructor(context: Context) {
    this.#context = context;
    context.notices.addSource(() => [this.#failure, ...Array.from(this.#listed.values(), ({ problem }) => problem)]);
  }

  /** It is alerted on only when there is something new among them. */
  list(code: Code, items: string[]): void {
    const before = this.#listed.get(code)?.items;
    if (items.length === 0) return void this.#listed.delete(code);
    const { what, remedy } = LISTS[code];
    const message = `${counted(items.length, "task")} ${what}. ${items.slice(0, MOST_NAMED).join("; ")}`;
    this.#listed.set(code, { items: new Set(items), problem: { level: "notice", code, message, remedy } });
    if (items.every((item) => before?.has(item))) return;
    this.#context.log.error(message);
    this.#context.notices.emit({ type: "trouble", code, message, remedy });
  }

  /** It is alerted on once it is `lasting`. */
  failed(error: unknown, lasting: boolean): void {
    const code = "snapshot-failed";
    const message = `The snapshot of Siebel's tasks failed, and is tried again: ${messageOf(error)}`;
    const remedy = `Until it works, a task whose NewTask or RemoveTask was lost goes unnoticed. To try now, ${SYNC}`;
    const alerted = this.#failure?.level === "problem";
    this.#context.log.warn(message);
    this.#failure = { level: lasting || alerted ? "problem" : "notice", code, message, remedy };
    if (lasting && !alerted) this.#context.notices.emit({ type: "trouble", code, message, remedy });
  }

  endFailure(): void {
    this.#failure = undefined;
  }
}
