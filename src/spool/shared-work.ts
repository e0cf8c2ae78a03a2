/**
 * Lets concurrent callers share one run of `work`, such as a sync. Each caller's promise belongs to a run that began
 * after the call, so it covers all that the caller did before.
 */
export function sharedWork(work: () => Promise<void>): () => Promise<void> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    if (!next) {
      next = current.then(() => {
        next = undefined;
        return work();
      });
      current = next.catch(() => {});
    }
    return next;
  };
}
