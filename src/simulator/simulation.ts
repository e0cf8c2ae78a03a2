import { randomInt } from "node:crypto";
import { sleep } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Config } from "../settings.ts";
import type { Daemon } from "../daemon.ts";
import { desksOf } from "../routers/create.ts";
import { siebelSettings } from "../siebel/settings.ts";
import { refOf, type Entry } from "../spool/catalog.ts";
import { DEFAULT_GROUP } from "../spool/layout.ts";
import { decodeKey } from "../spool/names.ts";
import { isQueued, isRunning } from "../spool/states.ts";
import { groupSettings } from "../task/group-settings.ts";
import type { Parts } from "../workflow/parts.ts";
import { SIMULATED_AGENTS, simulateAgents } from "./agents.ts";
import { startCcpSimulator } from "./ccp.ts";
import { addSampleDays } from "./sample-days.ts";
import { startSiebelSimulator } from "./siebel.ts";

const SAMPLE_MAIL = [
  ["support@example.com", "Where is my order?"],
  ["billing@example.com", "Invoice 2041 was charged twice"],
  ["support@example.com", "I cannot sign in"],
  ["sales@example.com", "A quote for 20 more seats"],
  ["support@example.com", "Re: the parcel arrived damaged"],
] as const;
const BETWEEN_SAMPLES = 700;

type Simulation = {
  /** The config with every real destination replaced by a simulated one. */
  adapt(config: Config): Config;
  /** Plays the agents, sends the sample tasks, and logs each file's moves. Call the result before the daemon stops. */
  play(this: void, daemon: Daemon): () => void;
  close(): Promise<void>;
};

/** A file's whole name at first, and then its renames, gathered into one line each time it comes to rest. */
function logMoves({ spool, log }: Parts): void {
  const trails = new WeakMap<Entry, string[]>();
  spool.onChange((entry) => {
    const { file, key: task } = refOf(entry);
    const gone = !spool.catalog.has(entry);
    const here = gone ? "deleted" : `.${entry.state}`;
    const trail = trails.get(entry);
    trail?.push(here);
    if (trail && !gone && (isQueued(entry.state) || isRunning(entry.state))) return;
    log.info(trail ? `  ${trail.join(" -> ")}` : `Its file ${gone ? "was" : "is"} ${file}`, { task });
    trails.set(entry, [here]);
  });
}

/** A Siebel and agents to try evtspool with. */
export async function startSimulation({ router: { type } }: Config): Promise<Simulation> {
  const siebel = await startSiebelSimulator();
  const ccp = type === "cisco" ? await startCcpSimulator({ agents: "automatic" }) : undefined;

  function adaptRouter(router: Config["router"]): Config["router"] {
    if (router.type === "builtin" && router.agents.length === 0) {
      return { ...router, agents: SIMULATED_AGENTS };
    }
    if (router.type !== "cisco" || !ccp) return router;
    const { feedUrl, username, password } = ccp;
    return { ...router, feedUrl, username, password, proxy: undefined, searchDelay: 2 * ccp.indexDelay };
  }

  async function sendSamples({ engine: { parts, workflow } }: Daemon, playing: AbortController): Promise<void> {
    const series = randomInt(36 ** 3, 36 ** 4);
    for (const [index, [Destination, Subject]] of SAMPLE_MAIL.entries()) {
      await sleep(parts.clock, BETWEEN_SAMPLES, playing.signal);
      if (playing.signal.aborted) return;
      const MediaURL = `1-${series.toString(36).toUpperCase()}${index + 1}`;
      const Sender = `customer-${index + 1}@example.org`;
      const task = { MediaURL, ChannelType: "Email - Inbound", Sender, Destination, Subject };
      await workflow.inbox.accept(task, { source: "simulator" });
    }
  }

  return {
    adapt: (config) => ({
      ...config,
      siebel: siebelSettings.parse({
        url: siebel.url,
        timeZone: config.siebel.timeZone,
        dayFirst: config.siebel.dayFirst,
      }),
      router: adaptRouter(config.router),
      groups:
        config.groups.length > 0
          ? config.groups
          : [{ ...groupSettings.parse({ name: DEFAULT_GROUP, answerWithin: "4h" }), alertTo: [] }],
      // Nobody should get made-up figures by mail.
      reports: { ...config.reports, to: [] },
      kafka: undefined,
      // Or it would join the real cluster of that config, and "route" its mail.
      cluster: config.cluster && { ...config.cluster, schema: `${config.cluster.schema}_simulated` },
    }),
    play(daemon) {
      const { parts, workflow } = daemon.engine;
      const playing = new AbortController();
      // This Siebel is new, and would seem to have deleted the tasks of an earlier run.
      for (const task of Array.from(parts.spool.catalog.all(), decodeKey))
        if (!siebel.statusOf(task)) siebel.setStatus(task, "01");
      logMoves(parts);
      const desks = desksOf(workflow.router);
      if (desks) {
        const agents = simulateAgents(desks, parts);
        playing.signal.addEventListener("abort", () => agents.close());
      }
      const team = (desks?.agents() ?? SIMULATED_AGENTS).map(({ id }) => id);
      addSampleDays(daemon.statistics, team, parts.clock.now()).catch((error) =>
        parts.log.warn(`Cannot write the sample statistics: ${messageOf(error)}`),
      );
      sendSamples(daemon, playing).catch((error) => parts.log.warn(`A sample task was refused: ${messageOf(error)}`));
      return () => playing.abort();
    },
    close: async () => void (await Promise.all([siebel.close(), ccp?.close()])),
  };
}
