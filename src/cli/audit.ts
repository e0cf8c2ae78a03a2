import { InvalidArgumentError, type Command } from "commander";
import { DateTime } from "luxon";
import { numberText } from "../base/counts.ts";
import { duration } from "../config/values.ts";
import type { AuditEntry, AuditSearch } from "../operations/api-types.ts";
import { LARGEST_PAGE } from "../operations/selection.ts";
import { auditWords } from "../operations/words.ts";
import { limitOption, mostToShow, spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer, remark, timeText } from "./shared/output.ts";
import { withProgress } from "./shared/progress.ts";
import { reachToRead } from "./shared/reach.ts";
import { table } from "./shared/table.ts";

type AuditOptions = UsualOptions & Omit<AuditSearch, "cursor">;

const MOST_TASKS_NAMED = 3;

/** In this machine's time zone, unless it names another. As an end, a date includes its day. */
const readTime = (isEnd: boolean) => (text: string) => {
  const ago = duration.safeParse(text).data;
  const time = ago === undefined ? DateTime.fromISO(text.trim().replace(" ", "T")) : DateTime.now().minus(ago);
  if (!time.isValid)
    throw new InvalidArgumentError(
      'Write a date such as 2030-01-31, a time such as "2030-01-31 14:00", or an age such as 2h.',
    );
  return time
    .plus({ days: isEnd && /^\d{4}-\d\d-\d\d$/.test(text.trim()) ? 1 : 0 })
    .toJSDate()
    .toISOString();
};

function rowOf(record: AuditEntry): string[] {
  const { at, action, tasks = [], reason = "" } = record;
  const { who, where, what } = auditWords(record);
  const more = tasks.length > MOST_TASKS_NAMED ? [`and ${numberText(tasks.length - MOST_TASKS_NAMED)} more`] : [];
  return [
    timeText(at),
    who,
    where,
    action,
    [...tasks.slice(0, MOST_TASKS_NAMED), ...more, what].join(" ").trim(),
    reason,
  ];
}

async function audit(spool: string, options: AuditOptions): Promise<void> {
  const { user, task, action, from, to } = options;
  const readings = await reachToRead(spool);
  const most = mostToShow(options);
  const records: AuditEntry[] = [];
  let cursor: string | undefined;
  await withProgress("Searching", async () => {
    do {
      const limit = Math.min(LARGEST_PAGE, most - records.length);
      const page = await readings.audit({ user, task, action, from, to, cursor, limit });
      records.push(...page.records);
      cursor = page.next;
    } while (cursor && records.length < most);
  });
  records.reverse();
  answer(options, { records, more: cursor !== undefined }, () =>
    records.length > 0 ? table([["TIME", "WHO", "FROM", "ACTION", "WHAT", "REASON"], ...records.map(rowOf)]) : [],
  );
  if (cursor) remark(`These are the last ${numberText(most)}. For the rest, add --limit all.`);
  if (records.length === 0 && !options.json) remark("The audit log has no such record.");
}

export function addAudit(program: Command): void {
  spoolCommand(program, {
    name: "audit",
    description: "Show who changed what, when, from where and why, oldest first.",
    examples: ["evtspool audit spool --task 1-58DME", "evtspool audit spool --user AGENT1 --from 2030-01-31"],
  })
    .option("--user <name>", "by this person or token, or to them")
    .option("--task <id>", "to the task with this MediaURL")
    .option("--action <action>", "such as cancel or sign-in")
    .option("--from <time>", 'from a date, a time such as "2030-01-31 14:00", or an age such as 2h', readTime(false))
    .option("--to <time>", "up to a date, a time or an age", readTime(true))
    .addOption(limitOption())
    .action(audit);
}
