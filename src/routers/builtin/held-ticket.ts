import type { Calendar } from "../../task/calendar.ts";
import type { Task } from "../../task/task.ts";
import type { Ticket } from "../router.ts";
import type { Conversation } from "./conversations.ts";
import type { SkillQueue } from "./queues.ts";

/** A ticket that the router holds. Its times are those of `Clock.elapsed`. */
export type HeldTicket = {
  /** Its task has only the fields that matching reads. */
  readonly ticket: Omit<Ticket, "task"> & { task: Pick<Task, "MediaURL" | "ChannelType" | "MCA_PreferredAgentID"> };
  /** The whole task as JSON. A backlog of long tasks would fill the heap, whose limit ends the process. */
  readonly packedTask: Buffer;
  /** Orders tasks that arrived in the same millisecond. */
  readonly serial: number;
  readonly receivedAt: number;
  readonly waitsSince: Waits;
  queue: SkillQueue;
  channel: string;
  calendar: Calendar;
  /** When each stage of its queue begins. */
  stagesAt: number[];
  conversation: Conversation | undefined;
  /** Set when its customer first has an agent. It waits for one only once. */
  waitsForOwnerUntil?: number | undefined;
  /** These two order the waiting tasks, and change only while it is in no bucket. `dueAt` is a time of day, or Infinity. */
  priority: number;
  dueAt: number;
  /** The time of day at which it was offered or accepted. */
  since: number;
  /** It was given with no offer; or that could not be recorded, so that it is to be offered. */
  assigning?: "done" | "failed";
  /** "accepting" and "leaving" last until the outcome is on disk. */
  state: "queued" | "offered" | "accepting" | "accepted" | "leaving";
  /** In every state but "queued". */
  agentId?: string;
  offer?: { endsAt: number; ms: number };
  /** When a Done that can be undone takes effect. */
  closesAt?: number | undefined;
  /** The last such Done could not be recorded. */
  doneFailed?: true | undefined;
  /** The report under way, or the last one. */
  reported?: Promise<void>;
  stopTimer?: () => void;
};

/** When each of a task's waits began: for wider skills, for its preferred agent, for someone else, and for a named agent. */
export type Waits = { escalation: number; preferredAgent: number; someoneElse: number; namedAgent: number };

export const REASONS = { reject: "REJECT", noAnswer: "RONA", transfer: "REROUTE", park: "PARK" } as const;

export function pack(ticket: Ticket): Pick<HeldTicket, "ticket" | "packedTask"> {
  const { MediaURL, ChannelType, MCA_PreferredAgentID } = ticket.task;
  return {
    ticket: { ...ticket, task: { MediaURL, ChannelType, MCA_PreferredAgentID } },
    packedTask: Buffer.from(JSON.stringify(ticket.task)),
  };
}

export const taskOf = ({ packedTask }: HeldTicket) => JSON.parse(packedTask.toString()) as Task;

/** The times that an agent gave the task back. */
export function returnsOf({
  outcomes,
}: HeldTicket["ticket"]): { agentId: string; reason: string; scriptSelector?: string; by?: string | undefined }[] {
  return outcomes.flatMap((outcome) =>
    outcome.type === "returned" && outcome.agentId !== undefined ? [{ ...outcome, agentId: outcome.agentId }] : [],
  );
}

/** In wall-clock time and from the ticket alone, so that no restart, hold or missed offer begins a wait anew. */
export function waitsOf({ task, outcomes, receivedAt, attemptTimes = [], directedAt }: Ticket, now: number): Waits {
  const returned = outcomes.filter((outcome) => outcome.type === "returned");
  const queuedAfter = (index: number) => attemptTimes[index + 1] ?? now;
  const firstQueued = attemptTimes[0] ?? now;
  const transfer = returned.findLastIndex(({ scriptSelector }) => scriptSelector);
  const refusal = returned.findLastIndex(({ agentId, reason }) => agentId !== undefined && reason !== REASONS.noAnswer);
  // A task that was transferred to specialists, or held until its time, must not escalate past them at once.
  const arrived = task.MCA_RouteTimeStamp ? firstQueued : receivedAt;
  return {
    escalation: transfer < 0 ? arrived : queuedAfter(transfer),
    preferredAgent: firstQueued,
    someoneElse: queuedAfter(refusal),
    namedAgent: directedAt ?? now,
  };
}

/** The agent who accepted the ticket before a restart. */
export function holderOf({ outcomes }: Ticket): string | undefined {
  const last = outcomes.at(-1);
  return last?.type === "routed" && last.open ? last.agentId : undefined;
}
