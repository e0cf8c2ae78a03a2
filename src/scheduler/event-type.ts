import type { Call } from "../base/context.ts";
import type { Entry } from "../spool/catalog.ts";
import type { EventFile, Fact } from "../spool/event-file.ts";
import type { Ending } from "../spool/transaction.ts";

/** What a step must be admitted to, and on which terms. */
export type Need = {
  destination: string;
  /** Names its lane. Needs that differ in more than `background` need different names. */
  lane?: string;
  /** The destination is a part of the daemon: it is not listed, and a step's failure says nothing about it. */
  internal?: boolean;
  /** It gives way, but for a share. A retry may fail or hang again, so retries get half of the destination at most. */
  background?: "check" | "retry";
  /** It takes a row of a batch, not a whole call. */
  batched?: boolean;
  /** It counts against the destination's rate, and may need a free place too. Until then the file is `.waiting`. */
  limited?: "rate" | "rate and place";
  /** It only brings memory up to date, so a `.waiting` file keeps its name. */
  inPlace?: boolean;
  /** It goes on in a paused group. */
  unpausable?: boolean;
  /** Only the destination's rate holds it up: no pause, outage or lack of slots. */
  rateAlone?: boolean;
  /** The destination times the call itself, from when it is sent. */
  ownDeadline?: boolean;
  /** It runs a site's code or reads a site's file, and so may be what caused a crash. */
  siteCode?: boolean;
};

/** A step that calls nothing. */
export const LOCAL_STEP: Need = { destination: "local", lane: "step", internal: true };
/** Reading the file and deciding. */
export const LOCAL: Need = { destination: "local", internal: true, unpausable: true };
export const LOCAL_BACKGROUND: Need = { ...LOCAL, background: "check" };

export type StepCall = Call & {
  /** The event is a suspect, and no other suspect runs. */
  alone: boolean;
  /**
   * Appends to the event's file, and waits out a disk fault. A step's `last` fact, unless it is synced, is written
   * with the decision that follows the step.
   */
  record<F extends Fact>(this: void, fact: F, options?: { sync?: boolean; last?: boolean }): Promise<void>;
};

export type NextStep = {
  type: "step";
  name: string;
  need: Need;
  /** These are in the file before the step begins. */
  announced?: Fact[] | undefined;
  /** Begins at the moment of the decision. It must leave something that makes the next decision a different one. */
  run(call: StepCall): Promise<void>;
};

/** Why an event is not running. It is looked at again at the wall-clock time `until`, if not before. */
export type Wait =
  /** Others go first; or its group is paused; or it is a suspect and another one runs. */
  | { for: "turn"; destination?: string; behind?: "pause" | "suspect" }
  /** That destination is down or paused; or is at its rate or has no place for this group. */
  | { for: "destination" | "capacity"; destination: string }
  /** The time that the task asks for, the end of a backoff, or when the router can say whether it has the ticket. */
  | { for: "time"; of: "start" | "backoff" | "find"; until: number }
  | { for: "agent" | "retry"; until?: number }
  | { for: "predecessor" };

export type Next = NextStep | { type: "wait"; wait: Wait } | ({ type: "done" } & Ending);

/** What one kind of event does. The scheduler knows no more of it than this. */
export interface EventType {
  /** Where a queued event waits before its file is read: what it most likely needs next. LOCAL_STEP if left out. */
  firstNeed?(entry: Entry): Need;
  /** A pure query, made under the lock of the event's key. Throws Unreadable for a file that makes no sense. */
  next(entry: Entry, file: EventFile): Next;
  /** The site code that it was in, as far as its file shows, if the daemon died while it ran. */
  interruptedStep?(entry: Entry, file: EventFile): string | undefined;
  /** Called just before a finished event's file goes. */
  finishing?(file: EventFile): void;
  /** The event has left the spool or is on hold, and none of its steps is running. */
  left?(entry: Entry): void;
  /** Takes the customer's words out of an error message that leaves the spool. */
  scrub?(message: string, file: EventFile): string;
}
