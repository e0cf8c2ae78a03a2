import { BadInput } from "../base/errors.ts";
import type { AuditRecord } from "../people/audit.ts";
import { linesFromEnd, listDays, parseJsonLine } from "../spool/days.ts";
import { ownPath } from "../spool/layout.ts";
import { foldName } from "../task/mail-text.ts";
import type { AuditPage, AuditSearch } from "./api-types.ts";
import type { View } from "./view.ts";

const USUAL_PAGE = 100;
/** Lines looked at for one page, so that a search for something rare answers in parts. */
const MOST_LOOKED_AT = 200_000;

/** `<day's file>/<id of the last record>`; nothing after the slash is the day's end. */
const CURSOR = /^(\d{4}-\d\d-\d\d\.jsonl)\/(.*)$/;

const inUtc = (time: string | undefined) => time && new Date(time).toISOString();

/** Newest first. Throws BadInput. */
export async function searchAudit({ disk, root }: View, query: AuditSearch): Promise<AuditPage> {
  const { task, action, cursor, limit = USUAL_PAGE } = query;
  const [from = "", to = "~"] = [inUtc(query.from), inUtc(query.to)];
  const person = query.user === undefined ? undefined : foldName(query.user);
  const [, firstDay = "~", lastId] = CURSOR.exec(cursor ?? "") ?? [];
  if (cursor !== undefined && lastId === undefined)
    throw new BadInput("The cursor must be the `next` of an earlier page.");
  const matches = (record: AuditRecord) =>
    record.at >= from &&
    record.at < to &&
    (action === undefined || record.action === action) &&
    (task === undefined || record.tasks?.includes(task)) &&
    (person === undefined || [record.user, record.about].some((name) => name && foldName(name) === person));

  const records: AuditRecord[] = [];
  const mark = task === undefined ? "" : JSON.stringify(task);
  let lookedAt = 0;
  let next: string | undefined;
  const days = (await listDays(disk, root, "audit")).filter((day) => day <= firstDay && day.slice(0, 10) <= to);
  for (const day of days.reverse()) {
    if (lookedAt >= MOST_LOOKED_AT) return { records, next: `${day}/` };
    let skipTo = day === firstDay ? lastId : undefined;
    for await (const lines of linesFromEnd(disk, ownPath(root, "audit", day))) {
      lookedAt += lines.length;
      for (const line of lines) {
        const record = !skipTo && line.includes(mark) && (parseJsonLine(line) as AuditRecord | undefined);
        if (skipTo && line.includes(`"id":"${skipTo}"`)) skipTo = undefined;
        if (!record || !matches(record)) continue;
        if (records.length === limit) return { records, next };
        records.push(record);
        next = `${day}/${record.id}`;
      }
    }
    if (day.slice(0, 10) <= from) break;
  }
  return { records };
}
