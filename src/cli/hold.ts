import type { Command } from "commander";
import { addMove } from "./shared/bulk-action.ts";

export function addHold(program: Command): void {
  addMove(program, "hold", "Put events on hold, and withdraw them from the router, until they are released.", [
    "evtspool hold spool 1-58DME",
    'evtspool hold spool --subject "Out of office"',
  ]);
}
