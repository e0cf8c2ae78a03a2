// A cluster's node. It keeps the ports open in any role, and runs a daemon behind them for as long as it leads.
import { opennessOf } from "../api/accounts.ts";
import { openCommandPort } from "../api/command-port.ts";
import { openKeyedPort } from "../api/keyed-port.ts";
import { createAdmin, listenAsAdmin } from "../api/server.ts";
import { closeAll, type Close } from "../base/closers.ts";
import type { Context } from "../base/context.ts";
import { messageOf, UserError } from "../base/errors.ts";
import { KeyedLock } from "../base/keyed-lock.ts";
import { loadFunction } from "../base/modules.ts";
import type { Problem } from "../base/notices.ts";
import { VERSION } from "../base/package.ts";
import { announceTrouble } from "../cluster/announcer.ts";
import { realCopyDisk } from "../cluster/copy-disk.ts";
import { DatabaseDown } from "../cluster/database.ts";
import { problemsOf } from "../cluster/health.ts";
import { Member } from "../cluster/member.ts";
import { connectPostgres } from "../cluster/postgres/postgres.ts";
import type { ClusterSettings } from "../cluster/settings.ts";
import type { Leadership, Leading } from "../cluster/term.ts";
import { startDaemon, type Daemon, type DaemonOptions, type Ports, type Service } from "../daemon.ts";
import { isWholeRequest } from "../intake/drop-events.ts";
import { startIntake } from "../intake/server.ts";
import { sendNodeAlerts } from "../monitoring/alerts/node-alerts.ts";
import type { DaemonStatus } from "../operations/api-types.ts";
import { newSecret } from "../people/passwords.ts";
import { StepThreads } from "../scheduler/thread/threads.ts";
import { keysNeedingRestart, type Config } from "../settings.ts";
import { readMembership } from "../spool/membership.ts";
import { claimMode } from "../spool/mode.ts";
import { Reconciler } from "../spool/reconciler.ts";
import { Spool } from "../spool/spool.ts";
import { createGroups } from "../workflow/groups.ts";
import { createFollower } from "./follower.ts";
import { Front } from "./front.ts";
import { advertised, configDigests, nodeName } from "./identity.ts";
import { answers, peerKey } from "./peers.ts";

/** `onLeading` is called at each takeover, and what it gives before that daemon stops. */
type NodeOptions = Omit<DaemonOptions, "cluster"> & {
  cluster: ClusterSettings;
  onLeading?: (daemon: Daemon) => (() => void) | undefined;
};

/** So that a module that cannot be loaded shows now, and not at a takeover. Throws UserError. */
async function tryModules(config: Config, context: Context, commit?: () => void): Promise<void> {
  if (config.router.type === "module") await loadFunction(config.router.module, "router module");
  const threads = new StepThreads(config.worker, context);
  await threads.load(createGroups(config).modules, commit).finally(() => threads.close());
}

class ClusterNode implements Service {
  readonly status: DaemonStatus & Record<"intakeUrl" | "adminUrl", string>;
  ended: Promise<void> = Promise.resolve();
  readonly #options: NodeOptions;
  readonly #context: Context;
  readonly #name: string;
  readonly #token = newSecret();
  readonly #database;
  readonly #spool;
  readonly #member: Member;
  /** A reload and a takeover must not cross. */
  readonly #changes = new KeyedLock();
  readonly #closers: Close[] = [];
  readonly #reconfigurers: ((config: Config) => void)[] = [];
  /** The latest, and with that the next daemon's. */
  #config: Config;
  #digests: Record<string, string>;
  #address = { host: "", port: 0 };
  #front: Front | undefined;
  #daemon: Daemon | undefined;

  constructor(options: NodeOptions, context: Context) {
    const { root, config, cluster, simulated } = (this.#options = options);
    this.#context = context;
    this.#config = config;
    this.#digests = configDigests(config);
    this.#name = nodeName(cluster, root);
    this.#spool = { root, disk: realCopyDisk, settings: config.spool, simulated };
    this.#database = connectPostgres(cluster, context.clock);
    this.#closers.push(() => this.#database.close());
    const since = new Date(context.clock.now()).toISOString();
    this.status = { state: "running", pid: process.pid, since, intakeUrl: "", adminUrl: "" };
    this.#member = new Member({
      ...context,
      database: this.#database,
      spool: this.#spool,
      leaseMs: cluster.lease,
      identity: () => ({ name: this.#name, version: VERSION, address: this.#address, config: this.#digests }),
      groups: () => createGroups(this.#config).names,
      lead: (leadership) => this.#changes.run("", () => this.#lead(leadership)),
    });
  }

  get intakeUrl(): string {
    return this.status.intakeUrl;
  }

  get adminUrl(): string {
    return this.status.adminUrl;
  }

  async start(): Promise<void> {
    const { root, config, cluster, simulated } = this.#options;
    const [context, member] = [this.#context, this.#member];
    await tryModules(config, context);
    await this.#openPorts();
    await this.#join();
    await member.pulse.beat();
    const alerts = sendNodeAlerts(config, { spool: root, simulated }, context);
    this.#reconfigurers.push(alerts.reconfigure);
    const stopped = new AbortController();
    this.#closers.push(() => (stopped.abort(), alerts.close()));
    const parts = { ...context, name: this.#name, member, database: this.#database, leaseMs: cluster.lease };
    const key = () => peerKey(member.pulse.state?.secret ?? "");
    void announceTrouble({ ...parts, answers: (address) => answers(address, key()) }, stopped.signal);
    const closeIntake = await this.#openIntake();
    this.ended = member.run();
    this.#closers.push(
      () => (member.stop(), this.ended.catch(() => {})),
      () => member.emptyInbox(),
      closeIntake,
    );
  }

  reload(next: Config, commit: () => void): Promise<string[]> {
    return this.#changes.run("", async () => {
      await (this.#daemon ? this.#daemon.reload(next, commit) : tryModules(next, this.#context, commit));
      for (const reconfigure of this.#reconfigurers) reconfigure(next);
      // The ports stay where they are.
      const { admin, siebel } = this.#config;
      this.#config = {
        ...next,
        admin: { ...next.admin, host: admin.host },
        siebel: { ...next.siebel, timeZone: siebel.timeZone, dayFirst: siebel.dayFirst },
      };
      this.#digests = configDigests(this.#config);
      return keysNeedingRestart(this.#options.config, next);
    });
  }

  /** Intake closes first. The other ports close last, and pass on what they get while the lead goes to another node. */
  stop(): Promise<void> {
    return closeAll(this.#closers);
  }

  readonly #health = () => this.#member.health;

  #problems(): Problem[] {
    const found = problemsOf(this.#health(), this.#member.pulse, this.#options.cluster.lease);
    const { leader } = this.#health();
    if (this.#daemon || !leader) return found;
    const message = this.#front?.unreachable ?? `The node ${leader} is taking over.`;
    const remedy = "If this lasts, see that node's cluster.host and cluster.advertise, and the firewall.";
    return [{ level: "problem", code: "leader-unreachable", message, remedy }, ...found];
  }

  /** A spool that has joined before waits for its database. To a new one, that is more likely a mistake. */
  async #join(): Promise<void> {
    const context = this.#context;
    const { disk, root } = this.#spool;
    const known = await readMembership(disk, root);
    if (!known) {
      const spool = await Spool.open(this.#spool, context);
      await claimMode(spool);
      await new Reconciler(spool, isWholeRequest, context).settleTwins();
    }
    await this.#member.join().catch((error) => {
      if (!(error instanceof DatabaseDown)) throw error;
      if (!known) throw new UserError(`Cannot reach the database of cluster.url. ${error.message}.`);
    });
  }

  async #openPorts(): Promise<void> {
    const { root, config, cluster, simulated } = this.#options;
    const [context, token, { pulse }] = [this.#context, this.#token, this.#member];
    const parts = {
      root,
      token,
      simulated,
      daemon: this.status,
      health: this.#health,
      problems: () => this.#problems(),
    };
    const own = await createFollower(config.admin, parts, context);
    this.#reconfigurers.push(({ admin }) => own.reconfigure(admin));
    const openness = () => opennessOf(this.#config.admin, simulated);
    const front = (this.#front = new Front({ ...context, pulse, leaseMs: cluster.lease, token, openness, own }));

    const host = cluster.host ?? config.intake.host;
    const key = () => pulse.state && peerKey(pulse.state.secret);
    const peers = await openKeyedPort(front.peers, { host, port: cluster.port, key }, context.log).catch((error) => {
      throw new UserError(`Cannot listen for the other nodes: ${messageOf(error)}. See cluster.host and cluster.port.`);
    });
    this.#closers.push(() => peers.close());
    this.#address = { host: advertised(cluster, host), port: peers.port };
    const admin = await listenAsAdmin(front.admin, config.admin, context);
    this.#closers.push(() => admin.close());
    this.status.adminUrl = admin.url;
  }

  async #openIntake(): Promise<Close> {
    const { root, config } = this.#options;
    const [context, member] = [this.#context, this.#member];
    const role = () => (member.pulse.outage ? "cut-off" : member.isLeading ? "leader" : "follower");
    const intake = await startIntake(config.intake, { inbox: member.inbox, timeStyle: config.siebel, role }, context);
    const close = () => intake.close();
    this.#closers.push(close);
    this.#reconfigurers.push((next) => intake.reconfigure(next.intake));
    this.status.intakeUrl = intake.url;
    const access = { root, token: this.#token, intakeUrl: intake.url, adminUrl: this.adminUrl };
    const commands = await openCommandPort((this.#front as Front).commands, access, context);
    this.#closers.push(() => commands.close());
    return close;
  }

  /** The node's ports, as a daemon is to see them. */
  #ports(): Ports {
    const front = this.#front as Front;
    let admin: Awaited<ReturnType<typeof createAdmin>>;
    return {
      token: this.#token,
      startAdmin: async (settings, parts, context) => {
        admin = await createAdmin(settings, parts, context);
        return { ...admin, url: this.adminUrl, close: async () => front.lead(undefined) };
      },
      startIntake: async () => ({ url: this.intakeUrl, reconfigure() {}, async close() {} }),
      openCommandPort: async (commands) => (front.lead({ admin: admin.fetch, commands }), { async close() {} }),
    };
  }

  async #lead({ storage, context }: Leadership): Promise<Leading> {
    const { root, simulated, onLeading } = this.#options;
    const [member, database] = [this.#member, this.#database];
    context.notices.addSource(() => this.#problems().filter(({ code }) => code !== "no-leader"));
    context.fence?.signal.addEventListener("abort", () => this.#front?.lead(undefined));
    const control = {
      health: this.#health,
      handOver: (to: string) => member.handOver(to),
      forget: (name: string) => database.forgetNode(name),
      untilCopied: () => member.untilCopied(),
    };
    const cluster = { storage, ports: this.#ports(), control };
    const daemon = (this.#daemon = await startDaemon({ root, config: this.#config, simulated, cluster }, context));
    const stopPlaying = onLeading?.(daemon);
    return {
      spool: daemon.engine.parts.spool,
      inbox: daemon.engine.workflow.inbox,
      stop: () => {
        this.#daemon = undefined;
        stopPlaying?.();
        return daemon.stop();
      },
    };
  }
}

/** The caller holds the spool's lock. Throws UserError. */
export async function startNode(options: NodeOptions, context: Context): Promise<Service> {
  const node = new ClusterNode(options, context);
  try {
    await node.start();
    return node;
  } catch (error) {
    await node.stop().catch(() => {});
    throw error;
  }
}
