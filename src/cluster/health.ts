// How the cluster stands, as one node sees it.
import { counted } from "../base/counts.ts";
import type { Problem } from "../base/notices.ts";
import type { ClusterState } from "./database.ts";
import type { Pulse } from "./pulse.ts";

export type NodeHealth = {
  name: string;
  role: "leader" | "follower" | "missing";
  version: string;
  silentMs: number;
  /** Undefined while it has no whole copy. */
  behindMs?: number;
  /** The parts of its config that are not the leader's. */
  differs: string[];
  fault?: string;
};

/** Without the database, `nodes` are as they were last seen. */
export type ClusterHealth = {
  node: string;
  leader?: string;
  database: "up" | "down";
  cause?: string;
  inbox: number;
  nodes: NodeHealth[];
};

/** A restart takes less than this many leases. */
export const MISSING_AFTER_LEASES = 2;
const FAR_BEHIND = 30_000;
/** A successor that is further behind would keep the cluster waiting. */
const CLOSE_BEHIND = 5000;

function nodesOf({ nodes, leader, commit }: ClusterState, leaseMs: number): NodeHealth[] {
  const leading = nodes.find(({ name }) => name === leader?.name);
  return nodes.map((node) => {
    const { name, version, silentMs, copied, copyAgeMs = 0, config, fault } = node;
    const role = node === leading ? "leader" : silentMs >= leaseMs ? "missing" : "follower";
    const behindMs =
      role === "leader" || copied === commit ? 0 : copied === undefined ? undefined : copyAgeMs + silentMs;
    // Another version may have other defaults.
    const comparable = leading?.version === version && role === "follower";
    const differs = comparable ? Object.keys(config).filter((part) => config[part] !== leading.config[part]) : [];
    return { name, role, version, silentMs, behindMs, differs, fault };
  });
}

export function healthOf({ state, outage }: Pulse, node: string, leaseMs: number): ClusterHealth {
  const nodes = state ? nodesOf(state, leaseMs) : [];
  const database = outage ? "down" : "up";
  return {
    node,
    leader: outage ? undefined : state?.leader?.name,
    database,
    cause: outage?.cause,
    inbox: state?.inbox ?? 0,
    nodes,
  };
}

/** The one that was heard last, since a node that has only just stopped still looks like a follower. */
export function bestSuccessor(nodes: NodeHealth[]): NodeHealth | undefined {
  return nodes
    .filter(({ role, fault, behindMs = Infinity }) => role === "follower" && !fault && behindMs <= CLOSE_BEHIND)
    .sort((a, b) => a.differs.length - b.differs.length || a.silentMs - b.silentMs)[0];
}

export const databaseTrouble = (node: string, cause = "") => ({
  code: "database-down",
  message: `The database does not answer the node ${node}, which therefore takes no tasks and routes none: ${cause}.`,
  remedy: "Mend the database or the way to it. Nothing that was acknowledged is lost, and work goes on by itself.",
});

export const missingTrouble = (name: string) => ({
  code: "node-missing",
  message: `The node ${name} is missing, so one node fewer can take over.`,
  remedy: "Start it again. If it is gone for good, run: evtspool cluster forget <spool> NAME",
});

function problemsOfNode({ name, role, silentMs, behindMs, differs, fault }: NodeHealth, leaseMs: number) {
  const about = name;
  if (role === "missing") {
    const level = silentMs >= MISSING_AFTER_LEASES * leaseMs ? "problem" : "notice";
    return [{ level, about, ...missingTrouble(name) } satisfies Problem];
  }
  const problems: Problem[] = [];
  if (differs.length > 0) {
    const message = `The config of the node ${name} differs from the leader's in ${differs.join(" and ")}.`;
    const remedy = "It would route otherwise if it took over. Give every node the same, and reload or restart it.";
    problems.push({ level: "problem", code: "config-differs", about, message, remedy });
  }
  if (fault ?? (behindMs ?? Infinity) > FAR_BEHIND) {
    const message = `The node ${name} cannot take over${fault ? `: ${fault}` : " until its copy has caught up"}.`;
    const remedy = fault ? "Mend its disk. It then catches up by itself." : "If this lasts, read its log.";
    problems.push({ level: fault ? "problem" : "notice", code: "copy-behind", about, message, remedy });
  }
  return problems;
}

export function problemsOf(health: ClusterHealth, { outage }: Pulse, leaseMs: number): Problem[] {
  if (outage) return [{ level: "problem", since: outage.since, ...databaseTrouble(health.node, outage.cause) }];
  const message = `No node leads, so nothing is routed. New tasks are taken; the inbox has ${counted(health.inbox, "request")}.`;
  const remedy = "A node takes over within seconds. If this lasts, read the nodes' logs.";
  const noLeader: Problem[] = health.leader ? [] : [{ level: "problem", code: "no-leader", message, remedy }];
  return [...noLeader, ...health.nodes.flatMap((node) => problemsOfNode(node, leaseMs))];
}
