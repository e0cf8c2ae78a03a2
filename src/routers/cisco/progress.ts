// What a poll's answer means for a task. Pure.
import type { Outcome } from "../router.ts";
import type { Sighting } from "./replies.ts";

/** Times are elapsed milliseconds. */
export type TaskProgress = {
  /** `routed` has been reported. */
  routed: boolean;
  /** The last agent seen with it, or "". */
  agentId: string;
  /** Since when every poll has shown it reserved, for whomever. */
  reservedSince?: number;
  /** Since when every poll has shown the same offer. */
  offer?: { key: string; since: number };
};

/** Finesse takes a moment to take an unanswered offer back. */
export const holdTime = (noAnswerTime: number) => noAnswerTime * 1.2;

/** The list of reasons is open. An unknown one counts as passing, since a 99 would leave the customer unanswered. */
const LASTING = /NO_SCRIPT|INVALID_SCRIPT_SELECTOR|INVALID_NEW_TASK_MESSAGE/;

/** CCP saw `sighting` at some moment between `askedAt` and `answeredAt`. */
export function advance(
  before: TaskProgress,
  sighting: Sighting,
  { askedAt, answeredAt, noAnswerTime }: { askedAt: number; answeredAt: number; noAnswerTime: number },
): { progress: TaskProgress; outcome?: Outcome } {
  const { routed } = before;
  switch (sighting.status) {
    case "queued":
      return { progress: { routed, agentId: "" } };
    case "reserved": {
      const { agentId, taskId, changedAt } = sighting;
      const key = agentId ? `${agentId} ${taskId}` : changedAt;
      const offer = key === before.offer?.key ? before.offer : { key, since: answeredAt };
      const progress = { routed, agentId, reservedSince: before.reservedSince ?? answeredAt, offer };
      const held = key !== "" && askedAt - offer.since >= holdTime(noAnswerTime);
      return { progress, outcome: held && !routed ? { type: "routed", agentId, open: true } : undefined };
    }
    case "handled":
      return { progress: before, outcome: routed ? { type: "closed" } : { type: "routed", agentId: sighting.agentId } };
    case "discarded": {
      const reason = sighting.reason || "DISCARDED";
      // After an agent had it, a bad selector is that of a transfer: our own selector still works.
      return { progress: before, outcome: { type: LASTING.test(reason) && !routed ? "failed" : "returned", reason } };
    }
  }
}
