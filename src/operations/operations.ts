// One set of operations for the API and for the evtspool command, whether a daemon runs or not.
import type { IntakeReceipt } from "../intake/replies.ts";
import { listSpool } from "../spool/layout.ts";
import { SIEBEL } from "../workflow/parts.ts";
import type * as Api from "./api-types.ts";
import { forgetNode, handOver, type ClusterControl } from "./cluster.ts";
import { flush } from "./flush.ts";
import { bulkActions, type BulkParts } from "./bulk-actions.ts";
import { setPause, type PauseParts } from "./pauses.ts";
import { search } from "./search.ts";
import { show } from "./show.ts";
import { readStatus } from "./status.ts";
import { submit } from "./submit.ts";
import { syncs, type CompareWithSiebel } from "./sync.ts";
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
  sync(request: Api.SyncRequest): Promise<Api.SyncResult>;
  handOver(request: Api.HandoverRequest): Promise<Api.HandoverResult>;
  forgetNode(request: Api.ForgetRequest): Promise<Api.ForgetResult>;
};

type OperationParts = BulkParts & {
  destinations(): string[];
  applyPauses?: PauseParts["apply"];
  allowLogins(): Promise<void>;
  compareWithSiebel: CompareWithSiebel;
  cluster?: ClusterControl | undefined;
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
    bulkAction: bulkActions(parts),
    pause: (target) => setPause(pausing, target, true),
    async resume(target) {
      const result = await setPause(pausing, target, false);
      if (target.dryRun) return result;
      if (target.destination === SIEBEL) await parts.allowLogins();
      const test = target.destination === undefined ? undefined : await view.live?.test(target.destination);
      if (target.destination === undefined) view.live?.testDestinations();
      return { ...result, ...(test && { tests: [test] }) };
    },
    submit: (submission) => submit(parts, submission),
    sync: syncs(view, parts.compareWithSiebel),
    handOver: (request) => handOver(parts.cluster, request),
    forgetNode: (request) => forgetNode(parts.cluster, request),
  };
}
