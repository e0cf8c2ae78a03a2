import type { Ticket } from "../router.ts";
import type { Queue } from "./queues.ts";

/** A ticket that the router holds. Its times are those of `Clock.elapsed`. */
export type Entry = {
  readonly ticket: Ticket;
  /** Orders tasks that arrived in the same millisecond. */
  readonly serial: number;
  readonly receivedAt: number;
  readonly submittedAt: number;
  queue: Queue;
  channel: string;
  /** "accepting" and "leaving" last until the outcome is on disk. */
  state: "queued" | "offered" | "accepting" | "accepted" | "leaving";
  /** In every state but "queued". */
  agentId?: string;
  offer?: { endsAt: number; ms: number };
  /** The report under way, or the last one. */
  reported?: Promise<void>;
  stopTimer?: () => void;
};

export const REASONS = { reject: "REJECT", noAnswer: "RONA", transfer: "REROUTE" } as const;

/** The times that an agent gave the task back. */
export function returnsOf({ outcomes }: Ticket): { agentId: string; reason: string; scriptSelector?: string }[] {
  return outcomes.flatMap((outcome) =>
    outcome.type === "returned" && outcome.agentId !== undefined ? [{ ...outcome, agentId: outcome.agentId }] : [],
  );
}

/** The agent who accepted the ticket before a restart. */
export function holderOf({ outcomes }: Ticket): string | undefined {
  const last = outcomes.at(-1);
  return last?.type === "routed" && last.open ? last.agentId : undefined;
}
