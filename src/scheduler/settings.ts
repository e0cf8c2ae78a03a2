import { z } from "zod";
import { duration, positiveDuration } from "../config/values.ts";

const FIVE_MINUTES = 300_000;
const retryDelay = positiveDuration.refine((ms) => ms <= FIVE_MINUTES, "it may be 5m at most");

export const workerSettings = z.strictObject({
  concurrency: z.int().min(1).max(1024).default(64),
  stepTimeout: positiveDuration.prefault("2m"),
  stepHeapMegabytes: z.int().min(32).default(1024),
  firstRetry: retryDelay.prefault("5s"),
  longestRetry: retryDelay.prefault("5m"),
  failUnreadableAfter: duration.prefault("5m"),
  shutdownGrace: duration.prefault("8s"),
});
export type WorkerSettings = z.output<typeof workerSettings>;
