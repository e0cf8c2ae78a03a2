// requeue, hold, release and cancel.
import { attributionOf, type Actor, type Attribution } from "../base/actor.ts";
import { forEachGently } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import { withoutAddresses } from "../base/redact.ts";
import { auditName, auditTrail, type Recorder } from "../people/audit.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { decodeKey, TASK } from "../spool/names.ts";
import type { Spool } from "../spool/spool.ts";
import { isParked, isRunning } from "../spool/states.ts";
import { readMediaUrl } from "../task/task.ts";
import type { Inbox } from "../workflow/inbox.ts";
import { ADMINISTRATOR } from "../workflow/task-state.ts";
import type { BulkAction, EventEffect, BulkRequest, BulkResult } from "./api-types.ts";
import { DryRuns } from "./dry-runs.ts";
import { readEvent } from "./event.ts";
import { compileFilter } from "./filter.ts";
import { createFinder, eventIdIn } from "./find.ts";
import { countEffects, filterFor, MOST_NAMED, USUAL_STATES } from "./selection.ts";
import { selectByName } from "./search.ts";
import type { View } from "./view.ts";

export type BulkParts = { view: View; spool: Spool; inbox: Inbox; audit: Recorder };
/** `changed` hears of each event as soon as it is. */
type Acting = BulkParts & { by: Attribution; changed(name: string): void };
type Verdict = Pick<EventEffect, "effect" | "note">;
/** A name stands for itself when the spool has nothing by it. */
type Target = Entry | string;
type Treated = { target: Target; effect: EventEffect };

/** Removals at once; they share their syncs. */
const WIDTH = 16;
const GONE: Verdict = { effect: "missing", note: "it is not in the spool" };
const HELD_SINCE: Verdict = { effect: "unchanged", note: "it has been put on hold" };

async function judgeMove(view: View, action: Exclude<BulkAction, "cancel">, entry: Entry): Promise<Verdict> {
  const { state } = entry;
  if (action !== "hold") {
    if (state === "hold" || USUAL_STATES[action].includes(state)) return { effect: "changed" };
    return { effect: "unchanged", note: action === "release" ? "it is not on hold" : "it is already under way" };
  }
  if (state === "hold") return { effect: "unchanged", note: "it is already on hold" };
  const agent = state === "waiting" && (await readEvent(view, entry))?.taskState?.attempt.routed?.agentId;
  if (agent) return { effect: "refused", note: `${agent} already has it` };
  return { effect: "changed", note: view.live && isRunning(state) ? "its running step finishes first" : undefined };
}

function move({ view, spool, by }: Acting, action: Exclude<BulkAction, "cancel">, entry: Entry, dryRun: boolean) {
  return spool.withKey(entry.key, async (tx): Promise<Verdict> => {
    // A move fails when someone has renamed the file meanwhile, and the catalog then knows its new state.
    while (spool.catalog.has(entry)) {
      const verdict = await judgeMove(view, action, entry);
      if (verdict.effect !== "changed" || dryRun) return verdict;
      if (await tx.move(entry, action === "hold" ? "hold" : "evt", { by })) return verdict;
    }
    return GONE;
  });
}

async function cancel({ view, inbox, by }: Acting, entry: Entry, dryRun: boolean): Promise<Verdict> {
  if (!view.catalog.has(entry)) return GONE;
  if (entry.kind !== TASK) return { effect: "refused", note: "it is not a task: put it on hold, or delete its file" };
  const reading = await readEvent(view, entry);
  if (!reading) return GONE;
  const { taskState } = reading;
  if (taskState?.attempt.routed)
    return { effect: "refused", note: `${taskState.attempt.routed.agentId} already has it` };
  if (taskState?.removal && !isParked(entry.state))
    return { effect: "unchanged", note: "it is already being canceled" };
  // A removal goes to a task's newest file.
  if (view.catalog.byKey(entry.key).at(-1) !== entry) {
    return { effect: "unchanged", note: "a later event has the same MediaURL" };
  }
  if (!taskState && entry.key.includes("~")) return { effect: "refused", note: "its file cannot be read" };
  if (!dryRun) await inbox.remove(taskState?.task.MediaURL ?? decodeKey(entry), { source: ADMINISTRATOR, by });
  return { effect: "changed", note: taskState ? undefined : "its unreadable file stays: delete it" };
}

/** As with RemoveTask, the task may be one that only Siebel knows. */
async function cancelUnknown({ inbox, by }: Acting, name: string, dryRun: boolean): Promise<Verdict> {
  try {
    const mediaUrl = readMediaUrl({ MediaURL: name });
    if (!dryRun) await inbox.remove(mediaUrl, { source: ADMINISTRATOR, by });
    return { effect: "changed", note: "it is not in the spool; Siebel gets 03 only if it has it at 00 or 01" };
  } catch (error) {
    if (error instanceof BadInput) return { effect: "refused", note: error.message };
    throw error;
  }
}

async function selectByIds({ catalog }: View, action: BulkAction, ids: string[]): Promise<Target[]> {
  const find = await createFinder(catalog);
  const targets = ids.flatMap((name): Target[] => {
    const found = find(name);
    const tasks = found.filter(({ kind }) => kind === TASK);
    if (tasks.length > 0) return action === "cancel" ? tasks.slice(-1) : tasks;
    return found.length > 0 ? found : [name];
  });
  return [...new Set(targets)];
}

async function effectOn(parts: Acting, action: BulkAction, target: Target, dryRun: boolean): Promise<EventEffect> {
  if (typeof target === "string") {
    const isKey = action === "cancel" && !eventIdIn(target);
    const verdict = isKey ? await cancelUnknown(parts, target, dryRun) : GONE;
    // An address given in place of an id is no task's.
    if (!dryRun && verdict.effect === "changed") parts.changed(withoutAddresses(target));
    return { key: target, ...verdict };
  }
  const before = { key: decodeKey(target), id: target.id, from: target.state };
  const verdict = await (action === "cancel" ? cancel(parts, target, dryRun) : move(parts, action, target, dryRun));
  if (!dryRun && verdict.effect === "changed") parts.changed(auditName(refOf(target)));
  return { ...before, ...verdict };
}

async function treatSelection(parts: Acting, action: BulkAction, request: BulkRequest): Promise<Treated[]> {
  const { view } = parts;
  const { ids, filter, dryRun = false } = request;
  const matcher = filter && compileFilter(view, filterFor(action, filter));
  const targets = matcher && !ids ? await selectByName(view, matcher) : await selectByIds(view, action, ids ?? []);
  return treatEach<Target>(targets, async (target) => {
    if (matcher) {
      if (typeof target === "string" || !view.catalog.has(target) || !matcher.byName(target)) return undefined;
      if (matcher.byContent) {
        const reading = await readEvent(view, target);
        if (!reading || !matcher.byContent(reading)) return undefined;
      }
    }
    return { target, effect: await effectOn(parts, action, target, dryRun) };
  });
}

/** The filter is not asked again: an event that keeps failing is in and out of `.error` all the time. */
function treatShown(parts: Acting, action: BulkAction, shown: Treated[], dryRun: boolean): Promise<Treated[]> {
  return treatEach(shown, async ({ target, effect: before }) => {
    if (before.effect !== "changed") return { target, effect: before };
    const heldSince = action === "requeue" && before.from !== "hold" && (target as Entry).state === "hold";
    const effect = heldSince ? { ...before, ...HELD_SINCE } : await effectOn(parts, action, target, dryRun);
    return { target, effect: effect.effect === "changed" ? effect : { ...effect, overtaken: true } };
  });
}

/** Side by side, with the results in order. */
async function treatEach<T>(items: T[], treat: (item: T) => Promise<Treated | undefined>): Promise<Treated[]> {
  const treated = Array.from<Treated | undefined>({ length: items.length });
  await forEachGently(items.entries(), async ([index, item]) => (treated[index] = await treat(item)), { width: WIDTH });
  return treated.filter((each) => each !== undefined);
}

/** The result throws UserError or DiskFault. After a fault some of it may be done; repeating it is harmless. */
export function bulkActions(parts: BulkParts) {
  const dryRuns = new DryRuns<Treated>();
  return async (action: BulkAction, request: BulkRequest, actor: Actor): Promise<BulkResult> => {
    const { ids, filter, dryRun = false, upTo } = request;
    if (!ids && !filter) throw new BadInput("Give ids or a filter.");
    const asked = [action, ids, filter];
    const trail = auditTrail(parts.audit, actor, action);
    const acting = { ...parts, by: attributionOf(actor), changed: trail.add };
    const treated = await (
      upTo === undefined
        ? treatSelection(acting, action, request)
        : treatShown(acting, action, dryRuns.recall(upTo, asked), dryRun)
    ).finally(trail.end);
    const moved = treated.flatMap(({ target, effect }) =>
      !dryRun && effect.effect === "changed" && typeof target !== "string" ? target.group : [],
    );
    // Otherwise a power cut could undo a hold that was confirmed.
    for (const group of new Set(moved)) await parts.spool.syncGroup(group);
    const effects = treated.map(({ effect }) => effect);
    return {
      dryRun,
      counts: countEffects(effects),
      events: effects.filter(({ overtaken }, index) => ids || overtaken || index < MOST_NAMED),
      upTo: dryRun ? dryRuns.keep(treated, asked) : undefined,
    };
  };
}
