import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { DiskFault, messageOf } from "../base/errors.ts";
import { SpoolUnavailable } from "./disk.ts";

const RETRY_EVERY = 1000;
const COMPLAIN_EVERY = 60_000;
const FAILING = {
  code: "disk-fault",
  remedy: "Free some space or inodes (see df and df -i), or mend the disk. Work goes on by itself.",
};

/** `onFault` may throw, to end the tries. */
export type RetryOnDiskFault = <T>(action: () => Promise<T>, onFault?: (fault: DiskFault) => void) => Promise<T>;

/** A disk fault is nobody's error: the action is tried again in place, until it works or `signal` aborts. */
export function diskFaultRetrier(signal: AbortSignal, { clock, log, notices }: Context): RetryOnDiskFault {
  let complainedAt = -Infinity;
  /** The latest fault of each action that waits. A closed folder and low space report for themselves. */
  const waiting = new Map<unknown, string>();
  notices.addSource(() => {
    const [message] = waiting.values();
    return [message !== undefined && { level: "problem", ...FAILING, message }];
  });

  function complain(action: unknown, fault: DiskFault): void {
    const message = `The spool's disk fails, and work waits for it: ${messageOf(fault)}`;
    waiting.set(action, message);
    if (clock.elapsed() - complainedAt < COMPLAIN_EVERY) return;
    complainedAt = clock.elapsed();
    log.error(message);
    notices.emit({ type: "trouble", ...FAILING, message });
  }

  return async (action, onFault) => {
    try {
      for (;;) {
        try {
          return await action();
        } catch (error) {
          if (!(error instanceof DiskFault) || signal.aborted) throw error;
          onFault?.(error);
          if (!(error instanceof SpoolUnavailable)) complain(action, error);
          await sleep(clock, RETRY_EVERY, signal);
          if (signal.aborted) throw error;
        }
      }
    } finally {
      waiting.delete(action);
    }
  };
}
