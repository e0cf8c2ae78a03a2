import type { Command } from "commander";
import { addPausing, targetText } from "./shared/pausing.ts";

export function addPause(program: Command): void {
  const description = "Pause every group, one group or one destination, across restarts. New tasks are still accepted.";
  const examples = ["evtspool pause spool --destination siebel", "evtspool pause spool --group support"];
  addPausing(program, { name: "pause", description, examples }, ({ changed }, options) => {
    if (!changed) return [`${targetText(options)} is already paused.`];
    if (options.dryRun) return [`${targetText(options)} would be paused.`];
    return [`${targetText(options)} is paused until it is resumed. Steps that are running finish first.`];
  });
}
