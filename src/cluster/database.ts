// All that a node asks of the database. postgres/ implements it, and the proof has a model of it.
import { UserError } from "../base/errors.ts";
import type { Chunk } from "../spool/days.ts";
import { SpoolUnavailable } from "../spool/disk.ts";
import { DATABASE } from "../spool/replica.ts";
import type { Task } from "../task/task.ts";
import type { Origin } from "../workflow/inbox.ts";

/** No answer, or none that helps. A change may still have been made. */
export class DatabaseDown extends SpoolUnavailable {
  constructor(message: string) {
    super(DATABASE, message);
  }
}

/** Throws UserError. To follow the wrong cluster would delete all that a node holds. */
export function demandSameCluster(found: string, own: string | undefined): void {
  if (found === own) return;
  throw new UserError(
    "The database has been emptied, and now holds another cluster than this spool's. " +
      "To keep what the spool holds, start it alone with --leave-cluster.",
  );
}

export type PeerAddress = { host: string; port: number };

/** What a node says of itself. `copied` is the number of the last commit that it has. */
export type NodeReport = {
  name: string;
  spool: string;
  version: string;
  address: PeerAddress;
  /** A digest of each part of the config on which the nodes must agree. */
  config: Record<string, string>;
  copied?: number;
  /** How long ago its copy was last whole. */
  copyAgeMs?: number;
  /** Why its copy cannot be kept. */
  fault?: string;
};

export type ClusterState = {
  id: string;
  /** The key with which the nodes know one another. */
  secret: string;
  /** The number of the last commit. */
  commit: number;
  /** While the lease runs. */
  leader?: { name: string; term: string; address: PeerAddress };
  /** The node that asked may take the lease. */
  isFree: boolean;
  /** Requests that the leader has yet to store. */
  inbox: number;
  nodes: (NodeReport & { silentMs: number })[];
};

/** A day of a journal. It gets a new `id` when its file begins anew, and a higher `revision` when chunks are replaced. */
export type JournalDay = { id: string; name: string; size: number; revision: number };

/**
 * Where the replica stands. A term is one node's time with the lease; `began` is the commit that it took over at.
 * Deletions up to the commit `pruned` are no longer listed among the changes.
 */
export type ReplicaPosition = {
  cluster: string;
  term: string;
  previousTerm: string;
  began: number;
  commit: number;
  pruned: number;
  days: JournalDay[];
};

/** An event's `name` is its id, and any other file's is its `path` in the spool. One with no path has been deleted. */
export type FileChange = { name: string; path: string | null; bytes: Uint8Array };

/** One transaction. It says how things are to stand, so that it is safe to repeat. */
export type Batch = {
  commit: number;
  files: FileChange[];
  /** Files whose bytes stay as they are. */
  renames: Omit<FileChange, "bytes">[];
  /** Each day as it is after its chunks. A day that is gone has no name. */
  days: (Omit<JournalDay, "name"> & { name: string | null })[];
  /** One with a `revision` above 0 replaces the chunk that has its place and length. */
  chunks: (Chunk & { day: string; revision: number })[];
  inboxRows: number[];
};

/** Requests with one `key` are carried out in order. */
export type InboxRequest = { key: string } & (
  | { type: "task"; task: Task; origin: Origin }
  | { type: "removal"; origin: Origin }
  | { type: "file"; group: string; name: string; base64: string }
);
export type InboxRow = { id: number; request: InboxRequest; waitedMs: number };

/** What a spool that joins finds. `write` begins a term, and so deposes any leader. */
export type Joining = {
  hasEvents: boolean;
  position: ReplicaPosition;
  write(this: void, batch: Batch): Promise<void>;
};

/** A method throws DatabaseDown, or UserError for what no wait will mend. A list comes a page at a time. */
export interface Database {
  /** Makes or migrates the schema. */
  prepare(): Promise<void>;
  /** With a report, it is also that node's sign of life. */
  state(report?: NodeReport): Promise<ClusterState>;
  /** One transaction, which is not begun for a spool that has joined before. `upload` may throw. */
  join(spool: string, upload: (found: Joining) => Promise<void>): Promise<void>;

  acquire(term: string, node: NodeReport, leaseMs: number): Promise<boolean>;
  renew(term: string, leaseMs: number): Promise<boolean>;
  /** For the length of a lease, only the `successor` may then take it. */
  release(term: string, successor?: string): Promise<void>;
  /** False, with nothing done, unless the term is the lease's and the batch is the next or the last. */
  commit(term: string, batch: Batch): Promise<boolean>;
  /** Forgets the deletions up to that commit, and some of the days that are gone. */
  prune(term: string, commit: number): Promise<void>;

  position(): Promise<ReplicaPosition>;
  /** In the order of `commit` and `name`. With no name, those after the whole commit. */
  changes(after: { commit: number; name?: string }): Promise<(FileChange & { commit: number })[]>;
  /** In the order of their names, with the SHA-256 of each in hex. */
  listFiles(after: string): Promise<{ name: string; path: string; digest: string }[]>;
  /** Some of them, if they are large. */
  readFiles(names: string[]): Promise<FileChange[]>;
  /** A day's chunks that start at `start` or later. */
  readHistory(day: string, start: number): Promise<Chunk[]>;
  /** Those of them that have been replaced since that revision. */
  readRevised(day: string, start: number, revision: number): Promise<Chunk[]>;
  /** A day's chunks that start before `end`, last first. */
  listHistory(day: string, end: number): Promise<{ start: number; length: number; digest: string }[]>;

  enqueue(requests: InboxRequest[]): Promise<void>;
  /** Oldest first. */
  readInbox(exceptKeys: string[]): Promise<InboxRow[]>;
  /** Those of the keys that have a row in the inbox. */
  waitingKeys(keys: string[]): Promise<string[]>;

  /** The name that was announced before. Each change of leader is thus told once. */
  announceLeader(name: string): Promise<string | undefined>;
  /** The nodes that have been silent for that long, each once until it has come back. */
  announceMissing(silentMs: number): Promise<string[]>;
  forgetNode(name: string): Promise<void>;
  close(): Promise<void>;
}
