import type { Call } from "../base/context.ts";
import type { Status, TaskUpdate } from "../task/status.ts";
import type { SiebelSettings } from "./settings.ts";

/** On a record: a remark for its task's file. */
export const NOTE = Symbol("note");

/** A task record as Siebel sent it, to be checked with `readTask`. */
export type SiebelRecord = Record<string, unknown> & { [NOTE]?: string };

export function statusIn(record: SiebelRecord | undefined): string {
  const status = record?.MCA_RouteStatus || record?.MCA_RoutingStatus;
  return typeof status === "string" ? status.trim() : "";
}

/** An update is for an activity that Siebel does not have. */
export class NoSuchActivity extends Error {}

/** How the message of a refused login begins. A destination's health keeps only the message. */
export const LOGIN_REFUSED = "Siebel refused the login";

/** "background" rows share batches only with one another, so that their faults split no other batch. */
export type Apart = "background" | "alone" | undefined;

export type UpdateOptions = {
  apart?: Apart;
  /** Asked just before each send. At false, the update resolves and is not sent. */
  isWanted?: () => boolean;
  /** A call with this update got no answer, so it may take effect after later ones. */
  onTimeout?: () => void;
};

/** What the workflow asks of Siebel. A call throws Unavailable for an outage or a refused login. */
export interface Siebel {
  /** As last configured. */
  settings(): SiebelSettings;
  /**
   * Updates of one MediaURL reach Siebel in the order of the calls. One that is aborted before it is sent never goes.
   */
  update(update: TaskUpdate, call: Call & UpdateOptions): Promise<void>;
  /** Undefined only when Siebel answered that it has no such record. */
  queryById(mediaUrl: string, call: Call): Promise<SiebelRecord | undefined>;
  /** The list can be gone through once, and is whole only if that ends without a throw. */
  queryByStatus(status: Status, call: Call): Promise<Iterable<SiebelRecord> | AsyncIterable<SiebelRecord>>;
  /** A call that changes nothing; resolves if Siebel and its database answer. */
  probe(call: Call): Promise<void>;
}
