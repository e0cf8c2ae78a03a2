import { Option, type Command } from "commander";
import { table } from "./shared/table.ts";
import { periodText, reportCells } from "../reports/columns.ts";
import { reportCsv } from "../reports/csv.ts";
import type { ReportQuery } from "../reports/shapes.ts";
import { spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer } from "./shared/output.ts";
import { withProgress } from "./shared/progress.ts";
import { reachToRead } from "./shared/reach.ts";

async function report(spool: string, options: UsualOptions & ReportQuery & { csv?: true; separator?: string }) {
  const { by, from, to, group, csv, separator } = options;
  const readings = await reachToRead(spool);
  const found = await withProgress("Counting", () => readings.report({ by, from, to, group }));
  if (csv) process.stdout.write(reportCsv(found, separator));
  else answer(options, found, () => [periodText(found), "", ...table(reportCells(found), 1)]);
}

export function addReport(program: Command): void {
  spoolCommand(program, {
    name: "report",
    description: "Count what was received and answered, and how quickly.",
    examples: [
      "evtspool report spool --from yesterday --to yesterday",
      "evtspool report spool --from 2030-01-01 --by agent --csv > agents.csv",
    ],
  })
    .option("--from <date>", "the first day: a date such as 2030-01-31, or yesterday (default: the last day)")
    .option("--to <date>", "the last day (default: today)")
    .addOption(
      new Option("--by <what>", "what each row is of (default: group)").choices(["group", "queue", "agent", "day"]),
    )
    .option("--group <name>", "by group or by day: this group alone")
    .addOption(new Option("--csv", "print the rows for a spreadsheet").conflicts("json"))
    .addOption(
      new Option("--separator <mark>", "of the CSV; ; where a spreadsheet's decimal mark is a comma").choices([
        ",",
        ";",
      ]),
    )
    .action(report);
}
