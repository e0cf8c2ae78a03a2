import type { Call } from "../base/context.ts";
import type { Status, TaskUpdate } from "../task/status.ts";

/** A task record as Siebel sent it, to be checked with `readTask`. */
export type SiebelRecord = Record<string, unknown>;

/** An update is for an activity that Siebel does not have. */
export class NoSuchActivity extends Error {}

/** How the message of a refused login begins. A destination's health keeps only the message. */
export const LOGIN_REFUSED = "Siebel refused the login";

/** In the message of a call that timed out while Siebel answered others. A file keeps only the message. */
export const NO_ANSWER = "it answers other calls but not this one";

/** What the workflow asks of Siebel. A call throws Unavailable for an outage or a refused login. */
export interface Siebel {
  /** Calls that can be under way at once, and updates in one call. */
  limits(): { sessions: number; batchSize: number };
  /**
   * Updates of one MediaURL reach Siebel in the order of the calls. One that is aborted before it is sent never goes.
   * With `alone`, it joins no batch.
   */
  update(update: TaskUpdate, call: Call & { alone?: boolean | undefined }): Promise<void>;
  /** Undefined only when Siebel answered that it has no such record. */
  queryById(mediaUrl: string, call: Call): Promise<SiebelRecord | undefined>;
  /** Throws unless Siebel gave the whole list. */
  queryByStatus(status: Status, call: Call): Promise<SiebelRecord[]>;
  /** A call that changes nothing; resolves if Siebel and its database answer. */
  probe(call: Call): Promise<void>;
}
