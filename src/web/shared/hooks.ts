import { useEffect, useState } from "preact/hooks";

/** Calls `read` after each event of that type. */
export function useBrowserValue<T>(target: EventTarget, type: string, read: () => T): T {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = () => setValue(read());
    update();
    target.addEventListener(type, update);
    return () => target.removeEventListener(type, update);
  }, [target, type]);
  return value;
}

export const useVisible = (): boolean => useBrowserValue(document, "visibilitychange", () => !document.hidden);

export type Polled<T> = { data?: T; error?: unknown };
type Polling<T> = { everyMs: number; until?: (latest: Polled<T>) => boolean };

/** Reads again and again while the tab is in view, and at once when `inputs` change. An error keeps the last data. */
export function usePoll<T>(read: (signal: AbortSignal) => Promise<T>, how: Polling<T>, inputs: unknown[] = []) {
  const [polled, setPolled] = useState<Polled<T>>({});
  const visible = useVisible();
  useEffect(() => {
    const stop = new AbortController();
    let timer: number;
    async function poll() {
      const latest: Polled<T> = await read(stop.signal).then(
        (data) => ({ data, error: undefined }),
        (error: unknown) => ({ error }),
      );
      if (stop.signal.aborted) return;
      setPolled((last) => ({ ...last, ...latest }));
      if (visible && !how.until?.(latest)) timer = setTimeout(() => void poll(), how.everyMs);
    }
    void poll();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [visible, ...inputs]);
  return polled;
}

/** Milliseconds since `at`, drawn anew four times a second. It does not depend on this computer's date. */
export function useSince(at: number): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick((count) => count + 1), 250);
    return () => clearInterval(timer);
  }, []);
  return performance.now() - at;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · evtspool`;
  }, [title]);
}
