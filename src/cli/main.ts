import { createRequire } from "node:module";
import { Command } from "commander";
import { DiskFault, UserError } from "../base/errors.ts";
import { addStart } from "./start.ts";

const { description, version } = createRequire(import.meta.url)("../../package.json") as Record<string, string>;

const program = new Command("evtspool").description(description ?? "").version(version ?? "");
addStart(program);

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof UserError || error instanceof DiskFault ? error.message : error);
  process.exitCode = 1;
}
// A user's module may have left a timer or a socket open.
process.stdout.write("", () => process.exit());
