// The daemon's process, from taking the spool's lock to the stop.
import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { opennessOf } from "../../api/accounts.ts";
import { systemClock } from "../../base/clock.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { createLog, type Log, type ProcessLog } from "../../base/log.ts";
import { Notices } from "../../base/notices.ts";
import { quoted } from "../../base/text.ts";
import { loadConfig, siebelTarget, type Config } from "../../settings.ts";
import type { Daemon, Service } from "../../daemon.ts";
import { isSiteCode } from "../../routers/settings.ts";
import { listSpool } from "../../spool/layout.ts";
import { tryLockSpool, waitForSpool } from "../../spool/lock.ts";
import { readMembership } from "../../spool/membership.ts";
import { realDisk } from "../../spool/real-disk.ts";
import { askForLink } from "../shared/remote.ts";
import { exitOnFatalError, listenForSignals, type Signals } from "./signals.ts";

export type StartOptions = {
  config?: string;
  siebelUrl?: string;
  port?: number;
  adminPort?: number;
  simulate?: true;
  standby?: true;
  leaveCluster?: true;
};

/** A command that works on a stopped spool holds its lock for a moment. */
const LOCK_PATIENCE = 2000;
const LARGE_SPOOL = 20_000;
const HEAP_GROWTH = 20;

const loadDaemon = () => import("../../daemon.ts");

/** Throws UserError. */
async function configOf(options: StartOptions, onExposed?: (message: string) => void): Promise<Config> {
  const config = await loadConfig(options.config, onExposed);
  const given = {
    ...config,
    intake: { ...config.intake, port: options.port ?? config.intake.port },
    admin: { ...config.admin, port: options.adminPort ?? config.admin.port },
    siebel: { ...config.siebel, url: options.siebelUrl ?? config.siebel.url },
  };
  if (!options.simulate) siebelTarget(given);
  if (options.leaveCluster && given.cluster)
    throw new UserError("To leave the cluster, take `cluster` out of the config.");
  return given;
}

function showHowToTry(log: ProcessLog, spool: string, { intakeUrl, adminUrl }: Service): void {
  const mail = `"Sender":"me@example.org","Destination":"support@example.com","Subject":"Hello"`;
  const curl = `curl ${intakeUrl}/tasks -d '{"MediaURL":"1-TRY1","ChannelType":"Email - Inbound",${mail}}'`;
  if (!process.stdout.isTTY) return log.info("Siebel and the agents are simulated. Post a task.", { example: curl });
  log.flush();
  console.log(`
  Siebel and the agents are simulated, and five sample tasks are on their way. Ctrl-C stops it.

  Open the console:  ${adminUrl}/
  Watch the files:   ls ${spool}/*
  Post a task:       ${curl}
`);
}

/** A link is a secret, so it goes to a terminal alone. */
async function showHowToSignIn(log: ProcessLog, spool: string): Promise<void> {
  const link = process.stdout.isTTY && (await askForLink(resolve(spool)).catch(() => {}));
  const command = `evtspool console ${quoted(spool)}`;
  if (!link) return log.info(`For a link that signs you in to the console, run: ${command}`);
  log.flush();
  console.log(`\n  Open the console:  ${link.url}\n  That link works once. For another, run: ${command}\n`);
}

/** Undefined if a signal came first. */
async function takeSpool(root: string, { standby }: StartOptions, config: Config, log: Log, stopping: AbortSignal) {
  const free = tryLockSpool(root);
  if (free) return free;
  if (standby) await (await loadDaemon()).loadForTakeover(config);
  if (standby) log.info("Standing by: another evtspool holds the spool's lock.", { spool: root });
  const impatient = new AbortController();
  if (!standby) systemClock.after(LOCK_PATIENCE, () => impatient.abort());
  stopping.addEventListener("abort", () => impatient.abort());
  const lock = await waitForSpool(root, systemClock, impatient.signal);
  if (lock || stopping.aborted) return lock;
  throw new UserError(
    `Another evtspool is already running on ${root} and holds its lock. Stop that one, or add --standby to wait for it.`,
  );
}

function keepOldConfig(log: Log, error: unknown): void {
  log.error(`The config was not reloaded, and the old one stays: ${messageOf(error)}`);
}

/** A cluster's spool that ran by itself would route what the cluster routes too. */
async function demandSingle(root: string, { leaveCluster }: StartOptions, log: Log): Promise<void> {
  if (!(await readMembership(realDisk, root))) return;
  if (!leaveCluster) {
    throw new UserError(
      `${root} belongs to a cluster. Give the config with \`cluster\` in it; or, once every other node is stopped for good, add --leave-cluster.`,
    );
  }
  await (await import("../../cluster/folders.ts")).leaveCluster(realDisk, root);
  log.warn("This spool has left its cluster. No other node of that cluster may run again.");
}

async function run(spool: string, options: StartOptions, log: ProcessLog, signals: Signals, given: Config) {
  // Left alone, V8 lets garbage grow to three times the index of a large spool. With a small one, that is the faster way.
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH}`);
  const root = resolve(spool);
  // Only the lock's owner opens the log file, which a standby may share.
  log.configure(given.log);
  const simulation = options.simulate && (await (await import("../../simulator/simulation.ts")).startSimulation(given));
  const adapted = (config: Config) => (simulation ? simulation.adapt(config) : config);
  const context = { clock: systemClock, log, notices: new Notices() };
  if (simulation && given.kafka) log.warn("A simulated run leaves Kafka alone: the kafka key is not used.");
  const config = adapted(given);
  const { cluster } = config;
  const common = { root, config, simulated: Boolean(simulation) };
  function onLeading(leading: Daemon) {
    const isLarge = leading.engine.parts.spool.catalog.size >= LARGE_SPOOL;
    setFlagsFromString(`--heap-growing-percent=${isLarge ? HEAP_GROWTH : 0}`);
    return simulation?.play(leading);
  }
  let stopPlaying: (() => void) | undefined;
  let daemon: Service;
  if (cluster) {
    const { startNode } = await import("../../node/node.ts");
    await (await loadDaemon()).loadForTakeover(config);
    daemon = await startNode({ ...common, cluster, onLeading }, context);
  } else {
    await demandSingle(root, options, log);
    // A large spool takes as long to list as the daemon to load. After a fault, the daemon lists it anew and says why.
    const [listings, { startDaemon }] = await Promise.all([
      listSpool(realDisk, root).catch(() => undefined),
      loadDaemon(),
    ]);
    const single = await startDaemon({ ...common, listings }, context);
    [daemon, stopPlaying] = [single, onLeading(single)];
  }
  log.info("evtspool is running.", { spool: root, intake: daemon.intakeUrl, admin: daemon.adminUrl });
  if (simulation) showHowToTry(log, spool, daemon);
  if (opennessOf(config.admin, Boolean(simulation)) !== "all" && !config.admin.password && !config.admin.oidc)
    void showHowToSignIn(log, spool);

  const failed = daemon.ended?.catch(() => {}).then(() => false) ?? new Promise(() => {});
  while (await Promise.race([signals.nextReload(), failed])) {
    try {
      if (options.config === undefined) throw new UserError("evtspool was started without --config");
      const next = await configOf(options, log.warn);
      const keys = await daemon.reload(adapted(next), () => log.configure(next.log));
      if (keys.length > 0) log.warn(`These changes take effect only after a restart: ${keys.join(", ")}.`);
      log.info("The config is reloaded.");
    } catch (error) {
      keepOldConfig(log, error);
    }
  }
  stopPlaying?.();
  await daemon.stop();
  await simulation?.close();
  await daemon.ended;
}

export async function start(spool: string, options: StartOptions): Promise<void> {
  const warnings: string[] = [];
  let config = await configOf(options, (warning) => warnings.push(warning));
  const log = createLog(config.log.level);
  for (const warning of warnings) log.warn(warning);
  exitOnFatalError(log, () => isSiteCode(config.router));
  const signals = listenForSignals(log, { hangUpStops: options.config === undefined && process.stdout.isTTY });
  try {
    if (await takeSpool(resolve(spool), options, config, log, signals.stopping)) {
      // A standby may have waited for months, while passwords changed.
      if (options.standby) config = await configOf(options).catch((error) => (keepOldConfig(log, error), config));
      await run(spool, options, log, signals, config);
    }
    log.info("evtspool has stopped.");
  } catch (error) {
    if (config.log.file) log.error(`evtspool cannot go on: ${messageOf(error)}`);
    throw error;
  } finally {
    log.flush();
  }
}
