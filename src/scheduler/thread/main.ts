// What runs in a step thread. It imports little, since a thread may be started for each suspect.
import { setImmediate } from "node:timers/promises";
import { parentPort } from "node:worker_threads";
import { createBirpc } from "birpc";
import { loadFunction } from "../../base/modules.ts";
import { pack, unpack, type DaemonSide, type ThreadSide } from "./messages.ts";

const running = new Map<number, AbortController>();

/** A task's fields are text, and other values, such as functions, may not be able to leave the thread. */
function fieldsOf(returned: unknown): unknown {
  const flat = (value: unknown) => (Object(value) === value || typeof value === "symbol" ? {} : value);
  if (typeof returned !== "object" || returned === null || Array.isArray(returned)) return flat(returned);
  return Object.fromEntries(Object.entries(returned).map(([name, value]) => [name, flat(value)]));
}

const functions: ThreadSide = {
  load: ({ path, role }) => pack(async () => void (await loadFunction(path, role))),

  run: (id, { path, role }, argument, extras, callbacks) =>
    pack(async () => {
      const abort = new AbortController();
      const callBack = (name: string) => async (given: unknown) => unpack(await daemon.callBack(name, given));
      const call = { ...extras, ...Object.fromEntries(callbacks.map((name) => [name, callBack(name)])) };
      running.set(id, abort);
      try {
        const step = await loadFunction<(...given: unknown[]) => unknown>(path, role);
        abort.signal.throwIfAborted();
        return fieldsOf(await step(argument, { ...call, signal: abort.signal }));
      } finally {
        running.delete(id);
        // The thread may be ended as soon as it answers.
        for (const stream of [process.stdout, process.stderr])
          if (stream.writableLength > 0) await new Promise((resolve) => stream.write("", resolve));
      }
    }),

  async isIdle() {
    await setImmediate();
    return process.getActiveResourcesInfo().every((kind) => kind === "MessagePort");
  },

  abort(id, reason) {
    running.get(id)?.abort(new Error(reason));
    running.delete(id);
  },
};

const daemon = createBirpc<DaemonSide, ThreadSide>(functions, {
  post: (message) => parentPort?.postMessage(message),
  on: (listener) => void parentPort?.on("message", listener),
  timeout: -1,
});
