import type { Command } from "commander";
import { pauseText, resumeCommand, withSpool } from "../operations/words.ts";
import { addPausing, targetText } from "./shared/pausing.ts";

export function addResume(program: Command): void {
  const description = "End one pause, or all. Resuming siebel also allows logins again after a refused password.";
  const examples = ["evtspool resume spool", "evtspool resume spool --destination siebel"];
  addPausing(program, { name: "resume", description, examples }, ({ changed, pauses }, options, spool) => {
    const { group, destination, dryRun } = options;
    const is = dryRun ? "would be" : "is";
    const [ended, none] =
      (group ?? destination) === undefined
        ? [`Every pause ${is} ended.`, "Nothing was paused."]
        : [`${targetText(options)} ${is} resumed.`, `${targetText(options)} was not paused.`];
    return [
      changed ? ended : none,
      ...(destination === "siebel"
        ? [`The count of failed logins ${is} cleared, so that Siebel is called again.`]
        : []),
      ...pauses.map((pause) => `${pauseText(pause)} To end that, run: ${withSpool(resumeCommand(pause), spool)}`),
    ];
  });
}
