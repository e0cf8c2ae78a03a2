import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fs from "fs-extra";
import { parse, stringify } from "yaml";
import { evtspool, spawnEvtspool, spoolFiles, whenRunning } from "./daemon.js";
import { createLedgerSite } from "./ledger-site.js";
import { startPostgres } from "./postgres.js";
import { sampleTask } from "./tasks.js";
import { until } from "./until.js";

function lastWords({ name, daemon }) {
  const lines = daemon?.log.filter(({ task }) => task === undefined).slice(-8) ?? [];
  return [name, ...lines.map(({ time, message }) => `  ${time} ${message}`), daemon?.stderr].join("\n");
}

/** A node that has not been started. `changes` are merged into the site's config, section by section. */
function createNode(site, name, cluster, changes = {}) {
  const [spool, configFile] = [join(site.folder, name), join(site.folder, `${name}.yaml`)];
  const node = {
    name,
    spool,
    configFile,
    configure({ cluster: own, ...rest }) {
      const shared = parse(fs.readFileSync(site.configFile, "utf8"));
      const sections = Object.entries(rest).map(([key, value]) => [
        key,
        Array.isArray(value) ? value : { ...shared[key], ...value },
      ]);
      fs.writeFileSync(
        configFile,
        stringify({ ...shared, ...Object.fromEntries(sections), cluster: { ...cluster, name, ...own } }),
      );
    },
    spawn: (...args) => spawnEvtspool(["start", spool, "--config", configFile, ...args]),
    start: async () => ((node.daemon = await whenRunning(node.spawn())), node),
    isRunning: () => node.daemon?.ended === false,
    role: () =>
      fetch(`${node.daemon.intakeUrl}/leader`, { signal: AbortSignal.timeout(1000) })
        .then((reply) => reply.json())
        .then(
          ({ role }) => role,
          () => "gone",
        ),
    files: () => spoolFiles(spool),
    /** The process is killed and its folder deleted. */
    lose: () => node.daemon.kill().then(() => fs.remove(spool)),
    /** Runs a command on it, and gives the JSON. */
    async json(command, ...args) {
      const { stdout, stderr } = await evtspool([...command.split(" "), spool, ...args, "--json"]);
      if (!stdout) throw new Error(stderr);
      return JSON.parse(stdout);
    },
  };
  node.configure(changes);
  return node;
}

/**
 * A ledger site with a PostgreSQL and no node yet. Its Siebel refuses the snapshot, so that only the replica can bring
 * a task back.
 */
export async function createCluster({ cluster: given, database, ...options } = {}) {
  const site = await createLedgerSite(options);
  site.database = database ?? (await startPostgres());
  site.siebel.faults.QueryTaskByStatus = "SBL-EAI-04313: the snapshot is refused";
  const cluster = { url: site.database.url, ...given };
  const nodes = [];
  return Object.assign(site, {
    nodes,
    addNode: (changes) => nodes[nodes.push(createNode(site, `node-${nodes.length + 1}`, cluster, changes)) - 1],
    /** The first of them leads. */
    async startNodes(count, changesOf = () => ({})) {
      const [first, ...others] = Array.from({ length: count }, (_, index) => site.addNode(changesOf(index)));
      await first.start();
      await site.leader();
      await Promise.all(others.map((node) => node.start()));
      await site.untilCaughtUp();
      return nodes;
    },
    leader: (among = nodes) =>
      until(
        async () => {
          const running = among.filter((node) => node.isRunning());
          return running[(await Promise.all(running.map((node) => node.role()))).indexOf("leader")];
        },
        () => `a leader:\n${nodes.map(lastWords).join("\n")}`,
      ),
    status: async () => (await site.leader()).daemon.api("GET", "/api/status"),
    /** Every running node has a copy that is less than a second behind. */
    untilCaughtUp: () =>
      until(async () => {
        const { cluster: now } = await (await site.leader()).json("status");
        const ready = now.nodes.filter(
          ({ role, behindMs, silentMs }) => role !== "missing" && behindMs < 1000 && silentMs < 1000,
        );
        return nodes.every((node) => !node.isRunning() || ready.some(({ name }) => name === node.name));
      }, "the copies to catch up"),
    untilDrained: () =>
      until(async () => {
        const { total, cluster: now } = await site.status().catch(() => ({}));
        return total === 0 && now.inbox === 0 && (await site.database.query("select from evtspool.inbox")).length === 0;
      }, "the cluster to drain"),
  });
}

/** Posts tasks to each of the nodes, about 50 a second, until `stop`. A refused one is not sent again. */
export function startLoad(nodes, prefix = "1-L") {
  const load = { acknowledged: [], refused: [] };
  let [count, isOn] = [0, true];
  async function send(node) {
    for (; isOn; await setTimeout(20)) {
      const id = `${prefix}${count++}`;
      await node.daemon.post(sampleTask(id)).then(
        () => load.acknowledged.push(id),
        (error) => load.refused.push({ id, node: node.name, cause: error.message }),
      );
    }
  }
  const sending = Promise.all(nodes.map(send));
  return Object.assign(load, {
    /** Until that many more are acknowledged. */
    more: (more, from = load.acknowledged.length) => until(() => load.acknowledged.length >= from + more, "acks"),
    stop: () => ((isOn = false), sending),
  });
}

/** The acknowledged tasks that the router never got or that are not at 02, and any that it got twice. */
export function faultsOf(site, acknowledged) {
  const counts = new Map();
  for (const id of site.submitted()) counts.set(id, (counts.get(id) ?? 0) + 1);
  return {
    lost: acknowledged.filter((id) => !counts.has(id) || site.siebel.statusOf(id) !== "02"),
    doubled: [...counts].filter(([, count]) => count > 1).map(([id]) => id),
  };
}
