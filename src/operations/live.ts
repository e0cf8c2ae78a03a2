// The operations of a running daemon. No other file here knows the engine.
import type { Context } from "../base/context.ts";
import type { Engine } from "../engine.ts";
import type { KafkaHealth } from "../kafka/health.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import type { SiebelClient } from "../siebel/client.ts";
import type { Pause } from "./api-types.ts";
import { watchTrouble } from "./trouble.ts";
import { createOperations, type Operations } from "./operations.ts";
import { isGroupPaused, namesPaused } from "./pauses.ts";
import { previewSync } from "./preview-sync.ts";
import { readPauses } from "./status.ts";
import type { Live, View } from "./view.ts";

type RunningParts = { engine: Engine; siebel: SiebelClient; kafkaHealth?: () => KafkaHealth };

export type ConnectedOperations = { view: View; operations: Operations; close(): void };

/** Gives the function that hands pauses to the scheduler. A group that appears later joins a pause of all. */
function pauseApplier({ parts: { spool, scheduler } }: Engine): (pauses: Pause[]) => void {
  const groups = new Set(Array.from(spool.catalog.all(), ({ group }) => group));
  let current: Pause[] = [];
  const pauseGroups = () => scheduler.setPausedGroups([...groups].filter((group) => isGroupPaused(current, group)));
  spool.onChange(({ group }) => {
    if (groups.has(group)) return;
    groups.add(group);
    pauseGroups();
  });
  return (pauses) => {
    current = pauses;
    pauseGroups();
    scheduler.destinations.setPaused(namesPaused(pauses, "destination"));
  };
}

/** Call it before the engine starts, since it applies the saved pauses. */
export async function connectOperations(given: RunningParts, context: Context): Promise<ConnectedOperations> {
  const { engine, siebel, kafkaHealth } = given;
  const { parts, workflow } = engine;
  const { spool, scheduler, timeZone } = parts;
  const { root, disk, catalog, simulated } = spool;
  const { clock } = context;
  const router: ManagedRouter = workflow.router;
  const trouble = watchTrouble(spool, router, context);

  const live: Live = {
    timeZone,
    destinations: () =>
      scheduler.destinations.health().map(({ since, ...rest }) => ({
        ...rest,
        ...(since !== undefined && { since: new Date(since).toISOString() }),
      })),
    testDestinations: () => scheduler.destinations.testNow(),
    retryOf: (entry) => scheduler.retries.about(entry),
    retryNow: (entry) => scheduler.retries.hurry(entry),
    waitsForCapacity: (entry) => workflow.waitsForRoom(entry),
    explainAtRouter: () => router.explain?.(),
    kafka: () => kafkaHealth?.(),
    trouble: trouble.read,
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
    live,
  };
  const applyPauses = pauseApplier(engine);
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
    takeSnapshot: (dryRun) => (dryRun ? previewSync(siebel, catalog, timeZone) : workflow.sync()),
  });
  return { view, operations, close: trouble.close };
}
