import type { Entry } from "./catalog.ts";
import type { Chunk } from "./days.ts";
import { SpoolUnavailable } from "./disk.ts";

/** The replica as a destination. */
export const DATABASE = "database";

/** The database does not answer, or this node no longer leads. */
export const isCutOff = (error: unknown): boolean =>
  error instanceof SpoolUnavailable && error.destination === DATABASE;

/**
 * A second place that holds what the spool holds, as a cluster's database does. Each commit stands beside a sync, and
 * promises there what that sync promises here. It rejects with a DiskFault.
 */
export interface Replica {
  /** The event's file with this content. `inboxRow` leaves the cluster's inbox in the same transaction. */
  commitEvent(entry: Entry, content: string | Uint8Array, inboxRow?: number): Promise<void>;
  /** The event's file as it is, unless the replica has it under this name already. */
  commitName(entry: Entry): Promise<void>;
  /** A file of the store or the statistics. With no text, it is deleted. */
  commitStored(path: string, text: string | undefined): Promise<void>;
  /** `text` has been appended at `offset` to a day, such as `history/2030-01-01.jsonl`. One call at a time for each. */
  commitLines(day: string, offset: number, text: string): Promise<void>;
  /** These, in order, are about to be written over parts of that day. */
  commitPatches(day: string, patches: Chunk[]): Promise<void>;
  /** The event has changed or gone, and the replica is to have that within a second. */
  follow(entry: Entry): void;
  /** All that it has yet to follow. */
  commitAll(): Promise<void>;
  /** Whether the cluster's inbox has a request for that task, which has been acknowledged and is not yet in the spool. */
  hasWaiting(mediaUrl: string): Promise<boolean>;
}
