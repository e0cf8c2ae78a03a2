// The operations of a running daemon. No other file here knows the engine.
import type { Context } from "../base/context.ts";
import type { Engine } from "../engine.ts";
import type { KafkaHealth } from "../kafka/health.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import type { Scheduled } from "../scheduler/record.ts";
import type { SiebelClient } from "../siebel/client.ts";
import type { Pause } from "./api-types.ts";
import { watchTrouble } from "./trouble.ts";
import { createOperations, type Operations } from "./operations.ts";
import { isGroupPaused, namesPaused } from "./pauses.ts";
import { SNAPSHOT_FAILED } from "../sync/reconciliation.ts";
import { previewSync } from "../sync/preview.ts";
import { readPauses } from "./status.ts";
import type { Live, View } from "./view.ts";

type RunningParts = { engine: Engine; siebel: SiebelClient; kafkaHealth?: () => KafkaHealth; stalls: () => string[] };

export type ConnectedOperations = { view: View; operations: Operations; close(): void };

/** Call it before the engine starts, since it applies the saved pauses. */
export async function connectOperations(given: RunningParts, context: Context): Promise<ConnectedOperations> {
  const { engine, siebel, kafkaHealth, stalls } = given;
  const { parts, workflow, reconciliation } = engine;
  const { spool, scheduler, timeStyle } = parts;
  const { root, disk, catalog, simulated } = spool;
  const { clock } = context;
  const router: ManagedRouter = workflow.router;
  const trouble = watchTrouble(spool, router, context);

  const live: Live = {
    destinations: () =>
      scheduler.destinations.health().map(({ since, ...rest }) => ({
        ...rest,
        ...(since !== undefined && { since: new Date(since).toISOString() }),
      })),
    testDestinations: () => scheduler.destinations.testNow(),
    waitOf: (entry) => scheduler.waitOf(entry),
    causeOf: (entry: Scheduled) => entry.failures?.cause,
    look: (entry) => scheduler.look(entry),
    stalls,
    explainAtRouter: () => router.explain?.(),
    kafka: () => kafkaHealth?.(),
    async trouble() {
      const { problem: message } = reconciliation;
      const failing = message === undefined ? [] : [{ level: "problem" as const, ...SNAPSHOT_FAILED, message }];
      return [...failing, ...(await trouble.read())];
    },
  };
  const view: View = {
    root,
    disk,
    catalog,
    simulated,
    clock,
    daemon: { state: "running", pid: process.pid, since: new Date(clock.now()).toISOString() },
    groups: () => parts.groups.names,
    dropped: 0,
    timeStyle,
    live,
  };
  function applyPauses(pauses: Pause[]): void {
    scheduler.pauseGroups((group) => isGroupPaused(pauses, group));
    scheduler.destinations.setPaused(namesPaused(pauses, "destination"));
  }
  applyPauses(await readPauses(view));

  const operations = createOperations({
    view,
    spool,
    inbox: workflow.inbox,
    destinations: () => [
      ...live.destinations().map(({ name }) => name),
      ...parts.groups.names.flatMap((name) => parts.groups.get(name).stepNames),
    ],
    applyPauses,
    allowLogins: () => siebel.resume(),
    takeSnapshot: (dryRun) => (dryRun ? previewSync(siebel, catalog, timeStyle) : reconciliation.sync()),
  });
  return { view, operations, close: trouble.close };
}
