import type { Call } from "../base/context.ts";
import type { Entry } from "../spool/catalog.ts";
import type { EventFile, Fact } from "../spool/event-file.ts";
import type { Ending } from "../spool/spool.ts";

export type StepCall = Call & {
  /** Appends to the event's file, and waits out a disk fault. */
  record<F extends Fact>(this: void, fact: F, options?: { sync?: boolean }): Promise<void>;
};

export type Step = {
  type: "step";
  name: string;
  /** The destination that it calls: while that is down, the step is not tried. */
  needs?: string;
  /** Begins at the moment of the decision. It must leave something that makes the next decision a different one. */
  run(call: StepCall): Promise<void>;
};

export type Wait = {
  type: "wait";
  /** Wake it at this wall-clock time, if nothing else has. */
  until?: number;
  /** It has got through all that could crash, so a strike against it lapses. */
  proven?: boolean;
};

export type Next = Step | Wait | ({ type: "done" } & Ending);

/** What one kind of event does. The scheduler knows no more of it than this. */
export interface EventType {
  /** The destination that a new event of this kind calls first. */
  needs?: string;
  /** Called under the lock of the event's line. Throws Unreadable for a file that makes no sense. */
  next(entry: Entry, file: EventFile): Next;
  /** The event has left the spool or is on hold, and none of its steps is running. */
  left?(entry: Entry): void;
  /** Takes the customer's words out of an error message. */
  scrub?(message: string, file: EventFile): string;
}
