// pause and resume.
import { Option, type Command } from "commander";
import { withSpool } from "../base/text.ts";
import type { PauseResult, PauseTarget } from "../operations/api-types.ts";
import { aimOf, resumeCommand } from "../operations/pauses.ts";
import { aimText, capitalised, pauseText, testText } from "../operations/words.ts";
import { spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer } from "./shared/output.ts";
import { withProgress } from "./shared/progress.ts";
import { reachToChange } from "./shared/reach.ts";

type PauseOptions = UsualOptions & PauseTarget & { config?: string };

const targetText = (target: PauseTarget) => capitalised(aimText(aimOf(target)));

function pauseLines({ changed }: PauseResult, options: PauseOptions): string[] {
  if (!changed) return [`${targetText(options)} is already paused.`];
  if (options.dryRun) return [`${targetText(options)} would be paused.`];
  return [`${targetText(options)} is paused until it is resumed. Steps that are running finish first.`];
}

function resumeLines({ changed, pauses, tests = [] }: PauseResult, options: PauseOptions, spool: string): string[] {
  const { group, destination, everyGroup, dryRun } = options;
  const is = dryRun ? "would be" : "is";
  const [ended, none] =
    (group ?? destination ?? everyGroup) === undefined
      ? [`Every pause ${is} ended.`, "Nothing was paused."]
      : [`${targetText(options)} ${is} resumed.`, `${targetText(options)} was not paused.`];
  return [
    changed ? ended : none,
    ...(destination === "siebel" ? [`The count of failed logins ${is} cleared, so that Siebel is called again.`] : []),
    ...tests.map((test) => withSpool(testText(test), spool)),
    ...pauses.map((pause) => `${pauseText(pause)} To end that, run: ${withSpool(resumeCommand(pause), spool)}`),
  ];
}

const HELP = {
  pause: {
    description: "Pause every group, one group or one destination, across restarts. New tasks are still accepted.",
    examples: ["evtspool pause spool --destination siebel", "evtspool pause spool --group support"],
  },
  resume: {
    description: "End one pause, or all. Resuming siebel also allows logins again after a refused password.",
    examples: ["evtspool resume spool", "evtspool resume spool --destination siebel"],
  },
};

export function addPausing(program: Command, name: "pause" | "resume"): void {
  spoolCommand(program, { name, ...HELP[name], changes: true })
    .addOption(new Option("--group <name>", "this group alone").conflicts("destination"))
    .option("--destination <name>", "siebel, router, kafka, or a step as the config names it")
    .addOption(
      new Option("--every-group", "the pause of every group, and no other").conflicts(["group", "destination"]),
    )
    .option("--config <file>", "while no daemon runs: the config that names the step, or a new group")
    .action(async (spool: string, options: PauseOptions) => {
      const { group, destination, everyGroup, dryRun } = options;
      const { operations } = await reachToChange(spool, options);
      const result = await withProgress("Working", () => operations[name]({ group, destination, everyGroup, dryRun }));
      answer(options, result, () =>
        name === "pause" ? pauseLines(result, options) : resumeLines(result, options, spool),
      );
    });
}
