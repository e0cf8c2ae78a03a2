import type { Attribution } from "../base/actor.ts";
import type { Clock } from "../base/clock.ts";
import type { TopicSettings } from "../kafka/settings.ts";
import type { Entry } from "../spool/catalog.ts";
import type { Spool } from "../spool/spool.ts";
import type { Inbox } from "../workflow/inbox.ts";
import type { Customer } from "./customer.ts";

export type ErasureParts = {
  spool: Spool;
  inbox: Inbox;
  clock: Clock;
  topics: TopicSettings[];
  /** Has a running daemon look at an event now. */
  look?: ((entry: Entry) => void) | undefined;
};

export type Touched = { what: "task" | "message" | "file" | "history" | "node"; name: string; note: string };

/** One erasure, with what it has found so far. */
export type ErasureJob = ErasureParts & {
  customer: Customer;
  by: Attribution;
  dryRun: boolean;
  /** The MediaURLs of the customer's tasks, and of those among them that were open. */
  tasks: Set<string>;
  canceled: Set<string>;
  /** Each of the three by event id, or else by path. */
  files: Map<string, Touched>;
  records: Map<string, Touched>;
  left: Map<string, Touched>;
};

export const ID_HAS_ADDRESS = "its id or its file's name is the address, and ids stay";
