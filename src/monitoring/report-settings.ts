import { z } from "zod";
import { zoneName } from "../config/values.ts";
import { csvSeparator } from "../reports/shapes.ts";
import { addresses } from "./alerts/settings.ts";

export const reportSettings = z
  .strictObject({
    timeZone: zoneName.optional().meta({
      description: "Where a report's days begin and end. A change leaves earlier counts as they are",
      unset: "the first calendar's, or the machine's",
    }),
    to: addresses.describe("Who is mailed yesterday's report, through `alerts.smtp`: one address or a list"),
    at: z
      .string()
      .regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'write a time such as "07:00"')
      .default("07:00")
      .describe("When it is mailed. A daemon that was stopped then mails it at its start"),
    separator: csvSeparator.default(",").describe("Of the mail's CSV files"),
  })
  .prefault({});
export type ReportSettings = z.output<typeof reportSettings>;
