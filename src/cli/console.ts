import { resolve } from "node:path";
import type { Command } from "commander";
import { UserError } from "../base/errors.ts";
import { spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer, remark } from "./shared/output.ts";
import { isLocked } from "./shared/reach.ts";
import { askForLink } from "./shared/remote.ts";

async function printLink(spool: string, options: UsualOptions): Promise<void> {
  const root = resolve(spool);
  if (!isLocked(root)) throw new UserError(`No daemon is running on ${root}, so there is no console to open.`);
  const link = await askForLink(root);
  answer(options, link, () => [link.url]);
  if (!options.json) remark(`It signs you in as an administrator, once, within ${link.lastsMs / 60_000} minutes.`);
}

export function addConsole(program: Command): void {
  spoolCommand(program, {
    name: "console",
    description: "Print a link that signs you in to the console. It works once.",
    examples: ["evtspool console spool"],
  }).action(printLink);
}
