import type { Command } from "commander";
import { sleep, systemClock } from "../base/clock.ts";
import { UserError } from "../base/errors.ts";
import type { Operations } from "../operations/operations.ts";
import { spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer } from "./shared/output.ts";
import { withProgress } from "./shared/progress.ts";
import { reachToChange } from "./shared/reach.ts";

/** The leader drains first. */
const PATIENCE = 120_000;
const LOOK_EVERY = 100;

/** Gives the name of the node that leads. */
async function untilOtherLeads(operations: Operations, former: string): Promise<string> {
  for (
    const end = systemClock.elapsed() + PATIENCE;
    systemClock.elapsed() < end;
    await sleep(systemClock, LOOK_EVERY)
  ) {
    // The leader's own status, since the lease passes before its new holder is at work.
    const { leader, node } = (await operations.status().catch(() => undefined))?.cluster ?? {};
    if (leader && leader === node && leader !== former) return leader;
  }
  throw new UserError(`No other node has taken over from ${former}. Read the nodes' logs.`);
}

async function handOver(spool: string, options: UsualOptions & { to?: string }): Promise<void> {
  const { operations } = await reachToChange(spool, { ...options, dryRun: true });
  const planned = await operations.handOver({ to: options.to, dryRun: options.dryRun });
  const { from } = planned;
  const to = options.dryRun ? planned.to : await withProgress("Handing over", () => untilOtherLeads(operations, from));
  answer(options, { from, to }, () => [`${to} ${options.dryRun ? "would take" : "has taken"} over from ${from}.`]);
}

async function forget(spool: string, node: string, options: UsualOptions): Promise<void> {
  const { operations } = await reachToChange(spool, { ...options, dryRun: true });
  const result = await operations.forgetNode({ node, dryRun: options.dryRun });
  answer(options, result, () => [`${node} ${options.dryRun ? "would be" : "is"} forgotten.`]);
}

export function addCluster(program: Command): void {
  const cluster = program
    .command("cluster")
    .description("Look after a cluster, through any of its nodes. evtspool status shows them.")
    .addHelpText("after", "\nExample:\n  evtspool cluster handover spool");
  spoolCommand(cluster, {
    name: "handover",
    description: "Have the leader finish what it is running and pass the lead on, and wait for that.",
    examples: ["evtspool cluster handover spool", "evtspool cluster handover spool --to node-2"],
    changes: true,
  })
    .option("--to <node>", "the node that is to lead (default: any whose copy is up to date)")
    .action(handOver);
  spoolCommand(cluster, {
    name: "forget",
    description: "Stop missing a node that is gone for good.",
    examples: ["evtspool cluster forget spool node-3"],
    changes: true,
  })
    .argument("<node>", "its name, as evtspool status shows it")
    .action(forget);
}
