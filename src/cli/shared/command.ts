// What every command has: its usual options, its input and its exit code.
import { createReadStream } from "node:fs";
import { InvalidArgumentError, Option, type Command } from "commander";
import { messageOf, UserError } from "../../base/errors.ts";

export type UsualOptions = { json?: true; dryRun?: true; reason?: string };

type CommandHelp = { name: string; description: string; examples: string[]; changes?: true | "outside the spool" };

/** A command with what they all have: the spool first, --json, examples and, if it changes anything, --dry-run and --reason. */
export function spoolCommand(program: Command, { name, description, examples, changes }: CommandHelp): Command {
  const command = program
    .command(name)
    .description(description)
    .argument("<spool>", "the spool's folder")
    .option("--json", "print the result as JSON")
    .addHelpText("after", `\nExample${examples.length > 1 ? "s" : ""}:\n  ${examples.join("\n  ")}`);
  if (changes) command.option("--dry-run", "say what would happen, and change nothing");
  return changes === true ? command.option("--reason <text>", "why, for the audit log") : command;
}

/** A pipe gets them all, since a list that is cut short would pass for the whole. */
const MOST_ON_A_TERMINAL = 100;

export const limitOption = (): Option =>
  new Option("--limit <n>", `a number, or all (default: ${MOST_ON_A_TERMINAL} on a terminal, otherwise all)`).argParser(
    (text) => {
      if (text === "all") return Infinity;
      if (/^[1-9]\d*$/.test(text)) return Number(text);
      throw new InvalidArgumentError("Write a number above 0, or all.");
    },
  );

export const mostToShow = ({ limit, json }: UsualOptions & { limit?: number | undefined }): number =>
  limit ?? (process.stdout.isTTY && !json ? MOST_ON_A_TERMINAL : Infinity);

/** A file, or standard input for "-". Throws UserError, past `largest` bytes too. */
export async function readInput(file: string, largest: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      chunks.push(chunk as Buffer);
      if ((size += (chunk as Buffer).length) > largest) throw new Error(`it is larger than ${largest / 2 ** 20} MiB`);
    }
  } catch (error) {
    throw new UserError(`Cannot read ${file === "-" ? "standard input" : file}: ${messageOf(error)}`);
  }
  return Buffer.concat(chunks);
}

export const EXIT = {
  /** The command could not be carried out. */
  failed: 1,
  usage: 2,
  /** It was carried out, and the answer is bad news: trouble, no match, a refusal. */
  attention: 3,
} as const;

export function needsAttention(when: boolean): void {
  if (when) process.exitCode = EXIT.attention;
}
