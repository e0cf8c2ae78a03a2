import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { hasStatus } from "../shared/api.ts";
import { sentence } from "../shared/format.ts";
import { useSince } from "../shared/hooks.ts";

/** About as long as it takes to see a change and hold back a click. */
const UNSTEADY_MS = 800;
const FAILURE_MS = 8000;

/** Whether the element has just moved on the screen, other than by scrolling. */
export function useJustMoved(element: RefObject<HTMLElement | null>): boolean {
  const last = useRef<{ onScreen: number; layout: string }>(undefined);
  const [movedAt, setMovedAt] = useState(-Infinity);
  useLayoutEffect(() => {
    const onScreen = Math.round(element.current?.getBoundingClientRect().top ?? 0);
    const layout = `${Math.round((onScreen + scrollY) / 4)} ${document.documentElement.scrollHeight}`;
    const before = last.current;
    last.current = { onScreen, layout };
    if (before && before.onScreen !== onScreen && before.layout !== layout) setMovedAt(performance.now());
  });
  return useSince(movedAt) < UNSTEADY_MS;
}

/** Sends requests, one at a time. A failure is shown for a few seconds, and no longer than `situation` stays the same. */
export function useRequest(situation: string) {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<string>();
  useEffect(() => setFailure(undefined), [situation]);
  useEffect(() => {
    const timer = failure === undefined ? undefined : setTimeout(() => setFailure(undefined), FAILURE_MS);
    return () => clearTimeout(timer);
  }, [failure]);

  function send(request: () => Promise<unknown>): void {
    setBusy(true);
    setFailure(undefined);
    const failed = (error: unknown) =>
      setFailure(hasStatus(error, 0) ? "evtspool did not answer that. Try again." : sentence(error));
    void request()
      .catch(failed)
      .finally(() => setBusy(false));
  }
  return { busy, failure, send };
}
