import { setImmediate } from "node:timers/promises";
import type { Context as Request } from "hono";
import { streamSSE } from "hono/streaming";
import type { Clock } from "../base/clock.ts";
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
    const { watchAccess, stillAllowed } = c.var;
    let onChange = () => {};
    const changed = () => onChange();
    const stops = [source.watch?.(changed), watchAccess(changed)];
    stream.onAbort(changed);
    try {
      while (!stream.aborted && stillAllowed()) {
        const change = new Promise<void>((resolve) => (onChange = resolve));
        const state: unknown = await source.read();
        if (state === undefined) break;
        await stream.writeSSE({ event: source.event, data: JSON.stringify(state), retry: 1000 });
        const cancelTimer = clock.after(source.everyMs ?? 15_000, changed);
        await change;
        cancelTimer();
        // Changes that come together are sent as one.
        await setImmediate();
      }
    } finally {
      for (const stop of stops) stop?.();
    }
  });
}
