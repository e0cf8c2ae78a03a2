import { z } from "zod";
import type { Attribution } from "../base/actor.ts";
import type { Call, Context, Store } from "../base/context.ts";
import type { Calendar } from "../task/calendar.ts";
import type { Task } from "../task/task.ts";

/** What a step or a person has said of how the task is to be routed. A router may go by it. */
export type Direction = {
  /** The highest goes first. */
  priority?: number | undefined;
  forAgent?: string | undefined;
  /** It is parked until this time. */
  notBefore?: number | undefined;
};

/** `by` is the person who acted, if that was not the agent. */
export type Outcome = { by?: string | undefined } &
  /** With `open`, the file waits on, for "closed" or "returned". */
  (
    | { type: "routed"; agentId: string; open?: true }
    | { type: "closed" }
    /** The router no longer holds it, and gets a new ticket: at once if an agent returned it, else after a backoff. */
    | ({ type: "returned"; reason: string; agentId?: string; scriptSelector?: string } & Pick<
        Direction,
        "forAgent" | "notBefore"
      >)
    /** Refused for good. */
    | { type: "failed"; reason: string }
  );

const text = z.preprocess((value) => value ?? undefined, z.coerce.string().optional());
const textOrEmpty = text.transform((value) => value ?? "");
const outcomeShape = z.discriminatedUnion("type", [
  z.object({ type: z.literal("routed"), agentId: textOrEmpty, open: z.boolean().nullish(), by: text }),
  z.object({ type: z.literal("closed"), by: text }),
  z.object({
    type: z.literal("returned"),
    reason: textOrEmpty,
    agentId: text,
    scriptSelector: text,
    forAgent: text,
    notBefore: z.number().optional(),
    by: text,
  }),
  z.object({ type: z.literal("failed"), reason: textOrEmpty, by: text }),
]);

/** Takes what a module reports, where null stands for nothing. */
export function readOutcome(reported: unknown): Outcome {
  const parsed = outcomeShape.safeParse(reported);
  if (!parsed.success) throw new TypeError(`not an outcome: ${z.prettifyError(parsed.error)}`);
  return parsed.data as Outcome;
}

/** What a module's `find` may give for "absent". */
export const isNone = (found: unknown): boolean => found === undefined || found === null || found === false;

/** By now the router has the task, so whatever it gave must do: an error would lead to a second submit. */
export const readReference = (reference: unknown): string =>
  typeof reference === "string" ? reference : (JSON.stringify(reference) ?? "");

export type Ticket = Direction & {
  /** One per attempt, the same across restarts. */
  id: string;
  task: Task;
  scriptSelector: string;
  /** When the task arrived, on whichever attempt. */
  receivedAt: number;
  /** When its service level's clock starts, and when that wants an agent to have it. */
  startsAt?: number;
  dueAt?: number | undefined;
  /** When `forAgent` was named, and when the agent who holds it accepted. */
  directedAt?: number | undefined;
  acceptedAt?: number | undefined;
  /** So far, over all attempts: who rejected it, who holds it. */
  outcomes: Outcome[];
  /** When each attempt was first submitted: the first, then one after each "returned". Absent for one that is new. */
  attemptTimes?: (number | undefined)[];
  /** It came from Siebel at 01: another host may have submitted it, under another ticket id. */
  recovered: boolean;
  /** For `find`: the latest time at which an unrecorded submit can have been made. */
  maybeSubmittedAt?: number;
  /** Who has asked for the task's end. If an agent gives it back, it is not routed again. */
  removedBy?: Remover | undefined;
};

export type Remover = "siebel" | "administrator";

/** The tasks that would be at the router if Siebel were not down or paused. */
export type HeldUp = {
  /** Whether any that comes is held up. */
  isAny(): boolean;
  tasks(): Iterable<{ scriptSelector: string; groupSelector: string; receivedAt: number; dueAt?: number | undefined }>;
};

/** A throw with code "UNAVAILABLE" means `.paused`, any other `.error`. */
export interface Router {
  /** Enforced for the router: calls of `submit` and `find` a second, and tickets that it holds at once. */
  limits?: { perSecond?: number; inFlight?: number };
  /** Gives the router's reference. */
  submit(ticket: Ticket, call: Call): Promise<string>;
  /** May be repeated, and may come without a `resume`. If the file was deleted, the task has only its MediaURL. */
  cancel(ticket: Ticket, reference: string, call: Call): Promise<"canceled" | "too-late">;
  /** It holds this one: after a restart or a `find`. */
  resume?(ticket: Ticket, reference: string): Promise<void>;
  /**
   * Did a submit that was not recorded get through? Throw when unsure: undefined means "certainly not". An error with
   * code "TOO_EARLY" and a `retryAt` time makes the file wait until then.
   */
  find?(ticket: Ticket, call: Call): Promise<string | undefined>;
  /** The file of a ticket whose cancel was too late is gone: nobody wants to hear of it any more. */
  release?(ticketId: string): void;
  /** Called once after a start, when every ticket that an agent holds has been resumed. */
  ready?(): void;
  /** A call that changes nothing, to test an outage. Without it, one event at a time is the test. */
  probe?(call: Call): Promise<void>;
  close?(): Promise<void>;
  /** evtspool sets this for a module, whose calls for suspects are made one at a time. */
  readonly isSiteCode?: boolean;
}

/** Without `waits`, a report on a file that cannot be read throws with the code "UNAVAILABLE", and records nothing. */
export type ReportOptions = { waits?: boolean };

/** A finished task that an agent had. */
export type PastTask = { task: Task; agentId: string; scriptSelector: string; groupSelector: string; at: number };

export type TaskServices = {
  /** Of the ticket's group, by the present config. */
  hoursOf(ticketId: string): { calendar: Calendar; dueAt(start: number): number | undefined } | undefined;
  /** The mailbox that wrote it. Undefined if it has none, or one that many share. */
  customerOf(task: Task): string | undefined;
  /** Newest first. */
  finishedSince(time: number): AsyncIterable<PastTask>;
  /** Resolves once on disk. Naming an agent ends a parking. */
  direct(ticketId: string, direction: Pick<Direction, "priority" | "forAgent">, by: Attribution): Promise<void>;
};

export type RouterHost = Context & {
  options: unknown;
  /** Resolves once on disk. It may come before `submit` has resolved; repeats and ended tickets are ignored. */
  report(ticketId: string, outcome: Outcome, options?: ReportOptions): Promise<void>;
  /** Adds a remark to the task's file. A repeat of the same text is ignored. */
  note(ticketId: string, text: string): Promise<void>;
  /** The selector of the ticket's group by the present config, for a ticket whose own selector is unknown. */
  groupSelectorOf(this: void, ticketId: string): string | undefined;
  /** For the figures that the built-in router shows. */
  heldUp?: HeldUp;
  /** For the built-in router too. */
  tasks?: TaskServices;
  store: Store;
};

/** The default export of a router module. */
export type RouterModule = (host: RouterHost) => Router | Promise<Router>;
