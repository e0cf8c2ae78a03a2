import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { Command } from "commander";
import { quoted } from "../base/text.ts";
import { codeOf, messageOf, UserError } from "../base/errors.ts";
import { configText } from "./init-template.ts";
import { spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer } from "./shared/output.ts";
import { siebelUrlOption } from "./start.ts";

type InitOptions = UsualOptions & { config: string; siebelUrl?: string };

/** The spool's folder is left for the daemon to make, so that it belongs to the daemon's user. */
async function init(spool: string, options: InitOptions): Promise<void> {
  const { config, siebelUrl, dryRun } = options;
  const text = configText(siebelUrl);
  if (dryRun) return answer(options, { config: resolve(config), text }, () => text.trimEnd().split("\n"));
  try {
    await writeFile(config, text, { flag: "wx", mode: 0o600 });
  } catch (error) {
    const cause = codeOf(error) === "EEXIST" ? "it is there already" : messageOf(error);
    throw new UserError(`Cannot write ${config}: ${cause}. Name another file with --config.`);
  }
  const tail = `${quoted(spool)} --config ${quoted(config)}`;
  answer(options, { config: resolve(config) }, () => [
    `Wrote ${config}, which only you can read. Fill in ${siebelUrl ? "Siebel's login" : "Siebel's URL and login"} and your agents, and then run:`,
    `  evtspool check ${tail}`,
    `  evtspool start ${tail}`,
  ]);
}

export function addInit(program: Command): void {
  spoolCommand(program, {
    name: "init",
    description: "Write a commented config. It never replaces a file.",
    examples: ["evtspool init spool --config evtspool.yaml"],
    changes: "outside the spool",
  })
    .option("--config <file>", "the file to write", "evtspool.yaml")
    .addOption(siebelUrlOption())
    .action(init);
}
