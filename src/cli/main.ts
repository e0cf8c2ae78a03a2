import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { DiskFault, UserError } from "../base/errors.ts";
import { EXIT } from "./shared/exit.ts";

const { description, version } = createRequire(import.meta.url)("../../package.json") as Record<string, string>;

type Add = (program: Command) => void;

/** Only the command that is named gets loaded. */
const COMMANDS: Record<string, [summary: string, load: () => Promise<Add>]> = {
  start: ["run the daemon on a spool", async () => (await import("./start.ts")).addStart],
  status: ["what is in the spool, and what is stuck", async () => (await import("./status.ts")).addStatus],
  list: ["find events in the spool and the history", async () => (await import("./list.ts")).addList],
  show: ["where one task is, and why", async () => (await import("./show.ts")).addShow],
  requeue: ["run parked or failing events again", async () => (await import("./requeue.ts")).addRequeue],
  hold: ["put events on hold", async () => (await import("./hold.ts")).addHold],
  release: ["let held events go on", async () => (await import("./release.ts")).addRelease],
  cancel: ["cancel tasks, as RemoveTask does", async () => (await import("./cancel.ts")).addCancel],
  flush: ["try now whatever waits for a retry", async () => (await import("./flush.ts")).addFlush],
  pause: ["pause a group, a destination or all work", async () => (await import("./pause.ts")).addPause],
  resume: ["end a pause", async () => (await import("./resume.ts")).addResume],
  submit: ["hand in tasks from a file or from fields", async () => (await import("./submit.ts")).addSubmit],
  sync: ["take over Siebel's tasks at 00 and 01", async () => (await import("./sync.ts")).addSync],
  "send-event": ["publish a property set to Kafka", async () => (await import("./send-event.ts")).addSendEvent],
  init: ["write a commented config", async () => (await import("./init.ts")).addInit],
  check: ["try a config, and change nothing", async () => (await import("./check.ts")).addCheck],
};

const program = new Command("evtspool")
  .description(description ?? "")
  .version(version ?? "")
  .exitOverride()
  .addHelpText(
    "after",
    `
Each command takes the spool's folder first, and has examples in its --help.

Examples:
  evtspool start spool --simulate
  evtspool show spool customer-1@example.org`,
  );

async function report(error: unknown): Promise<number> {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
  if (error instanceof UserError || error instanceof DiskFault) {
    const { printable } = await import("../base/text.ts");
    console.error(error.message.split("\n").map(printable).join("\n"));
  } else console.error(error);
  return EXIT.failed;
}

try {
  const named = process.argv.slice(2).find((word) => word !== "help");
  for (const [name, [summary, load]] of Object.entries(COMMANDS)) {
    if (name === named) (await load())(program);
    else program.command(name).description(summary);
  }
  await program.parseAsync();
} catch (error) {
  process.exitCode = await report(error);
}
// A user's module may have left a timer or a socket open.
process.stdout.write("", () => process.exit());
