import type { Clock } from "../base/clock.ts";
import { codeOf, UserError } from "../base/errors.ts";
import type { Keeper } from "../reports/keeper.ts";
import type { ExplainTicket } from "../routers/managed.ts";
import type { Wait } from "../scheduler/event-type.ts";
import { Catalog, newEntry, type Entry } from "../spool/catalog.ts";
import { guardDisk, type Disk } from "../spool/disk.ts";
import type { EventFile } from "../spool/event-file.ts";
import { listSpool, ownPath, type Listing } from "../spool/layout.ts";
import { isSimulated, MODE } from "../spool/mode.ts";
import { isDropName, parseFileName } from "../spool/names.ts";
import { realDisk } from "../spool/real-disk.ts";
import { readStored } from "../spool/store.ts";
import type { TimeStyle } from "../task/time.ts";
import type { TaskState } from "../workflow/task-state.ts";
import type { ClusterStatus, DaemonStatus, DestinationStatus, KafkaStatus, Test, Trouble } from "./api-types.ts";

/** What only a running daemon knows or does. */
export type Live = {
  destinations(): DestinationStatus[];
  /** Tests whatever is down, without waiting for its turn. */
  testDestinations(): void;
  /** The same for one, with the outcome. Undefined if it was not down. */
  test(destination: string): Promise<Test | undefined>;
  /** Undefined for an event that is running or parked. */
  waitOf(entry: Entry): Wait | undefined;
  /** The latest error, which the file stops recording after many in a row. */
  causeOf(entry: Entry): string | undefined;
  /** Also while it is being tried again, under another name than `.error`. */
  isFailing(entry: Entry): boolean;
  /** Has the event looked at now, whatever it waits for. */
  look(entry: Entry): void;
  /** Looks at the router once, for any number of tickets. */
  explainAtRouter(): ExplainTicket | undefined;
  /** Follows the file if it is renamed. Undefined if it is gone or cannot be read. */
  read(entry: Entry): Promise<EventFile | undefined>;
  /** By the config, for a task whose file does not say. */
  dueAt(group: string, state: TaskState): number | undefined;
  keeper: Keeper;
  kafka(): KafkaStatus | undefined;
  cluster(): ClusterStatus | undefined;
  /** What the files do not show. */
  trouble(): Promise<Trouble[]>;
};

/** A spool to read. Nothing that is given only this can change it. */
export type View = {
  root: string;
  disk: Disk;
  catalog: Catalog;
  simulated: boolean;
  clock: Clock;
  daemon: DaemonStatus;
  /** Groups that may have no event just now. */
  groups(): string[];
  /** Dropped files that no daemon has taken in yet. */
  dropped: number;
  /** Known to a daemon, or from a config. */
  timeStyle?: TimeStyle;
  live?: Live;
};

const UNUSABLE: Record<string, string> = {
  ENOENT: "there is no such folder. Name the folder that you give to `evtspool start`",
  ENOTDIR: "it is a file. Name the folder that you give to `evtspool start`",
  EACCES: "you may not read it. Run the command as the daemon's user, or as root",
};

/** A spool has been used, or is empty, or holds events from a backup. Throws UserError for any other folder. */
export async function listIfSpool(disk: Disk, root: string): Promise<Listing[]> {
  try {
    const listings = await listSpool(disk, root);
    const closed = listings.find((listing) => listing.closed)?.closed;
    if (closed) throw new UserError(`Cannot read all of the spool: ${closed}. Run the command as root.`);
    const isEmpty = listings.every(({ names }) => names.length === 0);
    const holdsEvents = () =>
      listings.some(({ names }) => names.some((name) => parseFileName(name) ?? isDropName(name)));
    if (isEmpty || (await disk.stat(ownPath(root))) || holdsEvents()) return listings;
  } catch (error) {
    const cause = UNUSABLE[String(codeOf(error))];
    throw cause ? new UserError(`Cannot open the spool ${root}: ${cause}.`) : error;
  }
  throw new UserError(`${root} is not a spool: it has other files, and no events or .evtspool folder.`);
}

/** Reads the names alone, without the lock. */
export async function openView(root: string, daemon: DaemonStatus, clock: Clock): Promise<View> {
  const disk = guardDisk(realDisk, clock);
  const listings = await listIfSpool(disk, root);
  const catalog = new Catalog();
  let dropped = 0;
  for (const { group, names } of listings) {
    for (const name of names) {
      const parsed = group ? parseFileName(name) : undefined;
      if (parsed && !catalog.get(parsed.id)) catalog.add(newEntry(parsed, group, parsed.state));
      else if (isDropName(name)) dropped++;
    }
  }
  const simulated = isSimulated(await readStored(disk, root, MODE)) ?? false;
  const groups = listings.map(({ group }) => group).filter(Boolean);
  return { root, disk, catalog, simulated, clock, daemon, groups: () => groups, dropped };
}
