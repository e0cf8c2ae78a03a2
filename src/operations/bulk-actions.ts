// requeue, hold, release and cancel.
import { forEachGently } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import type { Entry } from "../spool/catalog.ts";
import { decodeKey, TASK } from "../spool/names.ts";
import type { Spool } from "../spool/spool.ts";
import { isParked, isRunning } from "../spool/states.ts";
import { readMediaUrl } from "../task/task.ts";
import type { Inbox } from "../workflow/inbox.ts";
import type { BulkAction, EventEffect, BulkRequest, BulkResult } from "./api-types.ts";
import { readEvent } from "./event.ts";
import { compileFilter } from "./filter.ts";
import { createFinder, eventIdIn } from "./find.ts";
import { filterFor, USUAL_STATES } from "./selection.ts";
import { selectByName } from "./search.ts";
import type { View } from "./view.ts";

export type BulkParts = { view: View; spool: Spool; inbox: Inbox };
type Verdict = Pick<EventEffect, "effect" | "note">;

export const SOURCE = "administrator";
const MOST_NAMED = 1000;
/** Removals at once; they share their syncs. */
const WIDTH = 16;
const GONE: Verdict = { effect: "missing", note: "it is not in the spool" };

async function judgeMove(view: View, action: Exclude<BulkAction, "cancel">, entry: Entry): Promise<Verdict> {
  const { state } = entry;
  if (action !== "hold") {
    if (state === "hold" || USUAL_STATES[action].includes(state)) return { effect: "changed" };
    return { effect: "unchanged", note: action === "release" ? "it is not on hold" : "it is already under way" };
  }
  if (state === "hold") return { effect: "unchanged", note: "it is already on hold" };
  const agent = state === "waiting" && (await readEvent(view, entry)).taskState?.attempt.routed?.agentId;
  if (agent) return { effect: "refused", note: `${agent} already has it` };
  return { effect: "changed", note: view.live && isRunning(state) ? "its running step finishes first" : undefined };
}

function move({ view, spool }: BulkParts, action: Exclude<BulkAction, "cancel">, entry: Entry, dryRun: boolean) {
  return spool.withKey(entry.key, async (tx): Promise<Verdict> => {
    // A move fails when someone has renamed the file meanwhile, and the catalog then knows its new state.
    while (spool.catalog.has(entry)) {
      const verdict = await judgeMove(view, action, entry);
      if (verdict.effect !== "changed" || dryRun) return verdict;
      if (await tx.move(entry, action === "hold" ? "hold" : "evt", { byHand: true })) return verdict;
    }
    return GONE;
  });
}

async function cancel({ view, inbox }: BulkParts, entry: Entry, dryRun: boolean): Promise<Verdict> {
  if (!view.catalog.has(entry)) return GONE;
  if (entry.kind !== TASK) return { effect: "refused", note: "it is not a task: put it on hold, or delete its file" };
  const { taskState } = await readEvent(view, entry);
  if (taskState?.attempt.routed)
    return { effect: "refused", note: `${taskState.attempt.routed.agentId} already has it` };
  if (taskState?.removal && !isParked(entry.state))
    return { effect: "unchanged", note: "it is already being canceled" };
  // A removal goes to a task's newest file.
  if (view.catalog.byKey(entry.key).at(-1) !== entry) {
    return { effect: "unchanged", note: "a later event has the same MediaURL" };
  }
  if (!taskState && entry.key.includes("~")) return { effect: "refused", note: "its file cannot be read" };
  if (!dryRun) await inbox.remove(taskState?.task.MediaURL ?? decodeKey(entry), { source: SOURCE });
  return { effect: "changed", note: taskState ? undefined : "its unreadable file stays: delete it" };
}

/** As with RemoveTask, the task may be one that only Siebel knows. */
async function cancelUnknown({ inbox }: BulkParts, name: string, dryRun: boolean): Promise<Verdict> {
  try {
    const mediaUrl = readMediaUrl({ MediaURL: name });
    if (!dryRun) await inbox.remove(mediaUrl, { source: SOURCE });
    return { effect: "changed", note: "it is not in the spool; Siebel gets 03 only if it has it at 00 or 01" };
  } catch (error) {
    if (error instanceof BadInput) return { effect: "refused", note: error.message };
    throw error;
  }
}

/** A name stands for itself when the spool has nothing by it. */
async function selectByIds({ catalog }: View, action: BulkAction, ids: string[]): Promise<(Entry | string)[]> {
  const find = await createFinder(catalog);
  const targets = ids.flatMap((name): (Entry | string)[] => {
    const found = find(name);
    const tasks = found.filter(({ kind }) => kind === TASK);
    if (tasks.length > 0) return action === "cancel" ? tasks.slice(-1) : tasks;
    return found.length > 0 ? found : [name];
  });
  return [...new Set(targets)];
}

/** Throws BadInput or DiskFault. After a fault some of it may be done; repeating it is harmless. */
export async function carryOut(parts: BulkParts, action: BulkAction, request: BulkRequest): Promise<BulkResult> {
  const { view, spool } = parts;
  const { ids, filter, dryRun = false, upTo = "~" } = request;
  if (!ids && !filter) throw new BadInput("Give ids or a filter.");
  const matcher = filter && compileFilter(view, filterFor(action, filter));
  const selected = matcher && !ids ? (await selectByName(view, matcher)).filter(({ id }) => id <= upTo) : undefined;
  const counts = { changed: 0, unchanged: 0, refused: 0, missing: 0 };
  const result: BulkResult = { dryRun, counts, events: [], upTo: selected && (selected.at(-1)?.id ?? "") };
  const moved = new Set<string>();

  async function effectOn(target: Entry | string): Promise<EventEffect> {
    if (typeof target === "string") {
      const isKey = action === "cancel" && !eventIdIn(target);
      return { key: target, ...(isKey ? await cancelUnknown(parts, target, dryRun) : GONE) };
    }
    const before = { key: decodeKey(target), id: target.id, from: target.state };
    const verdict = await (action === "cancel" ? cancel(parts, target, dryRun) : move(parts, action, target, dryRun));
    if (verdict.effect === "changed" && !dryRun) moved.add(target.group);
    return { ...before, ...verdict };
  }

  async function treat([index, target]: [number, Entry | string]): Promise<void> {
    if (matcher) {
      if (typeof target === "string" || !view.catalog.has(target) || !matcher.byName(target)) return;
      if (matcher.byContent?.(await readEvent(view, target)) === false) return;
    }
    const effect = await effectOn(target);
    counts[effect.effect]++;
    if (ids || named.length < MOST_NAMED) named.push({ index, effect });
  }

  const named: { index: number; effect: EventEffect }[] = [];
  const targets = selected ?? (await selectByIds(view, action, ids ?? []));
  await forEachGently(targets.entries(), treat, { width: WIDTH });
  // Otherwise a power cut could undo a hold that was confirmed.
  for (const group of moved) await spool.syncGroup(group);
  return { ...result, events: named.sort((a, b) => a.index - b.index).map(({ effect }) => effect) };
}
