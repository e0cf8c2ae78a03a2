import { systemClock, type Clock } from "./clock.ts";
import { silentLog, type Log } from "./log.ts";
import { Notices } from "./notices.ts";

/** A leader's right to act. `check` throws once that is lost, and comes before each call to the outside. */
export type Fence = { check(): void; signal: AbortSignal };

/** What every part of the daemon is given. Only a cluster's leader has a fence. */
export type Context = { clock: Clock; log: Log; notices: Notices; fence?: Fence | undefined };

/** For a command, which reports for itself. */
export const quietContext = (): Context => ({ clock: systemClock, log: silentLog, notices: new Notices() });

/** Small named JSON values that outlast a restart, kept in `<spool>/.evtspool/`. Never the state of an event. */
export interface Store {
  /** Undefined if it was never written or cannot be parsed. */
  read(name: string): Promise<unknown>;
  /** Atomic, and on disk when it resolves. Writes of one name land in the order of the calls. */
  write(name: string, value: unknown): Promise<void>;
}

/** The last argument of a call that can be given up. */
export type Call = { signal: AbortSignal };
