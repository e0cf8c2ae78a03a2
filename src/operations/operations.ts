// One set of operations for the API and for the evtspool command, whether a daemon runs or not.
import { UserError } from "../base/errors.ts";
import type { IntakeReceipt } from "../intake/replies.ts";
import { listSpool } from "../spool/layout.ts";
import { SIEBEL } from "../workflow/parts.ts";
import type * as Api from "./api-types.ts";
import { flush } from "./flush.ts";
import { carryOut, type BulkParts } from "./bulk-actions.ts";
import { namesPaused, setPause, type PauseParts } from "./pauses.ts";
import { search } from "./search.ts";
import { show } from "./show.ts";
import { readPauses, readStatus } from "./status.ts";
import { submit } from "./submit.ts";
import type { View } from "./view.ts";

export type Readings = {
  status(): Promise<Api.SpoolStatus>;
  search(query: Api.Search): Promise<Api.Page>;
  show(name: string): Promise<Api.Details>;
  flush(options: { dryRun?: boolean }): Promise<Api.FlushResult>;
};

export type Operations = Readings & {
  bulkAction(action: Api.BulkAction, request: Api.BulkRequest): Promise<Api.BulkResult>;
  pause(target: Api.PauseTarget): Promise<Api.PauseResult>;
  resume(target: Api.PauseTarget): Promise<Api.PauseResult>;
  submit(submission: Api.Submission): Promise<IntakeReceipt>;
  sync(options: { dryRun?: boolean }): Promise<Api.SyncResult>;
};

type OperationParts = BulkParts & {
  destinations(): string[];
  applyPauses?: PauseParts["apply"];
  allowLogins(): Promise<void>;
  takeSnapshot(dryRun: boolean): Promise<Api.SyncResult>;
};

export function createReadings(view: View): Readings {
  return {
    status: () => readStatus(view),
    search: (query) => search(view, query),
    show: (name) => show(view, name),
    flush: ({ dryRun = false }) => flush(view, dryRun),
  };
}

/** For the process that holds the spool's lock. */
export function createOperations(parts: OperationParts): Operations {
  const { view, spool } = parts;
  const folders = async () => (await listSpool(view.disk, view.root)).map(({ group }) => group).filter(Boolean);
  const pausing: PauseParts = {
    spool,
    clock: view.clock,
    apply: parts.applyPauses,
    names: async (scope) => [
      ...new Set(scope === "group" ? [...view.groups(), ...(await folders())] : parts.destinations()),
    ],
  };

  return {
    ...createReadings(view),
    bulkAction: (action, request) => carryOut(parts, action, request),
    pause: (target) => setPause(pausing, target, true),
    async resume(target) {
      const result = await setPause(pausing, target, false);
      if (target.dryRun) return result;
      if (target.destination === SIEBEL) await parts.allowLogins();
      view.live?.testDestinations();
      return result;
    },
    submit: (submission) => submit(parts, submission),
    async sync({ dryRun = false }) {
      if (!namesPaused(await readPauses(view), "destination").includes(SIEBEL)) return parts.takeSnapshot(dryRun);
      throw new UserError("Siebel is paused. First run: evtspool resume <spool> --destination siebel");
    },
  };
}
