import { attributionOf, type Actor } from "../base/actor.ts";
import { counted } from "../base/counts.ts";
import { UserError } from "../base/errors.ts";
import type { Notices } from "../base/notices.ts";
import type { ErasureJob, ErasureParts } from "../erasure/job.ts";
import type { Recorder } from "../people/audit.ts";
import type { EraseRequest, EraseResult } from "./api-types.ts";
import type { ClusterControl } from "./cluster.ts";
import { MOST_NAMED } from "./selection.ts";

type EraseParts = ErasureParts & {
  audit: Recorder;
  notices?: Notices | undefined;
  cluster?: ClusterControl | undefined;
};

function resultOf({ dryRun, canceled, files, records, left }: ErasureJob): EraseResult {
  const erased = [...files.values(), ...[...records].flatMap(([id, each]) => (files.has(id) ? [] : each))];
  const withFate = erased.map((each) =>
    each.what === "task" && canceled.has(each.name) ? { ...each, note: `canceled; ${each.note}` } : each,
  );
  return {
    dryRun,
    counts: { canceled: canceled.size, files: files.size, records: erased.length - files.size, left: left.size },
    erased: withFate.slice(0, MOST_NAMED),
    left: [...left.values()].slice(0, MOST_NAMED),
  };
}

/** The result throws UserError or DiskFault. */
export function erasures(parts: EraseParts) {
  let isRunning = false;

  async function carryOut({ sender, dryRun = false }: EraseRequest, actor: Actor): Promise<EraseResult> {
    const { erase, planErasure } = await import("../erasure/erase.ts");
    const job = planErasure(parts, sender, attributionOf(actor), dryRun);
    if (dryRun) return erase(job).then(() => resultOf(job));
    // A record of its own, since a power cut may come before the end.
    await parts.audit.record(actor, { action: "erase", detail: "begun" });
    let outcome = "failed";
    try {
      await erase(job);
      for (const name of (await parts.cluster?.untilCopied()) ?? [])
        job.left.set(`node ${name}`, {
          what: "node",
          name,
          note: "its copy is erased once that node runs and has caught up",
        });
      outcome = "done";
      return resultOf(job);
    } finally {
      parts.notices?.emit({ type: "erased", tasks: job.tasks });
      const { canceled, files, records, left } = resultOf(job).counts;
      const detail = `${outcome}: ${canceled} canceled, ${counted(files, "file")}, ${counted(records, "record")}, ${left} left`;
      const tasks = [...job.tasks].filter((id) => !job.customer.isNamedIn(id));
      await parts.audit.record(actor, { action: "erase", tasks, detail });
    }
  }

  return async (request: EraseRequest, actor: Actor): Promise<EraseResult> => {
    if (request.dryRun) return carryOut(request, actor);
    if (isRunning) throw new UserError("Another erasure is running. Try again when it is done.");
    isRunning = true;
    return carryOut(request, actor).finally(() => (isRunning = false));
  };
}
