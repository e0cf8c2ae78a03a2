import type { Command } from "commander";
import { addMove } from "./shared/bulk-action.ts";

export function addRequeue(program: Command): void {
  addMove(program, "requeue", "Run events in .crash, .failed, .error or .paused again, with their strikes cleared.", [
    "evtspool requeue spool 1-58DME",
    "evtspool requeue spool --state crash --dry-run",
  ]);
}
