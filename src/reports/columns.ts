// A report's columns, for the command, the mail, the CSV and the console, whose bundle uses this too.
import { numberText } from "../base/counts.ts";
import type { ReportRow, TeamReport } from "./shapes.ts";

export type ReportColumn = { field: Exclude<keyof ReportRow, "name">; label: string; unit: "count" | "share" | "time" };

const column = (unit: ReportColumn["unit"], labels: Partial<Record<ReportColumn["field"], string>>) =>
  Object.entries(labels).map(([field, label]) => ({ field, label, unit }) as ReportColumn);

export const columnsOf = ({ by }: Pick<TeamReport, "by">): ReportColumn[] => [
  ...column("count", { received: "Received", answered: "Answered" }),
  ...column("count", by === "agent" ? { open: "Open" } : { canceled: "Canceled", open: "Open", overdue: "Overdue" }),
  ...column("share", { serviceLevel: "In time" }),
  ...column("time", {
    waitMedianMs: "Wait median",
    waitP90Ms: "Wait 90%",
    handlingMedianMs: "Handling median",
    handlingP90Ms: "Handling 90%",
  }),
  ...column("count", { rejects: "Rejects", missed: "Missed", transfers: "Transfers" }),
  ...(by === "agent" ? [...column("time", { readyMs: "Ready" }), ...column("share", { occupancy: "Occupancy" })] : []),
];

/** Never in days, since a day of open time is not one of 24 hours. */
function timeText(ms: number): string {
  const [seconds, minutes] = [Math.round(ms / 1000), Math.round(ms / 60_000)];
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return minutes < 60 ? `${minutes}m` : `${numberText(Math.floor(minutes / 60))}h ${minutes % 60}m`;
}

/** Rounded down, so that 100% means all. */
export const shareText = (share: number): string => `${Math.floor(share * 1000 + 1e-9) / 10}%`;

export const FORMATS = { count: numberText, share: shareText, time: timeText };

export const cellText = (row: ReportRow, { field, unit }: ReportColumn): string =>
  row[field] === undefined ? "-" : FORMATS[unit](row[field]);

export const periodText = ({ from, to, timeZone }: TeamReport): string =>
  `${from === to ? from : `${from} to ${to}`}, in ${timeZone}`;

export const reportCells = (report: TeamReport): string[][] => [
  [report.by, ...columnsOf(report).map(({ label }) => label)].map((label) => label.toUpperCase()),
  ...[...report.rows, report.total].map((row) => [row.name, ...columnsOf(report).map((each) => cellText(row, each))]),
];
