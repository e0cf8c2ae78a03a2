// What the largest lists cost, and how long they keep /healthz waiting. It reads /proc, so it needs Linux.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { afterTest } from "../support/cleanup.js";
import { startInSmallHeap } from "../support/largest.js";
import { peakMegabytes } from "./backlog.js";

export async function largestWith(prepare) {
  const send = prepare();
  const running = await startInSmallHeap();
  // A thread of its own, or the time that this one spends on the load would count as the daemon's.
  const prober = new Worker(new URL("prober.js", import.meta.url), {
    workerData: `${running.daemon.intakeUrl}/healthz`,
  });
  afterTest(() => prober.terminate());
  await once(prober, "message");
  const began = performance.now();
  await send(running);
  const seconds = (performance.now() - began) / 1000;
  prober.postMessage("stop");
  const [times] = await once(prober, "message");
  times.sort((a, b) => a - b);
  return {
    "seconds until all is stored": seconds,
    "/healthz in ms, p99": times[Math.floor(times.length * 0.99)],
    "/healthz in ms, slowest": times.at(-1),
    "peak RSS in MB": peakMegabytes(running.daemon.child.pid),
  };
}
