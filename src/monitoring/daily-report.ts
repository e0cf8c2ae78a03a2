// Mails yesterday's report, once to each address. A crash just after a mail can send it twice.
import { hostname } from "node:os";
import { DateTime } from "luxon";
import { z } from "zod";
import { sleep } from "../base/clock.ts";
import type { Context, Store } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import { printable } from "../base/text.ts";
import { cellText, columnsOf, periodText } from "../reports/columns.ts";
import { daysAfter } from "../reports/report.ts";
import type { ReportQuery, ReportRow, TeamReport } from "../reports/shapes.ts";
import { sendMail } from "./alerts/mail.ts";
import type { AlertSettings } from "./alerts/settings.ts";
import type { ReportSettings } from "./report-settings.ts";

const STORE_NAME = "reports-sent";
const LOOK_EVERY = 60_000;
/** The last day that each address was sent. */
const stored = z.record(z.string(), z.string()).catch({});

export type DailyReportParts = {
  store: Store;
  simulated: boolean;
  /** As they are now. */
  settings(): { reports: ReportSettings; alerts: AlertSettings; timeZone: string };
  report(query: ReportQuery): Promise<TeamReport>;
};

/** Not a table, which a mail program would show in a font that breaks it. */
function textOf(report: TeamReport): string {
  const paragraph = (row: ReportRow) =>
    [printable(row.name), ...columnsOf(report).map((column) => `  ${column.label}: ${cellText(row, column)}`)].join(
      "\n",
    );
  const rows = report.rows.length > 1 ? [report.total, ...report.rows] : report.rows;
  const body = rows.length > 0 ? rows.map(paragraph) : ["No task came."];
  return `${[`The tasks that came on ${periodText(report)}.`, ...body].join("\n\n")}\n`;
}

export async function mailDailyReports(parts: DailyReportParts, context: Context, signal: AbortSignal): Promise<void> {
  const { clock, log, fence } = context;
  const failed = new Set<string>();
  let sent: Record<string, string> | undefined;

  async function sendIfDue(): Promise<void> {
    const { reports: settings, alerts, timeZone } = parts.settings();
    if (settings.to.length === 0 || !alerts.smtp) return;
    const now = DateTime.fromMillis(clock.now(), { zone: timeZone, locale: "en" });
    const day = daysAfter(now.toISODate() ?? "", -1);
    const last = (sent ??= stored.parse(await parts.store.read(STORE_NAME)));
    const waiting = settings.to.filter((address) => last[address] !== day);
    if (now.toFormat("HH:mm") < settings.at || waiting.length === 0) return;

    const { csvName, reportCsv } = await import("../reports/csv.ts");
    const reports: TeamReport[] = [];
    for (const by of ["group", "queue", "agent"] as const) reports.push(await parts.report({ by, from: day, to: day }));
    const mail = {
      from: alerts.from,
      subject: printable(`[evtspool${parts.simulated ? ", simulated," : ""} on ${hostname()}] Report for ${day}`),
      text: textOf(reports[0] as TeamReport),
      attachments: reports.map((each) => ({ filename: csvName(each), content: reportCsv(each, settings.separator) })),
    };
    for (const to of waiting) {
      try {
        fence?.check();
        await sendMail(alerts.smtp, { ...mail, to });
      } catch (error) {
        if (!failed.has(to)) log.warn(`Cannot send the daily report; it is tried again: ${messageOf(error)}`, { to });
        failed.add(to);
        continue;
      }
      failed.delete(to);
      last[to] = day;
      await parts.store.write(STORE_NAME, last);
    }
  }

  for (; !signal.aborted; await sleep(clock, LOOK_EVERY, signal))
    await sendIfDue().catch((error) => log.warn(`Cannot make the daily report: ${messageOf(error)}`));
}
