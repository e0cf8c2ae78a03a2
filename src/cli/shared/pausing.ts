// What pause and resume share.
import { Option, type Command } from "commander";
import type { PauseResult, PauseTarget } from "../../operations/api-types.ts";
import { spoolCommand, type Usual } from "./command.ts";
import { answer } from "./output.ts";
import { reachToChange } from "./reach.ts";

type PauseOptions = Usual & PauseTarget & { config?: string };

type About = { name: "pause" | "resume"; description: string; examples: string[] };
type Tell = (result: PauseResult, options: PauseOptions, spool: string) => string[];

export function targetText({ group, destination }: PauseTarget): string {
  if (group !== undefined) return `The group ${group}`;
  return destination === undefined ? "Every group" : `The destination ${destination}`;
}

export function addPausing(program: Command, about: About, tell: Tell): void {
  spoolCommand(program, { ...about, changes: true })
    .addOption(new Option("--group <name>", "this group alone").conflicts("destination"))
    .option("--destination <name>", "siebel, router, kafka, or a step as the config names it")
    .option("--config <file>", "while no daemon runs: the config that names the step, or a new group")
    .action(async (spool: string, options: PauseOptions) => {
      const { group, destination, dryRun } = options;
      const { operations } = await reachToChange(spool, options);
      const result = await operations[about.name]({ group, destination, dryRun });
      answer(options, result, () => tell(result, options, spool));
    });
}
