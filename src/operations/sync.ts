import type { Actor } from "../base/actor.ts";
import { UserError } from "../base/errors.ts";
import { shorten } from "../base/text.ts";
import type { Recorder } from "../people/audit.ts";
import type { SnapshotResult, SyncWatch } from "../sync/snapshot.ts";
import { readable } from "../task/mail-text.ts";
import { SIEBEL } from "../workflow/parts.ts";
import type { SyncRequest, SyncResult } from "./api-types.ts";
import { DryRuns } from "./dry-runs.ts";
import { namesPaused } from "./pauses.ts";
import { MOST_NAMED } from "./selection.ts";
import { readPauses } from "./status.ts";
import type { View } from "./view.ts";

const LONGEST_SUBJECT = 100;

export type CompareWithSiebel = (dryRun: boolean, watch: SyncWatch) => Promise<SnapshotResult>;
type SyncTask = SyncResult["tasks"][number];

/** The result throws UserError, or what `compare` throws. */
export function syncs(view: View, compare: CompareWithSiebel, audit: Recorder) {
  const dryRuns = new DryRuns<[key: string, task: SyncTask]>();
  return async ({ dryRun = false, upTo }: SyncRequest, actor: Actor): Promise<SyncResult> => {
    if (namesPaused(await readPauses(view), "destination").includes(SIEBEL)) {
      throw new UserError("Siebel is paused. First run: evtspool resume <spool> --destination siebel");
    }
    const shown = upTo === undefined ? undefined : new Map(dryRuns.recall(upTo));
    const changes = new Map<string, SyncTask>();
    const record = async () => {
      if (!dryRun) await audit.record(actor, { action: "sync", tasks: Array.from(changes.values(), ({ key }) => key) });
    };
    const result = await compare(dryRun, {
      only: shown,
      onChange(key, change, { MediaURL, Subject }) {
        const subject = Subject && changes.size < MOST_NAMED ? shorten(readable(Subject), LONGEST_SUBJECT) : undefined;
        changes.set(key, { key: MediaURL, change, subject });
      },
    }).finally(record);
    const overtaken = [...(shown ?? [])].filter(([key]) => !changes.has(key));
    const tasks = [
      ...[...changes.values()].slice(0, MOST_NAMED),
      ...overtaken.map(([, task]): SyncTask => ({ ...task, change: "none" })),
    ];
    return { ...result, tasks, upTo: dryRun ? dryRuns.keep([...changes]) : undefined };
  };
}
