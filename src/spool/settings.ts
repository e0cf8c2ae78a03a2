import { z } from "zod";
import { positiveDuration } from "../config/values.ts";

export const spoolSettings = z.strictObject({
  reserveMegabytes: z
    .number()
    .min(0)
    .default(200)
    .describe("With less free space, new tasks are refused, so that those in the spool can drain"),
  reserveInodes: z
    .int()
    .min(0)
    .default(1000)
    .describe("The same for free inodes. A filesystem that reports none has no such limit"),
  rescanEvery: positiveDuration
    .refine((ms) => ms <= 30_000, "it may be 30s at most")
    .prefault("30s")
    .describe("The longest time between two comparisons of the folders with memory; 30s at most"),
  keepHistory: positiveDuration.prefault("30d").describe("How long the history of finished events is kept"),
  keepAudit: positiveDuration.prefault("400d").describe("How long the [audit log](security.md#the-audit-log) is kept"),
});
export type SpoolSettings = z.output<typeof spoolSettings>;
