// handover and forget.
import { BadInput, UserError } from "../base/errors.ts";
import { bestSuccessor, type ClusterHealth, type NodeHealth } from "../cluster/health.ts";
import type { ForgetRequest, HandoverRequest, HandoverResult } from "./api-types.ts";

export type ClusterControl = {
  health(this: void): ClusterHealth;
  handOver(successor: string): void;
  forget(node: string): Promise<void>;
  /** Waits until the other nodes have all that is committed now, and gives those that do not. */
  untilCopied(): Promise<string[]>;
};

function demandCluster(control: ClusterControl | undefined): ClusterControl {
  if (control) return control;
  throw new UserError("No node of a cluster is running on this spool.");
}

function nodeNamed({ nodes }: ClusterHealth, name: string): NodeHealth {
  const node = nodes.find((each) => each.name === name);
  if (node) return node;
  throw new BadInput(`There is no node "${name}". Name one of: ${nodes.map((each) => each.name).join(", ")}.`);
}

/** It only begins the handover. */
export async function handOver(
  given: ClusterControl | undefined,
  { to, dryRun }: HandoverRequest,
  record: (node: string) => Promise<void>,
): Promise<HandoverResult> {
  const control = demandCluster(given);
  const health = control.health();
  if (health.database === "down") throw new UserError("The database does not answer, so no node could take over.");
  const candidates = to === undefined ? health.nodes : [nodeNamed(health, to)];
  if (to === health.node) throw new UserError(`${to} leads already.`);
  const best = bestSuccessor(candidates);
  if (!best)
    throw new UserError(`${to ?? "No other node"} is ${to ? "not " : ""}running with a copy that is up to date.`);
  if (!dryRun) await record(best.name).then(() => control.handOver(best.name));
  return { from: health.node, to: best.name };
}

export async function forgetNode(given: ClusterControl | undefined, { node, dryRun }: ForgetRequest) {
  const control = demandCluster(given);
  if (nodeNamed(control.health(), node).role !== "missing") throw new UserError(`${node} is running. Stop it first.`);
  if (!dryRun) await control.forget(node);
  return { node };
}
