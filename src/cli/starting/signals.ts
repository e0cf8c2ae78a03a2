// How the daemon's process ends, and what its signals mean.
import { systemClock } from "../../base/clock.ts";
import { messageOf, withoutMessage } from "../../base/errors.ts";
import type { Log } from "../../base/log.ts";
import { isCutOff } from "../../spool/replica.ts";

/** npm passes on a Ctrl-C that the terminal has already delivered: within this time, two signals are one. */
const ECHO = 1000;

export type Signals = {
  stopping: AbortSignal;
  /** True at a SIGHUP, or if one has come since the last call; false when it is time to stop. */
  nextReload(): Promise<boolean>;
};

/** The first SIGTERM or SIGINT drains. A second one ends the process at once, as a crash would. */
export function listenForSignals(log: Log, { hangUpStops }: { hangUpStops: boolean }): Signals {
  const stopping = new AbortController();
  let stoppingSince = 0;
  let reloadWanted = false;
  let wake = () => {};

  function stop(name: string): void {
    if (!stopping.signal.aborted) {
      stoppingSince = systemClock.elapsed();
      log.info(`Stopping on ${name}: running events may finish first.`);
      stopping.abort();
      wake();
    } else if (systemClock.elapsed() - stoppingSince > ECHO) {
      log.error(`Ending at once on a second ${name}: running events get a strike.`);
      process.exit(1);
    }
  }
  function askForReload(): void {
    reloadWanted = true;
    wake();
  }
  process.on("SIGTERM", stop).on("SIGINT", stop);
  // On Windows, SIGHUP means that the console is closing, and Ctrl-Break is how service wrappers ask for a stop.
  process.on("SIGBREAK", stop).on("SIGHUP", hangUpStops || process.platform === "win32" ? stop : askForReload);

  return {
    stopping: stopping.signal,
    async nextReload() {
      if (!reloadWanted && !stopping.signal.aborted) await new Promise<void>((resolve) => (wake = resolve));
      reloadWanted = false;
      return !stopping.signal.aborted;
    },
  };
}

/**
 * There is no drain: the state of the process is unknown, and the events that were running must get their strike.
 * With site code in this thread the message is left out, since it can quote a customer and nothing tells which.
 */
export function exitOnFatalError(log: Log, hasSiteCode: () => boolean): void {
  const die = (what: string) => (error: unknown) => {
    const { kind, frames } = withoutMessage(error);
    const message = `evtspool ends on an ${what}: ${hasSiteCode() ? kind : messageOf(error)}`;
    log.error(message, { stack: frames });
    // The line is stuck behind others that nothing has read.
    if (process.stdout.writableLength > 0 || !process.stdout.writable) console.error(message);
    process.exit(1);
  };
  process.on("uncaughtException", die("uncaught exception"));
  // A router module need not await its `report`, which fails if the node loses the lead. The next leader asks again.
  process.on("unhandledRejection", (error) => isCutOff(error) || die("unhandled rejection")(error));
}
