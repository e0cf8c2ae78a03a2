import type { Command } from "commander";
import { counted, numberText } from "../base/counts.ts";
import { UserError } from "../base/errors.ts";
import { readCustomer } from "../erasure/customer.ts";
// Now, since root may not be able to read it once it has become the spool's owner.
import "../erasure/erase.ts";
import type { EraseResult } from "../operations/api-types.ts";
import { agrees } from "./shared/ask.ts";
import { needsAttention, spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer, remark } from "./shared/output.ts";
import { withProgress } from "./shared/progress.ts";
import { reachToChange } from "./shared/reach.ts";
import { table } from "./shared/table.ts";

type EraseOptions = UsualOptions & { sender: string; yes?: true; config?: string };

const MOST_LINES = 40;

const isEmpty = ({ counts }: EraseResult) => counts.canceled + counts.files + counts.records === 0;

function resultLines(result: EraseResult): string[] {
  const { dryRun, counts, erased, left } = result;
  const listed = (items: EraseResult["left"], total: number) =>
    [
      ...table(items.map(({ what, name, note }) => [what, name, note])),
      ...(total > items.length ? [`and ${numberText(total - items.length)} more`] : []),
    ].map((line) => `  ${line}`);
  const [is, places] = [
    dryRun ? "would be " : "",
    `${counted(counts.files, "file")} and ${counted(counts.records, "record")} of the history`,
  ];
  return [
    ...(isEmpty(result)
      ? ["There is nothing of that sender's to erase."]
      : [
          ...listed(erased.slice(0, MOST_LINES), counts.files + counts.records),
          `${counted(counts.canceled, "open task")} ${is}canceled. Their data ${is || "is "}erased from ${places}.`,
        ]),
    ...(counts.left > 0 ? [`${dryRun ? "Cannot be" : "NOT"} erased:`, ...listed(left, counts.left)] : []),
  ];
}

async function erase(spool: string, options: EraseOptions): Promise<void> {
  const { sender, dryRun, yes } = options;
  readCustomer(sender);
  const run = async (isDry: true | undefined) => {
    const { operations, running } = await reachToChange(spool, { ...options, dryRun: isDry });
    const result = await withProgress(isDry ? "Searching" : "Erasing", () =>
      operations.erase({ sender, dryRun: isDry }),
    );
    return { result, running };
  };
  let { result, running } = await run(yes ? dryRun : true);
  if (!yes && !dryRun && !isEmpty(result)) {
    resultLines(result).forEach(remark);
    if (!process.stdin.isTTY)
      throw new UserError("Nothing was erased, since there is no terminal to ask on. Add --yes to go ahead.");
    if (!(await agrees("Erase all this? It cannot be undone. [y/N] "))) throw new UserError("Nothing was erased.");
    ({ result, running } = await run(undefined));
  }
  const waits = !running && !result.dryRun && result.counts.canceled > 0;
  answer(options, result, () => [
    ...resultLines(result),
    ...(waits ? ["No daemon is running: it tells Siebel when it starts."] : []),
  ]);
  needsAttention(result.counts.left > 0);
}

export function addErase(program: Command): void {
  spoolCommand(program, {
    name: "erase",
    description:
      "Cancel one sender's open tasks, and take their address, name, subjects and free fields out of the spool. " +
      "Ids, times and statuses stay. Siebel keeps its own data.",
    examples: [
      "evtspool erase spool --sender customer@example.org --dry-run",
      'evtspool erase spool --sender customer@example.org --reason "request 4711"',
    ],
    changes: true,
  })
    .requiredOption("--sender <address>", "one mailbox, exactly")
    .option("-y, --yes", "do not ask")
    .option("--config <file>", "while no daemon runs: the config, for its Kafka topics and its reserve")
    .action(erase);
}
