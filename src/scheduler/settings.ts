import { z } from "zod";
import { duration, positiveDuration } from "../config/values.ts";

const FIVE_MINUTES = 300_000;
const retryDelay = positiveDuration.refine((ms) => ms <= FIVE_MINUTES, "it may be 5m at most");

export const workerSettings = z.strictObject({
  concurrency: z
    .int()
    .min(1)
    .max(1024)
    .default(64)
    .describe(
      "Calls of one group at once to each step, to the router and to Kafka. Siebel has [its own limits](#siebel)",
    ),
  stepTimeout: positiveDuration
    .prefault("2m")
    .describe("The deadline of one step, handler or call to the router or Kafka. Waiting for its turn does not count"),
  stepHeapMegabytes: z
    .int()
    .min(32)
    .default(1024)
    .describe("The heap of a [step thread](modules.md#the-step-thread). Node's `--max-old-space-size` overrides it"),
  firstRetry: retryDelay
    .prefault("5s")
    .describe("The first backoff of `.error` and `.paused`; 5m at most. It doubles, with up to 20% of jitter"),
  longestRetry: retryDelay.prefault("5m").describe("The longest backoff; 5m at most"),
  failUnreadableAfter: duration
    .prefault("5m")
    .describe("How long an unreadable file stays unchanged before it becomes `.failed`"),
  shutdownGrace: duration.prefault("8s").describe("How long running events may go on after SIGTERM"),
});
export type WorkerSettings = z.output<typeof workerSettings>;
