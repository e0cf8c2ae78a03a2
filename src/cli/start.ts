import { once } from "node:events";
import { resolve } from "node:path";
import { InvalidArgumentError, Option, type Command } from "commander";
import { systemClock } from "../base/clock.ts";
import { UserError } from "../base/errors.ts";
import { createLog, type Log } from "../base/log.ts";
import { Notices } from "../base/notices.ts";
import { httpUrl } from "../base/settings.ts";
import { loadConfig, type Config } from "../config.ts";
import { siebelTarget, startDaemon, type Daemon } from "../daemon.ts";
import { tryLockSpool } from "../spool/lock.ts";

type StartOptions = { config?: string; siebelUrl?: string; port?: number; adminPort?: number; simulate?: true };

function readPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Write a port from 0 to 65535.");
}

function readUrl(text: string): string {
  if (httpUrl.safeParse(text).success) return text;
  throw new InvalidArgumentError("Write a whole URL, starting with http:// or https://.");
}

async function configOf(options: StartOptions): Promise<Config> {
  const config = await loadConfig(options.config);
  return {
    ...config,
    intake: { ...config.intake, port: options.port ?? config.intake.port },
    admin: { ...config.admin, port: options.adminPort ?? config.admin.port },
    siebel: { ...config.siebel, url: options.siebelUrl ?? config.siebel.url },
  };
}

/** The first signal drains. A second one ends the process at once, as a crash would. */
function untilSignalled(log: Log): AbortSignal {
  const stopping = new AbortController();
  let firstAt = 0;
  for (const name of ["SIGTERM", "SIGINT"] as const) {
    process.on(name, () => {
      // npm passes on a Ctrl-C that the terminal has already delivered.
      if (stopping.signal.aborted && systemClock.elapsed() - firstAt > 1000) process.exit(1);
      if (stopping.signal.aborted) return;
      firstAt = systemClock.elapsed();
      log.info(`Stopping on ${name}: running events may finish first.`);
      stopping.abort();
    });
  }
  return stopping.signal;
}

function showHowToTry(log: Log, spool: string, { intakeUrl, adminUrl }: Daemon): void {
  const mail = `"Sender":"me@example.org","Destination":"support@example.com","Subject":"Hello"`;
  const curl = `curl ${intakeUrl}/tasks -d '{"MediaURL":"1-TRY1","ChannelType":"Email - Inbound",${mail}}'`;
  if (!process.stdout.isTTY) return log.info(`Siebel and the agents are simulated. Post a task: ${curl}`);
  console.log(`
  Siebel and the agents are simulated, and five sample tasks are on their way. Ctrl-C stops it.

  Open the console:  ${adminUrl}/
  Watch the files:   ls ${spool}/*
  Post a task:       ${curl}
`);
}

async function start(spool: string, options: StartOptions): Promise<void> {
  const given = await configOf(options);
  if (!options.simulate) siebelTarget(given);
  const log = createLog(given.log.level);
  const stopping = untilSignalled(log);
  const root = resolve(spool);
  const lock = tryLockSpool(root);
  if (!lock) throw new UserError(`Another evtspool is already running on ${root} and holds its lock.`);

  const simulation = options.simulate && (await (await import("../simulator/simulation.ts")).startSimulation(given));
  const config = simulation ? simulation.adapt(given) : given;
  const context = { clock: systemClock, log, notices: new Notices() };
  const daemon = await startDaemon({ root, config, simulated: Boolean(simulation) }, context);
  log.info("evtspool is running.", { spool: root, intake: daemon.intakeUrl, admin: daemon.adminUrl });
  if (simulation) {
    showHowToTry(log, spool, daemon);
    simulation.play(daemon);
  }

  if (!stopping.aborted) await once(stopping, "abort");
  simulation?.stopPlaying();
  await daemon.stop();
  await simulation?.close();
  log.info("evtspool has stopped.");
}

export function addStart(program: Command): void {
  program
    .command("start")
    .description("run the daemon on a spool")
    .argument("<spool>", "the spool's folder; it is made if it is not there")
    .option("--config <file>", "a YAML config")
    .option("--siebel-url <url>", "the URL of Siebel's inbound web services", readUrl)
    .option("--port <n>", "the intake port (default: 8080)", readPort)
    .option("--admin-port <n>", "the admin port (default: 8081)", readPort)
    .addOption(new Option("--simulate", "use a simulated Siebel and agents, with sample tasks").conflicts("siebelUrl"))
    .addHelpText("after", "\nExample:\n  evtspool start /var/spool/evtspool --config /etc/evtspool.yaml")
    .action(start);
}
