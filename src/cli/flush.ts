import type { Command } from "commander";
import { counted } from "../base/counts.ts";
import { spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer } from "./shared/output.ts";
import { reachToChange } from "./shared/reach.ts";

async function flush(spool: string, options: UsualOptions): Promise<void> {
  // Without a daemon there is nothing to change, and so no lock to take.
  const { operations } = await reachToChange(spool, { dryRun: true });
  const result = await operations.flush({ dryRun: options.dryRun });
  const { events, destinations, running } = result;
  answer(options, result, () => {
    if (events + destinations.length === 0) return ["Nothing waits for a retry."];
    if (!running) return [`No daemon is running. It tries ${counted(events, "event")} again when it starts.`];
    const [retry, test] = options.dryRun ? ["Would retry", "Would test"] : ["Retrying", "Testing"];
    return [
      ...(events > 0 ? [`${retry} ${counted(events, "event")}.`] : []),
      ...destinations.map((name) => `${test} ${name}, which is down.`),
    ];
  });
}

export function addFlush(program: Command): void {
  spoolCommand(program, {
    name: "flush",
    description: "Try the events in .error and .paused now, and test the destinations that are down.",
    examples: ["evtspool flush spool"],
    changes: true,
  }).action(flush);
}
