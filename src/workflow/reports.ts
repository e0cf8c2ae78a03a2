// What a router tells us of its tickets.
import { z } from "zod";
import { sleep } from "../base/clock.ts";
import { quoted, shorten } from "../base/text.ts";
import type { Outcome } from "../routers/router.ts";
import type { Entry } from "../spool/catalog.ts";
import { Gone } from "../spool/spool.ts";
import type { Parts } from "./parts.ts";
import { eventIdOf, hasEnded, HOLD_REASON, foldTask, tryReadTask } from "./task-state.ts";
import type { TaskState, TaskFact, TaskFile } from "./task-state.ts";

/** The administrator hears of a task at this many returns, and at every multiple. */
const BOUNCES = 5;
const LONGEST_NOTE = 1000;

/** A report on a file that cannot be read is tried again this often. */
const LOOK_AGAIN = 1000;

const text = z.preprocess((value) => value ?? undefined, z.coerce.string().optional());
const textOrEmpty = text.transform((value) => value ?? "");
const outcomeShape = z.discriminatedUnion("type", [
  z.object({ type: z.literal("routed"), agentId: textOrEmpty, open: z.boolean().nullish() }),
  z.object({ type: z.literal("closed") }),
  z.object({
    type: z.literal("returned"),
    reason: textOrEmpty,
    agentId: text,
    scriptSelector: text,
  }),
  z.object({ type: z.literal("failed"), reason: textOrEmpty }),
]);

function isNews({ attempt, removal }: TaskState, ticket: string, outcome: Outcome): boolean {
  if (ticket !== attempt.ticket) return false;
  if (hasEnded(attempt)) return false;
  if (outcome.type === "closed") return attempt.routed !== undefined || removal;
  if (outcome.type !== "routed" || !attempt.routed) return true;
  return !outcome.open || outcome.agentId !== attempt.routed.agentId;
}

export class Reports {
  readonly #parts: Parts;
  readonly #onEnded: (entry: Entry) => void;

  /** `onEnded` is told when the router no longer holds an entry's ticket. */
  constructor(parts: Parts, onEnded: (entry: Entry) => void) {
    this.#parts = parts;
    this.#onEnded = onEnded;
  }

  /** Resolves once on disk. */
  async report(ticket: string, reported: Outcome): Promise<void> {
    const parsed = outcomeShape.safeParse(reported);
    if (!parsed.success) throw new TypeError(`not an outcome: ${z.prettifyError(parsed.error)}`);
    const outcome = parsed.data as Outcome;
    const { spool, scheduler } = this.#parts;
    await this.#withFile(ticket, async ({ entry, file, taskState }) => {
      const news = isNews(taskState, ticket, outcome);
      const fact: TaskFact = { fact: "outcome", ticket, outcome };
      // A repeat is synced too: the first may have been written by a run that died before its sync.
      await spool.append(entry, file, news ? [fact] : [], true);
      const after = foldTask(file);
      if (news) this.#announce(entry, after, outcome);
      if (hasEnded(after.attempt) || (after.previous?.ticket === ticket && !after.attempt.begun)) this.#onEnded(entry);
      await scheduler.nudge(entry, file);
    });
  }

  async note(ticket: string, remark: string): Promise<void> {
    const fact: TaskFact = { fact: "note", text: shorten(remark, LONGEST_NOTE) };
    await this.#withFile(ticket, async ({ entry, file }) => {
      const known = (file.facts as TaskFact[]).some((each) => each.fact === "note" && each.text === fact.text);
      if (!known) await this.#parts.spool.append(entry, file, [fact]);
    });
  }

  #announce({ group }: Entry, { task: { MediaURL: task }, outcomes }: TaskState, outcome: Outcome): void {
    const { log, notices } = this.#parts;
    const agent = "agentId" in outcome ? outcome.agentId : undefined;
    const reason = "reason" in outcome ? outcome.reason : undefined;
    log[outcome.type === "failed" ? "warn" : "info"](`The router reports: ${outcome.type}.`, { task, agent, reason });
    if (outcome.type !== "returned" || reason === HOLD_REASON) return;
    const bounces = outcomes.filter((each) => each.type === "returned" && each.reason !== HOLD_REASON).length;
    if (bounces % BOUNCES !== 0) return;
    const message = `Task ${task} has come back ${bounces} times, lately for ${reason}. It is routed again.`;
    log.warn(message, { task, group });
    const remedy = `See who returned it with: evtspool show <spool> ${quoted(task)}`;
    notices.emit({ type: "trouble", code: "bouncing", message, remedy, task, group });
  }

  /** While the file cannot be read, this waits: the router forgets what it is told that we have. */
  async #withFile(ticket: string, action: (told: TaskFile) => Promise<void>): Promise<void> {
    const { spool, scheduler, clock } = this.#parts;
    const tryAction = async (entry: Entry) => {
      const told = await tryReadTask(spool, entry);
      // Its run then fails, and the administrator is told.
      await (told ? action(told) : scheduler.decideAnew(entry));
      return told !== undefined;
    };
    for (let entry; (entry = spool.catalog.get(eventIdOf(ticket))); await sleep(clock, LOOK_AGAIN)) {
      const found = entry;
      try {
        if (await scheduler.retryOnDiskFault(() => spool.locked(found.key, () => tryAction(found)))) return;
      } catch (error) {
        if (!(error instanceof Gone)) throw error;
      }
      if (!spool.catalog.has(found)) return;
    }
  }
}
