// What one task counts for, from its lines alone. docs/service-levels.md defines each figure.
import type { EventFile } from "../spool/event-file.ts";
import { arrivalOf, clockStartOf, dueAtOf } from "../workflow/due.ts";
import { tryStateOf } from "../workflow/task-record.ts";
import { isClosing, queueIn, type TaskFact } from "../workflow/task-state.ts";
import type { Basis } from "./basis.ts";
import type { Contribution } from "./counts.ts";

const NOT_QUEUED = "(not queued)";
const LONGEST_NAME = 100;

type Figures = Omit<Contribution, "by" | "day" | "name">;

/** `result` is a finished task's. A group and a queue count it on the day that it came, and an agent on the day of each deed. */
export function contributionsOf(
  { header, facts, group, result }: Pick<EventFile, "header" | "facts"> & { group: string; result?: string },
  { groups, timeStyle, dayOf }: Basis,
  now: number,
): Contribution[] {
  const state = tryStateOf({ header, facts, untidy: false });
  if (!state || state.bare) return [];
  // Siebel showed it to be a repeat, or has yet to show that it is none.
  const isRepeat = result === undefined ? state.follows || state.settled !== undefined : result === "settled";
  if (isRepeat && !state.everUpdated && !state.removal) return [];

  const rules = groups.get(group);
  const [day, dueAt] = [dayOf(arrivalOf(state)), dueAtOf(state, rules, timeStyle)];
  const found: Contribution[] = [];
  let queue = NOT_QUEUED;
  let holder: { agentId: string; since: number } | undefined;
  let isAnswered = false;
  let parkedBy: string | undefined;
  const ofTask = (figures: Figures) =>
    found.push(
      { by: "group", day, name: group, ...figures },
      { by: "queue", day, name: queue.slice(0, LONGEST_NAME), ...figures },
    );
  const ofAgent = (agentId: string | undefined, at: number, figures: Figures) =>
    agentId && found.push({ by: "agent", day: dayOf(at), name: agentId.slice(0, LONGEST_NAME), ...figures });

  for (const fact of facts as TaskFact[]) {
    if (fact.fact === "ticket") queue = String(queueIn(fact));
    const at = Date.parse(fact.at ?? "");
    if (fact.fact !== "outcome" || Number.isNaN(at)) continue;
    const { outcome } = fact;
    const before = holder;
    holder = outcome.type === "routed" && outcome.open ? { agentId: outcome.agentId, since: at } : undefined;
    // A router may say again, as it ends, who had it.
    const isSame = outcome.type === "routed" && before?.agentId === outcome.agentId;
    if (before) {
      const handling = { handling: rules.calendar.between(before.since, at) };
      // A task that was taken from an absent agent says nothing of how long one takes.
      if (outcome.type !== "returned" || !outcome.by) {
        ofTask(handling);
        ofAgent(before.agentId, before.since, handling);
      }
    }
    if (outcome.type === "routed" && !isSame) {
      const level = dueAt === undefined ? {} : { due: 1, within: Number(at <= dueAt) };
      const answer = { answered: 1, wait: rules.calendar.between(clockStartOf(state, timeStyle), at), ...level };
      if (!isAnswered) ofTask({ received: 1, ...answer });
      ofAgent(outcome.agentId, at, { received: Number(outcome.agentId !== parkedBy), ...(!isAnswered && answer) });
      isAnswered = true;
    }
    if (before) parkedBy = outcome.type === "returned" && outcome.notBefore !== undefined ? before.agentId : undefined;
    if (outcome.type !== "returned" || outcome.notBefore !== undefined) continue;
    const deed = before ? { transfers: 1 } : { REJECT: { rejects: 1 }, RONA: { missed: 1 } }[outcome.reason];
    if (deed) ofTask(deed);
    if (deed && !outcome.by) ofAgent(outcome.agentId ?? before?.agentId, at, deed);
  }

  if (holder && result === undefined) ofAgent(holder.agentId, holder.since, { open: 1 });
  if (isAnswered) return found;
  if (result !== undefined || isClosing(state)) ofTask({ received: 1, canceled: 1 });
  else ofTask({ received: 1, open: 1, overdue: Number((dueAt ?? Infinity) < now) });
  return found;
}
