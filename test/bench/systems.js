// Starts each of the compared systems, fresh, with its server. `cleanUp` ends them.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fs from "fs-extra";
import { afterTest, scratchFolder } from "../support/cleanup.js";
import { projectRoot, spoolFiles } from "../support/daemon.js";
import { freePort, isOpen } from "../support/ports.js";
import { startPostgres } from "../support/postgres.js";
import { until } from "../support/until.js";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Its output goes to a file, as a service's does. */
function run(command, args, { signal = "SIGKILL", ...options } = {}) {
  const logFile = join(scratchFolder(), "log");
  const log = fs.openSync(logFile, "w");
  // Extra authorities are no default, and make Node read all its certificates at the start.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  const child = spawn(command, args, { stdio: ["ignore", log, log], env, ...options });
  fs.closeSync(log);
  const exited = once(child, "exit");
  afterTest(() => (child.kill(signal), exited));
  const output = () => fs.readFileSync(logFile, "utf8");
  const whenTrue = (check) =>
    Promise.race([until(check, output, 600_000), exited.then(() => Promise.reject(new Error(output())))]);
  return { pid: child.pid, output, whenTrue };
}

/** Every setting has its default, but for the ports, the router and `config`. */
export async function startEvtspool(siebel, { spool = join(scratchFolder(), "spool"), router, config } = {}) {
  const configFile = join(scratchFolder(), "evtspool.yaml");
  const port = await freePort();
  fs.writeJsonSync(configFile, {
    intake: { port },
    admin: { port: 0 },
    siebel: { url: siebel.url },
    router: { type: "module", module: here("router.js"), options: router ?? {} },
    ...config,
  });
  // Such as --cpu-prof, which writes only at an orderly exit.
  const flags = process.env.BENCH_NODE_FLAGS?.split(" ") ?? [];
  const signal = flags.length > 0 ? "SIGTERM" : "SIGKILL";
  const daemon = run(
    process.execPath,
    [...flags, join(projectRoot, "bin/evtspool.js"), "start", spool, "--config", configFile],
    { signal },
  );
  await daemon.whenTrue(() => isOpen(port));
  return {
    url: `http://127.0.0.1:${port}`,
    spool,
    pid: daemon.pid,
    output: daemon.output,
    isEmpty: () => spoolFiles(spool).length === 0,
  };
}

async function startRedis() {
  const port = await freePort();
  const settings = {
    port,
    bind: "127.0.0.1",
    dir: scratchFolder(),
    appendonly: "yes",
    appendfsync: "always",
    save: "",
  };
  const redis = run(
    "redis-server",
    Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
  );
  await redis.whenTrue(() => isOpen(port));
  return port;
}

async function startPeersPostgres() {
  return (await startPostgres({ shared_buffers: "512MB" })).url;
}

/** `count` nodes, of which the first leads and takes the load. */
export async function startCluster(siebel, { count = 3, spool, ...options } = {}) {
  const database = await startPostgres({ shared_buffers: "512MB" });
  const config = { ...options.config, cluster: { url: database.url } };
  const nodes = [await startEvtspool(siebel, { ...options, spool, config })];
  await until(async () => (await fetch(`${nodes[0].url}/leader`)).ok, nodes[0].output, 600_000);
  while (nodes.length < count) nodes.push(await startEvtspool(siebel, { ...options, config }));
  return { ...nodes[0], nodes, database };
}

function peer(module, startServer) {
  return async (siebel, { idle } = {}) => {
    if (!fs.existsSync(here("peers/node_modules"))) {
      execFileSync("npm", ["install", "--no-package-lock", "--ignore-scripts"], {
        cwd: here("peers"),
        stdio: "ignore",
      });
    }
    const address = String((await startServer?.()) ?? "");
    const daemon = run(process.execPath, [here("peers/daemon.js"), module, address, siebel.url, idle ? "idle" : ""]);
    const url = await daemon.whenTrue(() => /"intake":"([^"]+)"/.exec(daemon.output())?.[1]);
    // A peer's clock stops at its last 02, before it has deleted the jobs.
    return { url, pid: daemon.pid, isEmpty: () => true };
  };
}

export const systems = {
  evtspool: startEvtspool,
  "a cluster of three": startCluster,
  BullMQ: peer("bullmq", startRedis),
  "BullMQ, storing the outcome": peer("bullmq-outcome", startRedis),
  "graphile-worker": peer("graphile", startPeersPostgres),
  "bare files": peer("bare-files", scratchFolder),
  ceiling: peer("nothing"),
};
