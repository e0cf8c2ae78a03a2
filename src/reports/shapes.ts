// What a report takes and gives. The console imports the types alone.
import { z } from "zod";

const [text, number] = [z.string(), z.number()];
const by = z.enum(["group", "queue", "agent", "day"]);
const day = (description: string) =>
  text.describe(`${description}: a date such as 2030-01-31, today or yesterday`).optional();

export const reportQuery = z.strictObject({
  by: by.optional(),
  from: day("The first day; the last if left out"),
  to: day("The last day; today if left out"),
  group: text.describe("For a report by group or by day: this group alone").optional(),
});
export type ReportQuery = z.infer<typeof reportQuery>;

export const csvSeparator = z.enum([",", ";"]);
export const csvQuery = reportQuery.extend({ separator: csvSeparator.optional() });

const reportRow = z.object({
  name: text,
  received: number,
  answered: number,
  canceled: number,
  open: number,
  overdue: number,
  within: number,
  judged: number.describe("The answered that had a time to answer, and the overdue"),
  serviceLevel: number.describe("within, as a share of judged").optional(),
  waitMedianMs: number.optional(),
  waitP90Ms: number.optional(),
  handlingMedianMs: number.optional(),
  handlingP90Ms: number.optional(),
  rejects: number,
  missed: number,
  transfers: number,
  readyMs: number.optional(),
  occupancy: number.optional(),
});
export type ReportRow = z.infer<typeof reportRow>;

export const teamReport = z.object({
  by,
  from: text,
  to: text,
  timeZone: text,
  rows: z.array(reportRow),
  total: reportRow,
});
export type TeamReport = z.infer<typeof teamReport>;
