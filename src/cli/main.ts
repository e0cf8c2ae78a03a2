import { Command, CommanderError } from "commander";
import { DiskFault, UserError } from "../base/errors.ts";
import { DESCRIPTION, VERSION } from "../base/package.ts";
import { printable } from "../base/text.ts";
import type { BulkAction } from "../operations/api-types.ts";
import { EXIT } from "./shared/command.ts";

const bulk = (action: BulkAction) => async () => (await import("./bulk-actions.ts")).addBulkAction(program, action);
const pausing = (name: "pause" | "resume") => async () => (await import("./pause.ts")).addPausing(program, name);

/** Only the command that is named gets loaded. */
const COMMANDS: Record<string, [summary: string, add: () => Promise<void>]> = {
  start: ["run the daemon on a spool", async () => (await import("./start.ts")).addStart(program)],
  status: ["what is in the spool, and what is stuck", async () => (await import("./status.ts")).addStatus(program)],
  list: ["find events in the spool and the history", async () => (await import("./list.ts")).addList(program)],
  show: ["where one task is, and why", async () => (await import("./show.ts")).addShow(program)],
  report: [
    "service levels, by group, queue, agent or day",
    async () => (await import("./report.ts")).addReport(program),
  ],
  requeue: ["run parked or failing events again", bulk("requeue")],
  hold: ["put events on hold", bulk("hold")],
  release: ["let held events go on", bulk("release")],
  cancel: ["cancel tasks, as RemoveTask does", bulk("cancel")],
  flush: ["try now whatever waits for a retry", async () => (await import("./flush.ts")).addFlush(program)],
  pause: ["pause a group, a destination or all work", pausing("pause")],
  resume: ["end a pause", pausing("resume")],
  submit: ["hand in tasks from a file or from fields", async () => (await import("./submit.ts")).addSubmit(program)],
  sync: ["take over Siebel's tasks at 00 and 01", async () => (await import("./sync.ts")).addSync(program)],
  "send-event": [
    "publish a property set to Kafka",
    async () => (await import("./send-event.ts")).addSendEvent(program),
  ],
  cluster: ["hand over the lead, or forget a node", async () => (await import("./cluster.ts")).addCluster(program)],
  console: ["print a link that signs you in", async () => (await import("./console.ts")).addConsole(program)],
  user: ["add, list and disable those who sign in", async () => (await import("./people.ts")).addUser(program)],
  token: ["add, list and revoke programs' tokens", async () => (await import("./people.ts")).addToken(program)],
  audit: ["who changed what, and when", async () => (await import("./audit.ts")).addAudit(program)],
  erase: ["erase one customer's data", async () => (await import("./erase.ts")).addErase(program)],
  init: ["write a commented config", async () => (await import("./init.ts")).addInit(program)],
  check: ["try a config, and change nothing", async () => (await import("./check.ts")).addCheck(program)],
};

const program = new Command("evtspool")
  .description(DESCRIPTION)
  .exitOverride()
  .addHelpText(
    "after",
    `
Each command takes the spool's folder first, and has examples in its --help.

Examples:
  evtspool start spool --simulate
  evtspool show spool customer-1@example.org`,
  );
program.version(VERSION);

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
  if (error instanceof UserError || error instanceof DiskFault)
    console.error(error.message.split("\n").map(printable).join("\n"));
  else console.error(error);
  return EXIT.failed;
}

/** How long a daemon that has stopped waits for its last lines to be read. It holds the spool's lock until it ends. */
const LAST_LINES = 1000;

const named = process.argv.slice(2).find((word) => word !== "help");
try {
  for (const [name, [summary, add]] of Object.entries(COMMANDS)) {
    if (name === named) await add();
    else program.command(name).description(summary);
  }
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
// A user's module may have left a timer or a socket open.
process.stdout.write("", () => process.exit());
if (named === "start") setTimeout(() => process.exit(), LAST_LINES);
