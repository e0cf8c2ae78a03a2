// What a node can say by itself while it does not lead.
import { Hono } from "hono";
import { commandsOf } from "../api/command-port.ts";
import { createAdmin } from "../api/server.ts";
import type { AdminSettings } from "../api/settings.ts";
import type { Context } from "../base/context.ts";
import { Notices, type Problem } from "../base/notices.ts";
import type { ClusterHealth } from "../cluster/health.ts";
import type { FetchHandler } from "../http/listener.ts";
import type { AdminEnv } from "../http/visitor.ts";
import { serveMetrics } from "../monitoring/metrics.ts";
import { readinessRoutes } from "../monitoring/readiness.ts";
import type { DaemonStatus, SpoolStatus } from "../operations/api-types.ts";
import { readStatus } from "../operations/status.ts";
import { openView } from "../operations/view.ts";
import { Directory } from "../people/directory.ts";
import { realDisk } from "../spool/real-disk.ts";
import { readStored } from "../spool/store.ts";

type FollowerParts = {
  root: string;
  token: string;
  simulated: boolean;
  daemon: DaemonStatus;
  health(this: void): ClusterHealth;
  problems(): Problem[];
};

/** Nobody signs in here, and nothing changes: the pages' requests go to the leader. */
const NO_STORE = { read: async () => undefined, write: async () => {} };
const NO_AUDIT = { record: async () => {} };

/** Of a node with no leader to ask. Its folders are empty. */
async function ownStatus(parts: FollowerParts, { clock }: Context): Promise<SpoolStatus> {
  const status = await readStatus(await openView(parts.root, parts.daemon, clock));
  const timed = (since?: number) => (since === undefined ? undefined : new Date(since).toISOString());
  const trouble = [...parts.problems().map((each) => ({ ...each, since: timed(each.since) })), ...status.trouble];
  return { ...status, healthy: false, trouble, cluster: parts.health() };
}

export async function createFollower(settings: AdminSettings, parts: FollowerParts, given: Context) {
  const context = { ...given, notices: new Notices() };
  const { root, health, token, simulated } = parts;
  async function problems(): Promise<string[]> {
    const { database, leader, nodes, node } = health();
    if (database === "down") return ["the database is down"];
    const hasFault = nodes.some(({ name, fault }) => name === node && fault);
    return [...(leader ? [] : ["no node leads"]), ...(hasFault ? ["this node cannot keep its copy"] : [])];
  }
  const api = new Hono<AdminEnv>().get("/api/status", async (c) => c.json(await ownStatus(parts, context)));
  const metrics = serveMetrics({ root: parts.root, cluster: health, problems }, context);
  const routes = [api, readinessRoutes(problems), metrics.routes];
  const directory = new Directory({ ...NO_STORE, read: (name) => readStored(realDisk, root, name) });
  const access = { store: NO_STORE, audit: NO_AUDIT, directory, token, simulated };
  const { fetch, reconfigure } = await createAdmin(settings, { ...access, routes }, context);
  // Prometheus brings its token to every node, and this one's copy of the directory follows the leader's.
  const admin: FetchHandler = async (request, bindings) => (await directory.load(), fetch(request, bindings));
  return { admin, commands: commandsOf(api), reconfigure };
}
