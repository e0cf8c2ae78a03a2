import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { counted } from "../base/counts.ts";
import { UserError } from "../base/errors.ts";
import { addFilterOptions } from "./shared/filter.ts";
import {
  giveOrder,
  orderCommand,
  resultLines,
  reportResult,
  selectionOf,
  type BulkOptions,
} from "./shared/bulk-action.ts";
import { remark } from "./shared/output.ts";
import { reachToChange } from "./shared/reach.ts";

async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const ended = new Promise<string>((resolve) => terminal.on("close", () => resolve("")));
  const reply = await Promise.race([terminal.question(question), ended]);
  terminal.close();
  return /^y(es)?$/i.test(reply.trim());
}

async function cancel(spool: string, names: string[], options: BulkOptions & { yes?: true }, command: Command) {
  let selection = await selectionOf(names, options, command);
  const isBulk = selection.ids === undefined || selection.ids.length > 1;
  if (isBulk && !options.yes && !options.dryRun) {
    // A dry run holds no lock, so a daemon can start while the question stands.
    const { operations, running } = await reachToChange(spool, { dryRun: true });
    const plan = await giveOrder(operations, "cancel", selection, true);
    if (plan.counts.changed === 0) return reportResult("cancel", { ...plan, dryRun: false }, options, running);
    resultLines("cancel", plan, true).forEach(remark);
    if (!process.stdin.isTTY || names.includes("-")) {
      throw new UserError("Nothing was canceled, since there is no terminal to ask on. Add --yes to go ahead.");
    }
    if (!(await agrees(`Cancel ${counted(plan.counts.changed, "task")}? This cannot be undone. [y/N] `))) {
      throw new UserError("Nothing was canceled.");
    }
    // Not what has arrived since.
    selection = { ...selection, ids: selection.ids ?? plan.events.flatMap(({ id }) => id ?? []) };
  }
  const { operations, running } = await reachToChange(spool, options);
  reportResult("cancel", await giveOrder(operations, "cancel", selection, options.dryRun), options, running);
}

export function addCancel(program: Command): void {
  const description = "Cancel tasks as RemoveTask does: the router drops them, and Siebel gets 03.";
  const command = orderCommand(program, "cancel", description, [
    "evtspool cancel spool 1-58DME",
    "evtspool cancel spool --sender mailer-daemon --older-than 1d",
    "evtspool cancel spool --yes - < ids.txt",
  ]).option("-y, --yes", "do not ask before canceling by filter, or more than one id");
  addFilterOptions(command).action(cancel);
}
