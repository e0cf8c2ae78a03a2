// The operations of a running daemon. No other file here knows the engine.
import type { Context } from "../base/context.ts";
import type { Engine } from "../engine.ts";
import type { KafkaHealth } from "../kafka/health.ts";
import type { Keeper } from "../reports/keeper.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import type { Scheduled } from "../scheduler/record.ts";
import type { SiebelClient } from "../siebel/client.ts";
import type { Entry } from "../spool/catalog.ts";
import type { Spool } from "../spool/spool.ts";
import { isParked } from "../spool/states.ts";
import { dueAtOf } from "../workflow/due.ts";
import type { Pause } from "./api-types.ts";
import type { ClusterControl } from "./cluster.ts";
import { createOperations, type OperationParts, type OperationsFor } from "./operations.ts";
import { isGroupPaused, namesPaused } from "./pauses.ts";
import { readPauses } from "./status.ts";
import { TroubleWatch } from "./trouble-watch.ts";
import { lowDisk, outageProblem } from "./trouble.ts";
import type { Live, View } from "./view.ts";

type RunningParts = Pick<OperationParts, "audit" | "directory" | "inConfig" | "topics"> & {
  engine: Engine;
  keeper: Keeper;
  siebel: SiebelClient;
  kafkaHealth?: () => KafkaHealth;
  cluster?: ClusterControl | undefined;
};

export type ConnectedOperations = { view: View; operationsFor: OperationsFor; close(): Promise<void> };

const MOST_FAILING_KEPT = 1000;

/** The scheduler knows nothing of the failures before its start, so those events count until they have got on. */
function watchFailing(spool: Spool) {
  const { catalog } = spool;
  const suspected = new Set<Entry>([...catalog.all()].filter(({ state }) => state === "error"));
  const inherited = new WeakSet(suspected);
  spool.onChange((entry) => {
    if (entry.state === "error") suspected.add(entry);
    if (entry.state !== "waiting" && !isParked(entry.state) && catalog.has(entry)) return;
    suspected.delete(entry);
    inherited.delete(entry);
  });
  const isFailing = (entry: Scheduled) => entry.failures?.own ?? inherited.has(entry);
  return {
    isFailing,
    /** For the next run, to which an event in the middle of a try looks healthy. */
    ids(): string[] {
      const ids = [];
      for (const entry of suspected) if (isFailing(entry) && ids.push(entry.id) === MOST_FAILING_KEPT) break;
      return ids;
    },
    inherit(ids: string[]): void {
      for (const entry of ids.flatMap((id) => catalog.get(id) ?? []))
        if (entry.state !== "waiting" && !isParked(entry.state))
          for (const set of [suspected, inherited]) set.add(entry);
    },
  };
}

/** Call it before the engine starts, since it applies the saved pauses and outages. */
export async function connectOperations(given: RunningParts, context: Context): Promise<ConnectedOperations> {
  const { engine, keeper, siebel, kafkaHealth, cluster, ...rest } = given;
  const { parts, workflow, reconciliation } = engine;
  const { spool, scheduler, timeStyle } = parts;
  const { root, disk, catalog, simulated } = spool;
  const { destinations } = scheduler;
  const { clock, notices } = context;
  const router: ManagedRouter = workflow.router;

  const down = () => destinations.health().filter(({ state }) => state === "down");
  const failing = watchFailing(spool);
  const sources = {
    failing: () => failing.ids(),
    outages: () => Object.fromEntries(down().map(({ name, cause = "" }) => [name, cause])),
    async problems() {
      const shortage = await spool.reserve.shortage();
      const ofParts = [...notices.problems(), ...(router.problems?.() ?? [])];
      return [...down().map(outageProblem), ...(shortage ? [lowDisk(shortage)] : []), ...ofParts];
    },
  };
  const trouble = await TroubleWatch.open(spool, sources, context);
  failing.inherit(trouble.lastFailing);

  const live: Live = {
    destinations: () =>
      destinations.health().map((health) => ({
        ...health,
        since: health.since === undefined ? undefined : new Date(trouble.since(outageProblem(health))).toISOString(),
      })),
    testDestinations: () => destinations.testNow(),
    async test(name) {
      if (!down().some((each) => each.name === name)) return undefined;
      const destination = destinations.get(name);
      await destination.testNow();
      const { cause } = destination.health;
      if (cause === undefined) return { name, outcome: "up" };
      return { name, outcome: destination.probe ? "down" : "untested", cause };
    },
    waitOf: (entry) => scheduler.waitOf(entry),
    causeOf: (entry: Scheduled) => entry.failures?.cause.whole,
    isFailing: failing.isFailing,
    look: (entry) => scheduler.look(entry),
    explainAtRouter: () => router.explain?.(),
    read: (entry) => spool.withKey(entry.key, (tx) => tx.tryRead(entry)),
    dueAt: (group, state) => dueAtOf(state, parts.groups.get(group), timeStyle),
    keeper,
    kafka: () => kafkaHealth?.(),
    cluster: () => cluster?.health(),
    trouble: () => trouble.read(),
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
    destinations.setPaused(namesPaused(pauses, "destination"));
  }
  applyPauses(await readPauses(view));
  destinations.restoreOutages(trouble.lastOutages);

  const operationsFor = createOperations({
    ...rest,
    notices,
    view,
    spool,
    inbox: workflow.inbox,
    destinations: () => [
      ...live.destinations().map(({ name }) => name),
      ...parts.groups.names.flatMap((name) => parts.groups.get(name).stepNames),
    ],
    applyPauses,
    cluster,
    allowLogins: () => siebel.resume(),
    compareWithSiebel: (dryRun, watch) => (dryRun ? reconciliation.preview(watch) : reconciliation.sync(watch)),
  });
  return { view, operationsFor, close: () => trouble.close() };
}
