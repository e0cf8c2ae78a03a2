// A browser has six connections to a host, for all its tabs. So only the tab that was used last keeps its stream open.
// Each event carries the whole state, and the other tabs read one a second and hang up.
import { useEffect, useState } from "preact/hooks";
import { ApiError, events, hasStatus, refusals } from "./api.ts";
import { sentence } from "./format.ts";

const AGAIN_MS = 1000;
/** The server sends at least every 15 s, so a longer silence is a dead connection. */
const SILENCE_MS = 40_000;
const LOST = "The connection to evtspool is lost. Trying again…";

const otherTabs = new BroadcastChannel("stream");
const ticker = new Worker("ticker.js");
/** Fires "gained" and "lost". */
const turn = new EventTarget();
let hasTurn = false;

function takeTurn(): void {
  if (hasTurn) return;
  hasTurn = true;
  otherTabs.postMessage("taken");
  turn.dispatchEvent(new Event("gained"));
}
otherTabs.addEventListener("message", () => {
  hasTurn = false;
  turn.dispatchEvent(new Event("lost"));
});

async function pause(): Promise<void> {
  const over = new AbortController();
  await new Promise((resolve) => {
    setTimeout(resolve, AGAIN_MS);
    ticker.addEventListener("message", resolve, { signal: over.signal });
    turn.addEventListener("gained", resolve, { signal: over.signal });
  });
  over.abort();
}

/** Resolves when this tab is to hang up, and throws when the stream breaks or ends. */
async function readStream<T>(path: string, silenceMs: number, stop: AbortSignal, onData: (data: T) => void) {
  const connection = new AbortController();
  const { signal } = connection;
  let hungUp = false;
  const hangUp = () => {
    hungUp = true;
    connection.abort();
  };
  stop.addEventListener("abort", hangUp, { signal });
  turn.addEventListener("lost", hangUp, { signal });
  const expectNews = () => setTimeout(() => connection.abort(), silenceMs);
  let timer = expectNews();
  try {
    for await (const data of events<T>(path, signal)) {
      onData(data);
      if (!hasTurn) return;
      clearTimeout(timer);
      timer = expectNews();
    }
    // As it does when the visitor is given another role.
    refusals.dispatchEvent(new Event("refused"));
    throw new Error("the stream has ended");
  } catch (error) {
    if (!hungUp) throw error;
  } finally {
    clearTimeout(timer);
    connection.abort();
  }
}

/** `at` is when `data` came, by `performance.now()`. With a `problem`, `data` is the last that was known. */
export type Streamed<T> = { data?: T; at: number; problem?: string };

/** Follows a stream, and reconnects for as long as it is shown. */
export function useStream<T>(path: string, { silenceMs = SILENCE_MS, active = true } = {}): Streamed<T> {
  const [live, setLive] = useState<Streamed<T>>({ at: 0 });
  useEffect(() => {
    if (!active) return undefined;
    const stop = new AbortController();
    const { signal } = stop;
    async function follow() {
      for (; !signal.aborted; await pause()) {
        try {
          await readStream<T>(path, silenceMs, signal, (data) => setLive({ data, at: performance.now() }));
        } catch (error) {
          const refused = error instanceof ApiError && [403, 404].includes(error.status);
          const waiting = hasStatus(error, 503) ? `${sentence(error)} Trying again…` : LOST;
          setLive((last) => ({ ...last, problem: refused ? sentence(error) : waiting }));
          if (refused) return;
        }
      }
    }
    takeTurn();
    for (const type of ["focus", "pointerdown"]) addEventListener(type, takeTurn, { signal });
    void follow();
    return () => stop.abort();
  }, [path, silenceMs, active]);
  return live;
}
