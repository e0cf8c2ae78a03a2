import { attributionOf, type Actor } from "../base/actor.ts";
import { BadInput } from "../base/errors.ts";
import type { IntakeReceipt } from "../intake/replies.ts";
import { checkRecords, handIn, nameProblems } from "../intake/request.ts";
import { readMediaUrl } from "../task/task.ts";
import { ANY_STYLE } from "../task/time.ts";
import { ADMINISTRATOR } from "../workflow/task-state.ts";
import type { Submission } from "./api-types.ts";
import type { BulkParts } from "./bulk-actions.ts";

/** Takes nothing unless all of it is valid. A dry run checks, and counts every task as stored. Throws BadInput. */
export async function submit(
  { view, inbox, audit }: BulkParts,
  submission: Submission,
  actor: Actor,
): Promise<IntakeReceipt> {
  const { group, dryRun } = submission;
  const records = submission.tasks ?? [];
  const { tasks, problems } = await checkRecords(records, view.timeStyle ?? ANY_STYLE);
  if (problems.length > 0) throw new BadInput(nameProblems(problems));
  const removals = (submission.removals ?? []).map((MediaURL) => readMediaUrl({ MediaURL }));
  if (group !== undefined && !view.groups().includes(group)) {
    throw new BadInput(`There is no group "${group}". Name one of: ${view.groups().join(", ")}.`);
  }
  if (dryRun) return { stored: records.length, repeats: 0, removed: removals.length };
  // First, since a fault can leave any part of it done.
  const ids = Array.from(tasks, ({ MediaURL }) => MediaURL);
  if (ids.length > 0) await audit.record(actor, { action: "submit", tasks: ids, about: group });
  if (removals.length > 0) await audit.record(actor, { action: "cancel", tasks: removals });
  return handIn({ tasks, removals, problems }, inbox, { source: ADMINISTRATOR, by: attributionOf(actor), group });
}
