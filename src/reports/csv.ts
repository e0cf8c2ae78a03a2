import { stringify } from "csv-stringify/sync";
import { printable } from "../base/text.ts";
import { columnsOf, type ReportColumn } from "./columns.ts";
import type { TeamReport } from "./shapes.ts";

/** Whole numbers, since spreadsheets do not agree on the decimal mark. */
const UNITS = {
  count: { suffix: "", value: (count: number) => count },
  share: { suffix: " (%)", value: (share: number) => Math.floor(100 * share + 1e-9) },
  time: { suffix: " (s)", value: (ms: number) => Math.round(ms / 1000) },
};

/** So that a share can be worked out over any rows. */
const PARTS: ReportColumn[] = [
  { field: "within", label: "Answered in time", unit: "count" },
  { field: "judged", label: "Answered or overdue", unit: "count" },
];

export const csvName = ({ by, from, to }: TeamReport): string =>
  `evtspool-by-${by}-${from === to ? from : `${from}-to-${to}`}.csv`;

/** With no row of totals, which a spreadsheet would add up with the rest. */
export function reportCsv(report: TeamReport, delimiter = ","): string {
  const columns = [...columnsOf(report), ...PARTS];
  const head = [
    report.by[0]?.toUpperCase() + report.by.slice(1),
    ...columns.map(({ label, unit }) => label + UNITS[unit].suffix),
  ];
  const rows = report.rows.map((row) => [
    // Opened with the other separator, a quoted cell falls apart, and its second half could be a formula.
    printable(row.name)
      .trim()
      .replace(/([,;][\s"]*)(?=[=+@-])/g, "$1'"),
    ...columns.map(({ field, unit }) => (row[field] === undefined ? "" : UNITS[unit].value(row[field]))),
  ]);
  return stringify([head, ...rows], { delimiter, bom: true, record_delimiter: "windows", escape_formulas: true });
}
