// A thread that asks for a URL until it is told to stop, on a new connection each time, as a load balancer does.
import { once } from "node:events";
import { get } from "node:http";
import { setTimeout } from "node:timers/promises";
import { parentPort, workerData as url } from "node:worker_threads";

async function probe() {
  const began = performance.now();
  const [reply] = await once(
    get(url, { agent: false }).on("error", () => {}),
    "response",
  );
  await once(reply.resume(), "end");
  return performance.now() - began;
}

const state = { stopped: false };
parentPort.once("message", () => (state.stopped = true));
await probe();
parentPort.postMessage("ready");
const times = [];
while (!state.stopped)
  times.push(
    await setTimeout(20)
      .then(probe)
      .catch(() => Infinity),
  );
parentPort.postMessage(times);
