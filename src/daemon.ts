import { apiRoutes } from "./api/api.ts";
import { commandsOf, openCommandPort } from "./api/command-port.ts";
import { SignInLinks } from "./api/links.ts";
import { Alerts } from "./monitoring/alerts/alerts.ts";
import { mailDailyReports } from "./monitoring/daily-report.ts";
import { importRegistry, serveMetrics } from "./monitoring/metrics.ts";
import { watchReadiness } from "./monitoring/readiness.ts";
import { startAdmin } from "./api/server.ts";
import { NOBODY } from "./base/actor.ts";
import { closeAll, type Close } from "./base/closers.ts";
import type { Context } from "./base/context.ts";
import { accountsIn, changedSections, keysNeedingRestart, siebelTarget, type Config } from "./settings.ts";
import { createEngine, type Engine } from "./engine.ts";
import { startIntake } from "./intake/server.ts";
import type { KafkaHealth } from "./kafka/health.ts";
import { handlerModules } from "./kafka/settings.ts";
import type { ClusterControl } from "./operations/cluster.ts";
import { connectOperations } from "./operations/live.ts";
import { createReadings } from "./operations/operations.ts";
import { recordSeries } from "./operations/series.ts";
import { Audit } from "./people/audit.ts";
import { Directory } from "./people/directory.ts";
import { newSecret } from "./people/passwords.ts";
import { storedBasisOf } from "./reports/basis.ts";
import { keepStatistics } from "./reports/keeper.ts";
import type { Statistics } from "./reports/statistics.ts";
import { createRouter } from "./routers/create.ts";
import type { ManagedRouter } from "./routers/managed.ts";
import { createSiebel } from "./siebel/client.ts";
import { claimMode } from "./spool/mode.ts";
import { realDisk } from "./spool/real-disk.ts";
import { Spool, type SpoolOptions } from "./spool/spool.ts";
import { watchSpool } from "./spool/watcher.ts";
import type { Health } from "./scheduler/destination.ts";
import { StepThreads } from "./scheduler/thread/threads.ts";
import { createGroups } from "./workflow/groups.ts";

/** A single node's daemon opens its own. A cluster's node lends it those that it keeps open in any role. */
export type Ports = {
  token: string;
  startAdmin: typeof startAdmin;
  startIntake: typeof startIntake;
  openCommandPort: typeof openCommandPort;
};

export type DaemonOptions = {
  root: string;
  config: Config;
  simulated: boolean;
  listings?: SpoolOptions["listings"];
  cluster?: { storage: Pick<SpoolOptions, "disk" | "replicate">; ports: Ports; control: ClusterControl };
};

/** What the process runs: a daemon, or a cluster's node. */
export type Service = {
  intakeUrl: string;
  adminUrl: string;
  /**
   * Takes all that it can of a new config, and gives the changed keys that need a restart. `commit` is the caller's
   * own last step that may throw. After a throw, nothing has changed.
   */
  reload(config: Config, commit: () => void): Promise<string[]>;
  /** Stops taking tasks, drains, and leaves no strike. */
  stop(): Promise<void>;
  /** Rejects if it cannot go on. */
  ended?: Promise<void>;
};

export type Daemon = Service & { engine: Engine; statistics: Statistics };

const importKafka = () => import("./kafka/kafka.ts");

/** Loads what a start loads late. It would delay a takeover, and by then an upgrade may have replaced the files. */
export async function loadForTakeover({ kafka }: Config): Promise<void> {
  await Promise.all([importRegistry(), kafka && importKafka()]);
}

/** Without settings, no Kafka client is loaded. */
async function loadKafka(settings: Config["kafka"], engine: Engine, context: Context) {
  return settings && (await importKafka()).createKafka(settings, engine, context);
}

/** The scheduler knows Kafka only as a place to publish to; the consumer may find it down first. */
function withBrokers(destinations: Health[], kafka: KafkaHealth | undefined): Health[] {
  if (!kafka) return destinations;
  const known = destinations.find(({ name }) => name === "kafka");
  if (known && known.state !== "up") return destinations;
  return [
    ...destinations.filter((each) => each !== known),
    { name: "kafka", state: kafka.brokers, cause: kafka.cause },
  ];
}

/** The caller holds the spool's lock. */
export async function startDaemon(options: DaemonOptions, context: Context): Promise<Daemon> {
  const { root, config, simulated, listings, cluster } = options;
  const { token, ...ports } = cluster?.ports ?? { token: newSecret(), startAdmin, startIntake, openCommandPort };
  /** Closed last in, first out: what takes work in, then the engine, then what the drain needs. */
  const [inlets, engines, supports]: [Close[], Close[], Close[]] = [[], [], []];
  const stop = () => closeAll([supports, engines, inlets].flatMap((list) => list.splice(0)));

  try {
    const groups = createGroups(config);
    const kafkaSettings = simulated ? undefined : config.kafka;
    const handlers = handlerModules(kafkaSettings);
    const siteCode = new StepThreads(config.worker, context);
    supports.push(() => siteCode.close());
    await siteCode.load([...groups.modules, ...handlers]);
    const spool = await Spool.open(
      { root, disk: realDisk, ...cluster?.storage, settings: config.spool, simulated, listings },
      context,
    );
    await claimMode(spool);
    const audit = new Audit(spool, config.spool.keepAudit, context);
    supports.push(() => audit.close());
    const directory = await new Directory(spool.store).load();
    const alerts = await Alerts.open(config, spool, context);
    supports.push(() => alerts.close());
    const siebel = createSiebel(siebelTarget(config), spool.store, context);
    supports.push(() => siebel.close());

    const timeStyle = { timeZone: config.siebel.timeZone, dayFirst: config.siebel.dayFirst };
    const engine = await createEngine(
      {
        spool,
        siebel,
        siteCode,
        groups,
        timeStyle,
        settings: config.worker,
        createRouter: (host) => createRouter(config.router, host),
      },
      context,
    );
    engines.push(() => engine.stop());
    const { parts } = engine;
    const { inbox } = engine.workflow;
    const router: ManagedRouter = engine.workflow.router;

    const kafka = await loadKafka(kafkaSettings, engine, context);
    supports.push(() => kafka?.close());
    const kafkaHealth = kafka?.health;

    const destinations = () => withBrokers(parts.scheduler.destinations.health(), kafkaHealth?.());
    const readiness = watchReadiness(parts, destinations, context);
    supports.push(() => readiness.close());
    const measured = { root, engine: { parts, router, destinations, kafkaHealth }, cluster: cluster?.control.health };
    const metrics = serveMetrics({ ...measured, problems: readiness.problems }, context);
    let latest = config;
    const keeper = keepStatistics(spool, router, storedBasisOf(config), context);
    supports.push(() => keeper.close());
    const people = { audit, directory, inConfig: () => accountsIn(latest) };
    const running = {
      engine,
      keeper,
      siebel,
      kafkaHealth,
      cluster: cluster?.control,
      topics: kafkaSettings?.topics ?? [],
    };
    const connected = await connectOperations({ ...running, ...people }, context);
    inlets.push(() => connected.close());
    const series = await recordSeries(connected.view, spool.store, context);
    inlets.push(() => series.close());
    const { view, operationsFor } = connected;
    const readings = createReadings(view);
    const api = apiRoutes({ readings, operationsFor, series: series.read }, context.clock);

    const routes = [api, readiness.routes, metrics.routes];
    const links = new SignInLinks(context.clock);
    const access = { store: spool.store, directory, audit, links, token, simulated };
    const admin = await ports.startAdmin(config.admin, { ...access, router, routes }, context);
    supports.push(() => admin.close());
    const intake = await ports.startIntake(config.intake, { inbox, timeStyle }, context);
    inlets.push(() => intake.close());

    await engine.start();
    const watcher = watchSpool(spool, engine.reconciler, config.spool.rescanEvery, context);
    engines.push(() => watcher.close());
    kafka?.start();
    inlets.push(() => kafka?.stopConsuming());
    inlets.push(() => readiness.close());
    alerts.watch(destinations, parts);
    const stopped = new AbortController();
    inlets.push(() => stopped.abort());
    const settings = () => ({ ...latest, timeZone: keeper.statistics.basis.timeZone });
    void mailDailyReports(
      { store: spool.store, simulated, settings, report: (query) => readings.report(query) },
      context,
      stopped.signal,
    );
    const addresses = { intakeUrl: intake.url, adminUrl: admin.url };
    Object.assign(view.daemon, addresses);
    const serveCommands = commandsOf(api, { links, url: () => latest.admin.url });
    const commands = await ports.openCommandPort(serveCommands, { root, token, ...addresses }, context);
    inlets.unshift(() => commands.close());
    void metrics.load();

    async function reload(next: Config, commit: () => void): Promise<string[]> {
      const target = { ...siebelTarget(next), ...timeStyle };
      const nextGroups = createGroups(next);
      // With a full disk, these are made when they are first needed.
      await Promise.allSettled(nextGroups.names.map((name) => spool.makeGroup(name)));
      await siteCode.load([...nextGroups.modules, ...handlers], commit);
      parts.groups = nextGroups;
      siebel.reconfigure(target);
      router.reconfigure?.(next.router);
      admin.reconfigure(next.admin);
      intake.reconfigure(next.intake);
      alerts.reconfigure(next);
      parts.scheduler.destinations.testNow();
      const detail = changedSections(latest, next).join(", ") || "no change";
      latest = next;
      void keeper.reconfigure(storedBasisOf({ ...next, siebel: timeStyle }));
      await audit.record({ user: NOBODY, via: "signal" }, { action: "reload", detail });
      return keysNeedingRestart(config, next);
    }
    return { engine, statistics: keeper.statistics, ...addresses, reload, stop };
  } catch (error) {
    await stop().catch(() => {});
    throw error;
  }
}
