import type { Command } from "commander";
import { counted } from "../base/counts.ts";
import { withSpool } from "../base/text.ts";
import { testText } from "../operations/words.ts";
import { spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer } from "./shared/output.ts";
import { withProgress } from "./shared/progress.ts";
import { reachToChange } from "./shared/reach.ts";

async function flush(spool: string, options: UsualOptions): Promise<void> {
  // Without a daemon there is nothing to change, and so no lock to take.
  const { operations } = await reachToChange(spool, { ...options, dryRun: true });
  const result = await withProgress("Testing", () => operations.flush({ dryRun: options.dryRun }));
  const { events, destinations, tests, running } = result;
  answer(options, result, () => {
    if (events + destinations.length === 0) return ["Nothing waits for a retry."];
    if (!running) return [`No daemon is running. It tries ${counted(events, "event")} again when it starts.`];
    return [
      ...(events > 0 ? [`${options.dryRun ? "Would retry" : "Retrying"} ${counted(events, "event")}.`] : []),
      ...(options.dryRun ? destinations.map((name) => `Would test ${name}, which is down.`) : []),
      ...tests.map((test) => withSpool(testText(test), spool)),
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
