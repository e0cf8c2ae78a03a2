import type { Context } from "../base/context.ts";
import type { Entry } from "../spool/catalog.ts";
import type { RetryOnDiskFault } from "../spool/disk-faults.ts";
import type { Spool } from "../spool/spool.ts";
import type { Admission, Waiter } from "./admission.ts";
import type { Destinations } from "./destination.ts";
import type { WorkerSettings } from "./settings.ts";

export type RunParts = Context & {
  spool: Spool;
  admission: Admission;
  destinations: Destinations;
  settings: WorkerSettings;
  retryOnDiskFault: RetryOnDiskFault;
  stopping: boolean;
};

/** `whole` stays in the spool and its API. Logs and alerts get `scrubbed`, which lacks the customer's words. */
export type Cause = { whole: string; scrubbed: string };

/** Until the step that failed succeeds, or the event gets on without it. */
export type Failures = {
  step: string;
  count: number;
  cause: Cause;
  /** The latest was no outage. */
  own: boolean;
  /** The destination that it found down. */
  outage?: string | undefined;
  /** How often that destination passed its very first test afterwards. */
  blame: number;
  /** The modification time of a file that could not be read. */
  unreadableSince?: number;
};

/** The scheduler's fields of an event's one record. Unless it is parked, an event has either a `run` or a `wait`. */
export type Scheduled = Entry &
  Waiter & {
    /** `again`: something has happened since its last decision. */
    run?: { again: boolean; interrupt(): void } | undefined;
    cancelTimer?: (() => void) | undefined;
    failures?: Failures | undefined;
  };
