import type { Attribution } from "../base/actor.ts";
import { historyFiles } from "../spool/history-reader.ts";
import { listSpool, ownPath } from "../spool/layout.ts";
import { readCustomer } from "./customer.ts";
import { eraseInHistory } from "./in-history.ts";
import { eraseInOtherFiles } from "./in-other-files.ts";
import { eraseInSpool } from "./in-spool.ts";
import type { ErasureJob, ErasureParts } from "./job.ts";

/** Throws BadInput. */
export function planErasure(parts: ErasureParts, sender: string, by: Attribution, dryRun: boolean): ErasureJob {
  const found = {
    tasks: new Set<string>(),
    canceled: new Set<string>(),
    files: new Map(),
    records: new Map(),
    left: new Map(),
  };
  return { ...parts, customer: readCustomer(sender), by, dryRun, ...found };
}

/**
 * It goes the way that a task does, from a dropped file through the spool to the history, so that none slips past it.
 * One at a time. After a fault or a power cut each file is whole, and another run does the rest.
 */
export async function erase(job: ErasureJob): Promise<void> {
  const { spool } = job;
  await eraseInOtherFiles(job);
  await eraseInSpool(job);
  await eraseInHistory(job);
  if (job.dryRun) return;
  // A file is deleted without a sync, so a power cut could bring back one that finished just before.
  for (const { group, closed } of await listSpool(spool.disk, spool.root, { gently: true }))
    if (group && !closed) await spool.syncGroup(group);
  // An earlier run may have failed just after it had replaced a day.
  if ((await historyFiles(spool.disk, spool.root)).length > 0)
    await spool.durable.syncFolder(ownPath(spool.root, "history"));
}
