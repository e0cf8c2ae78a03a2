import type { Context as Request } from "hono";
import { streamSSE } from "hono/streaming";
import { sleep, type Clock } from "../base/clock.ts";
import type { AdminEnv } from "./visitor.ts";

type Source = {
  event: string;
  /** The whole of the current state. Undefined ends the stream. */
  read(): unknown;
  /** Calls `changed` whenever `read` may give something new. The result stops it. */
  watch?(changed: () => void): () => void;
  /** The state is sent this often even without a change, which keeps proxies from hanging up. */
  everyMs?: number;
};

/**
 * Server-sent events that each carry the whole state, so a client that reconnects has missed nothing,
 * and one that reads slowly skips states instead of piling them up here.
 */
export function streamState(c: Request<AdminEnv>, source: Source, clock: Clock): Response {
  // Nothing would read the stream, or ever cancel it.
  if (c.req.method === "HEAD") return c.body(null, 200, { "content-type": "text/event-stream" });
  c.header("x-accel-buffering", "no");
  return streamSSE(c, async (stream) => {
    let change = new AbortController();
    const stops = [source.watch?.(() => change.abort()), c.var.watchAccess(() => change.abort())];
    stream.onAbort(() => change.abort());
    try {
      while (!stream.aborted && c.var.stillAllowed()) {
        change = new AbortController();
        const state: unknown = await source.read();
        if (state === undefined) break;
        await stream.writeSSE({ event: source.event, data: JSON.stringify(state), retry: 1000 });
        await sleep(clock, source.everyMs ?? 15_000, change.signal);
      }
    } finally {
      for (const stop of stops) stop?.();
    }
  });
}
