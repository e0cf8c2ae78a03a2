// Gets a spool's operations: from its daemon if one runs, and otherwise from the files.
import { resolve } from "node:path";
import type { Operations, Readings } from "../../operations/operations.ts";
import { sleep, systemClock } from "../../base/clock.ts";
import { codeOf, UserError } from "../../base/errors.ts";
import { isSpoolLocked } from "../../spool/lock.ts";
import { commandActor } from "./actor.ts";
import { callDaemon } from "./remote.ts";
import type { StoppedOptions } from "./stopped.ts";

/** For a daemon that is starting or stopping, or another command that has the lock. */
const LOCK_PATIENCE = 10_000;
const TRY_EVERY = 200;

type Reached = { operations: Operations; running: boolean };

export function isLocked(root: string): boolean {
  try {
    return isSpoolLocked(root);
  } catch (error) {
    // Opening the spool says what is wrong with it.
    if (codeOf(error) === "ENOTDIR") return false;
    if (codeOf(error) !== "EACCES") throw error;
    throw new UserError(`You may not read the spool ${root}. Run the command as the daemon's user, or as root.`);
  }
}

/** Changes nothing in the spool, and keeps no daemon from starting. */
export async function reachToRead(spool: string): Promise<Readings> {
  const root = resolve(spool);
  const daemon = isLocked(root) ? await callDaemon(root) : "stopped";
  if (typeof daemon !== "string") return daemon;
  const { openView } = await import("../../operations/view.ts");
  const { createReadings } = await import("../../operations/operations.ts");
  return createReadings(await openView(root, { state: daemon }, systemClock));
}

/** Without a daemon, this process holds the spool's lock until it ends, unless it is a dry run. */
export async function reachToChange(spool: string, options: StoppedOptions): Promise<Reached> {
  const root = resolve(spool);
  const end = systemClock.elapsed() + LOCK_PATIENCE;
  for (; systemClock.elapsed() < end; await sleep(systemClock, TRY_EVERY)) {
    if (isLocked(root)) {
      const daemon = await callDaemon(root, commandActor(options.reason));
      if (typeof daemon !== "string") return { operations: daemon, running: true };
      if (daemon === "unknown") throw new UserError("Only the daemon's user and root may give it orders.");
    } else {
      const operations = await (await import("./stopped.ts")).openStopped(root, options);
      if (operations) return { operations, running: false };
    }
  }
  throw new UserError(
    `An evtspool holds the lock of ${root} and does not answer, so nothing was changed. ` +
      "If it is starting or stopping, try again; otherwise read its log.",
  );
}
