// What a router tells us of its tickets.
import type { Attribution } from "../base/actor.ts";
import { sleep } from "../base/clock.ts";
import { Unavailable } from "../base/errors.ts";
import { quoted, shorten } from "../base/text.ts";
import { readOutcome, type Direction, type Outcome } from "../routers/router.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { Gone, type Transaction } from "../spool/transaction.ts";
import { clockStartOf } from "./due.ts";
import { ROUTER, type Parts } from "./parts.ts";
import { noteWhereBound, stateOf, tryReadTask, type TaskFile, type TaskRecord } from "./task-record.ts";
import { eventIdOf, hasEnded, HOLD_REASON, publicText, queueIn, type TaskFact, type TaskState } from "./task-state.ts";

/** The administrator hears of a task at this many returns, and at every multiple. */
const BOUNCES = 5;
const LONGEST_NOTE = 1000;

/** A report on a file that cannot be read is tried again this often. */
const LOOK_AGAIN = 1000;

function isNews({ attempt, removal }: TaskState, ticket: string, outcome: Outcome): boolean {
  if (ticket !== attempt.ticket || hasEnded(attempt)) return false;
  if (outcome.type === "closed") return attempt.routed !== undefined || removal;
  if (outcome.type !== "routed" || !attempt.routed) return true;
  return !outcome.open || outcome.agentId !== attempt.routed.agentId;
}

/** The router holds it no longer. */
export function dropTicket({ scheduler }: Parts, { attempt }: TaskRecord): void {
  if (!attempt?.heldFor) return;
  scheduler.destinations.get(ROUTER).countPlace(attempt.heldFor, -1);
  attempt.heldFor = undefined;
}

/** Resolves once on disk. */
export async function report(parts: Parts, ticket: string, reported: Outcome, { waits = true } = {}): Promise<void> {
  const outcome = readOutcome(reported);
  await withFile(parts, ticket, waits, async (tx, { entry, file, state }) => {
    const news = isNews(state, ticket, outcome);
    const facts: TaskFact[] = [{ fact: "outcome", ticket, outcome }];
    // The submit's own line may be waiting for the disk. Without it, an accepted ticket could not be resumed.
    const reference = entry.attempt?.ticket === ticket ? entry.attempt.reference : undefined;
    if (reference !== undefined && state.attempt.reference === undefined && outcome.type === "routed" && outcome.open)
      facts.unshift({ fact: "submitted", ticket, reference });
    // A repeat is synced too: the first may have been written by a run that died before its sync.
    await tx.append(entry, file, news ? facts : [], true);
    const after = stateOf(file);
    noteWhereBound(entry, after);
    if (news) announce(parts, entry, after, outcome);
    if (state.answeredAt === undefined && after.answeredAt !== undefined) {
      const waitedMs = parts.groups
        .get(entry.group)
        .calendar.between(clockStartOf(after, parts.timeStyle), after.answeredAt);
      const queue =
        (file.facts as TaskFact[])
          .filter((each) => each.fact === "ticket")
          .map(queueIn)
          .at(-1) ?? "";
      parts.notices.emit({ type: "answered", event: refOf(entry), queue, waitedMs });
    }
    if (entry.attempt?.ticket === ticket && (hasEnded(after.attempt) || after.attempt.ticket !== ticket)) {
      entry.attempt.ended = true;
      dropTicket(parts, entry);
    }
    parts.scheduler.look(entry);
  });
}

/** Resolves once on disk. */
export async function direct(parts: Parts, ticket: string, direction: Direction & Attribution): Promise<void> {
  await withFile(parts, ticket, false, (tx, { entry, file }) =>
    tx.append(entry, file, [{ fact: "directed", ...direction } satisfies TaskFact as TaskFact], true),
  );
}

export async function note(parts: Parts, ticket: string, remark: string): Promise<void> {
  const fact: TaskFact = { fact: "note", text: shorten(remark, LONGEST_NOTE) };
  await withFile(parts, ticket, true, async (tx, { entry, file }) => {
    const known = (file.facts as TaskFact[]).some((each) => each.fact === "note" && each.text === fact.text);
    if (!known) await tx.append(entry, file, [fact]);
  });
}

const isBounce = (each: Outcome) =>
  each.type === "returned" && each.reason !== HOLD_REASON && each.notBefore === undefined;

function announce({ log, notices }: Parts, { group }: Entry, state: TaskState, outcome: Outcome): void {
  const task = state.task.MediaURL;
  const agent = "agentId" in outcome ? outcome.agentId : undefined;
  const reason = "reason" in outcome ? publicText(outcome.reason, state) : undefined;
  log[outcome.type === "failed" ? "warn" : "info"](`The router reports: ${outcome.type}.`, {
    task,
    agent,
    by: outcome.by,
    reason,
  });
  if (!isBounce(outcome)) return;
  const bounces = state.outcomes.filter(isBounce).length;
  if (bounces % BOUNCES !== 0) return;
  const message = `Task ${task} has come back ${bounces} times, lately for ${reason}. It is routed again.`;
  log.warn(message, { task, group });
  const remedy = `To see who returned it, run: evtspool show <spool> ${quoted(task)}`;
  notices.emit({ type: "trouble", code: "bouncing", message, remedy, task, group, until: "accepted" });
}

type FileAction = (tx: Transaction, task: TaskFile) => Promise<void>;

/** While the file cannot be read, this waits by default: the router forgets what it is told that we have. */
async function withFile(parts: Parts, ticket: string, waits: boolean, action: FileAction): Promise<void> {
  const { spool, scheduler, clock } = parts;
  const tryAction = async (tx: Transaction, entry: Entry) => {
    const task = await tryReadTask(tx, entry);
    if (task) await action(tx, task);
    // Its run then fails, and the administrator is told.
    else if (entry.state === "waiting") scheduler.look(entry);
    return task !== undefined;
  };
  for (let entry; (entry = spool.catalog.get(eventIdOf(ticket))); await sleep(clock, LOOK_AGAIN)) {
    const found = entry;
    try {
      if (await scheduler.retryOnDiskFault(() => spool.withKey(found.key, (tx) => tryAction(tx, found)))) return;
    } catch (error) {
      if (!(error instanceof Gone)) throw error;
    }
    if (!spool.catalog.has(found)) return;
    if (!waits) throw new Unavailable("the task's file cannot be read, and an administrator must mend it first");
  }
}
