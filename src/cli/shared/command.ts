import type { Command } from "commander";

export type Usual = { json?: true; dryRun?: true };

type About = { name: string; description: string; examples: string[]; changes?: true };

/** A command with what they all have: the spool first, --json, examples and, if it changes anything, --dry-run. */
export function spoolCommand(program: Command, { name, description, examples, changes }: About): Command {
  const command = program
    .command(name)
    .description(description)
    .argument("<spool>", "the spool's folder")
    .option("--json", "print the result as JSON")
    .addHelpText("after", `\nExample${examples.length > 1 ? "s" : ""}:\n  ${examples.join("\n  ")}`);
  return changes ? command.option("--dry-run", "say what would happen, and change nothing") : command;
}
