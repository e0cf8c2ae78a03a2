import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { DiskFault, messageOf } from "../base/errors.ts";
import { SpoolUnavailable } from "./disk.ts";

const RETRY_EVERY = 1000;
const COMPLAIN_EVERY = 60_000;

/** `onFault` may throw, to end the tries. */
export type RetryOnDiskFault = <T>(action: () => Promise<T>, onFault?: (fault: DiskFault) => void) => Promise<T>;

/** A disk fault is nobody's error: the action is tried again in place, until it works or `signal` aborts. */
export function diskFaultRetrier(signal: AbortSignal, { clock, log, notices }: Context): RetryOnDiskFault {
  let complainedAt = -Infinity;
  return async (action, onFault) => {
    for (;;) {
      try {
        return await action();
      } catch (error) {
        if (!(error instanceof DiskFault) || signal.aborted) throw error;
        onFault?.(error);
        if (!(error instanceof SpoolUnavailable) && clock.elapsed() - complainedAt >= COMPLAIN_EVERY) {
          complainedAt = clock.elapsed();
          const message = `The spool's disk fails, and work waits for it: ${messageOf(error)}`;
          log.error(message);
          const remedy = "Free some space or inodes (see df and df -i), or mend the disk. Work goes on by itself.";
          notices.emit({ type: "trouble", code: "disk-fault", message, remedy });
        }
        await sleep(clock, RETRY_EVERY, signal);
        if (signal.aborted) throw error;
      }
    }
  };
}
