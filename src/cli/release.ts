import type { Command } from "commander";
import { addMove } from "./shared/bulk-action.ts";

export function addRelease(program: Command): void {
  addMove(program, "release", "Let events that are on hold go on.", [
    "evtspool release spool 1-58DME",
    "evtspool release spool --all",
  ]);
}
