import { useEffect, useState } from "preact/hooks";
import { ApiError, events } from "./api.ts";
import { sentence } from "./format.ts";

const RETRY_MS = 1000;
/** The server sends at least every 15 s, so a longer silence is a dead connection. */
const SILENCE_MS = 40_000;

/** `at` is when `data` came, by `performance.now()`. With a `problem`, `data` is the last that was known. */
export type Streamed<T> = { data?: T; at: number; problem?: string };

/** Follows a stream whose events each carry the whole state, and reconnects for as long as it is shown. */
export function useStream<T>(path: string, { silenceMs = SILENCE_MS, active = true } = {}): Streamed<T> {
  const [live, setLive] = useState<Streamed<T>>({ at: 0 });
  useEffect(() => {
    if (!active) return undefined;
    let stopped = false;
    let connection: AbortController;
    let timer: number;
    const expectNews = () => {
      clearTimeout(timer);
      timer = setTimeout(() => connection.abort(), silenceMs);
    };
    async function follow() {
      connection = new AbortController();
      let problem = "The connection to evtspool is lost. Trying again…";
      let again = true;
      try {
        expectNews();
        for await (const data of events<T>(path, connection.signal)) {
          expectNews();
          setLive({ data, at: performance.now() });
        }
      } catch (error) {
        if (error instanceof ApiError && [403, 404].includes(error.status)) {
          problem = sentence(error);
          again = false;
        }
      }
      clearTimeout(timer);
      if (stopped) return;
      setLive((last) => ({ ...last, problem }));
      if (again) timer = setTimeout(() => void follow(), RETRY_MS);
    }
    void follow();
    return () => {
      stopped = true;
      clearTimeout(timer);
      connection.abort();
    };
  }, [path, silenceMs, active]);
  return live;
}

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
