import { z } from "zod";
import { positiveDuration } from "../config/values.ts";

export const spoolSettings = z.strictObject({
  reserveMegabytes: z.number().min(0).default(200),
  reserveInodes: z.int().min(0).default(1000),
  rescanEvery: positiveDuration.refine((ms) => ms <= 30_000, "it may be 30s at most").prefault("30s"),
  keepHistory: positiveDuration.prefault("30d"),
});
export type SpoolSettings = z.output<typeof spoolSettings>;
