// One set of operations for the API and for the evtspool command, whether a daemon runs or not.
import type { Actor } from "../base/actor.ts";
import type { Notices } from "../base/notices.ts";
import type { ErasureParts } from "../erasure/job.ts";
import type { IntakeReceipt } from "../intake/replies.ts";
import type { ReportQuery, TeamReport } from "../reports/shapes.ts";
import { listSpool } from "../spool/layout.ts";
import { SIEBEL } from "../workflow/parts.ts";
import type * as Api from "./api-types.ts";
import { searchAudit } from "./audit.ts";
import { forgetNode, handOver, type ClusterControl } from "./cluster.ts";
import { erasures } from "./erase.ts";
import { flush } from "./flush.ts";
import { bulkActions, type BulkParts } from "./bulk-actions.ts";
import { aimOf, setPause, type PauseParts } from "./pauses.ts";
import { peopleOperations, type PeopleOperations, type PeopleParts } from "./people.ts";
import { search } from "./search.ts";
import { show } from "./show.ts";
import { readStatus } from "./status.ts";
import { submit } from "./submit.ts";
import { syncs, type CompareWithSiebel } from "./sync.ts";
import type { View } from "./view.ts";
import { aimText } from "./words.ts";

export type Readings = {
  status(): Promise<Api.SpoolStatus>;
  search(query: Api.Search): Promise<Api.Page>;
  show(name: string): Promise<Api.Details>;
  audit(query: Api.AuditSearch): Promise<Api.AuditPage>;
  report(query: ReportQuery): Promise<TeamReport>;
};

export type Operations = Readings &
  PeopleOperations & {
    flush(options: { dryRun?: boolean }): Promise<Api.FlushResult>;
    erase(request: Api.EraseRequest): Promise<Api.EraseResult>;
    bulkAction(action: Api.BulkAction, request: Api.BulkRequest): Promise<Api.BulkResult>;
    pause(target: Api.PauseTarget): Promise<Api.PauseResult>;
    resume(target: Api.PauseTarget): Promise<Api.PauseResult>;
    submit(submission: Api.Submission): Promise<IntakeReceipt>;
    sync(request: Api.SyncRequest): Promise<Api.SyncResult>;
    handOver(request: Api.HandoverRequest): Promise<Api.HandoverResult>;
    forgetNode(request: Api.ForgetRequest): Promise<Api.ForgetResult>;
  };

/** Each change is put down to that actor. */
export type OperationsFor = (actor: Actor) => Operations;

export type OperationParts = BulkParts &
  Omit<PeopleParts, "clock"> & {
    notices?: Notices;
    topics: ErasureParts["topics"];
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
    audit: (query) => searchAudit(view, query),
    report: async (query) => (await import("./report.ts")).report(view, query),
  };
}

/** For the process that holds the spool's lock. */
export function createOperations(parts: OperationParts): OperationsFor {
  const { view, spool, audit, cluster } = parts;
  const folders = async () => (await listSpool(view.disk, view.root)).map(({ group }) => group).filter(Boolean);
  const pausing: PauseParts = {
    spool,
    clock: view.clock,
    apply: parts.applyPauses,
    names: async (scope) => [
      ...new Set(scope === "group" ? [...view.groups(), ...(await folders())] : parts.destinations()),
    ],
  };
  const { clock } = view;
  const bulkAction = bulkActions(parts);
  const sync = syncs(view, parts.compareWithSiebel, audit);
  const erase = erasures({ ...parts, clock, look: view.live && ((entry) => view.live?.look(entry)) });

  async function resume(target: Api.PauseTarget, actor: Actor): Promise<Api.PauseResult> {
    const result = await setPause(pausing, target, false);
    if (target.dryRun) return result;
    if (target.destination === SIEBEL) await parts.allowLogins();
    await audit.record(actor, { action: "resume", about: aimText(aimOf(target)) });
    const test = target.destination === undefined ? undefined : await view.live?.test(target.destination);
    if (target.destination === undefined) view.live?.testDestinations();
    return { ...result, ...(test && { tests: [test] }) };
  }

  return (actor) => ({
    ...createReadings(view),
    ...peopleOperations({ ...parts, clock }, actor),
    bulkAction: (action, request) => bulkAction(action, request, actor),
    async flush({ dryRun = false }) {
      if (!dryRun && view.live) await audit.record(actor, { action: "flush" });
      return flush(view, dryRun);
    },
    async pause(target) {
      const result = await setPause(pausing, target, true);
      if (result.changed && !target.dryRun)
        await audit.record(actor, { action: "pause", about: aimText(aimOf(target)) });
      return result;
    },
    resume: (target) => resume(target, actor),
    submit: (submission) => submit(parts, submission, actor),
    sync: (request) => sync(request, actor),
    erase: (request) => erase(request, actor),
    handOver: (request) => handOver(cluster, request, (about) => audit.record(actor, { action: "handover", about })),
    async forgetNode(request) {
      const result = await forgetNode(cluster, request);
      if (!request.dryRun) await audit.record(actor, { action: "forget", about: request.node });
      return result;
    },
  });
}
