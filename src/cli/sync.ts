import type { Command } from "commander";
import { withSpool } from "../base/text.ts";
import { UserError } from "../base/errors.ts";
import { SYNC_CHANGES, syncLines } from "../operations/words.ts";
import { needsAttention, spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer } from "./shared/output.ts";
import { withProgress } from "./shared/progress.ts";
import { reachToChange } from "./shared/reach.ts";
import { fit, table } from "./shared/table.ts";

async function sync(spool: string, options: UsualOptions & { config?: string }): Promise<void> {
  const { dryRun } = options;
  const { operations } = await reachToChange(spool, { ...options, needs: "siebel" });
  const result = await withProgress("Asking Siebel", () => operations.sync({ dryRun })).catch((error: unknown) => {
    throw error instanceof UserError ? new UserError(withSpool(error.message, spool)) : error;
  });
  const { problems, tasks } = result;
  answer(options, { ...result, upTo: undefined }, () => [
    ...(dryRun
      ? table(tasks.map(({ key, change, subject = "" }) => [key, SYNC_CHANGES[change], fit(subject, 60)]))
      : []),
    ...syncLines(result, dryRun === true),
    ...problems.map((problem) => `Mend this one in Siebel: ${problem}`),
  ]);
  needsAttention(problems.length > 0);
}

export function addSync(program: Command): void {
  spoolCommand(program, {
    name: "sync",
    description:
      "Take over the tasks that Siebel has at 00 or 01 and the spool lacks, and withdraw those that it has ended.",
    examples: ["evtspool sync spool", "evtspool sync spool --config evtspool.yaml"],
    changes: true,
  })
    .option("--config <file>", "while no daemon runs: the config with Siebel's URL and login")
    .action(sync);
}
