import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { createSiebel } from "../../src/siebel/client.ts";
import { siebelSettings } from "../../src/siebel/settings.ts";
import { startSiebelSimulator } from "../../src/simulator/siebel.ts";
import { afterTest } from "../support/cleanup.js";
import { memoryStore, testContext } from "../support/context.js";

export const call = { signal: new AbortController().signal };
export const login = { username: "EAIUSER", password: "s3cret <&> pässword" };

export const at = (MCA_RoutingStatus, MediaURL, fields) => ({ MediaURL, MCA_RoutingStatus, ...fields });
export const ids = (count) => Array.from({ length: count }, (_, index) => `1-${index}`);

export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error("it should have failed")),
    (error) => error,
  );

/** `tls` holds PEM text, as it does once the config is loaded. */
export function connect({ tls = {}, ...config }, { store = memoryStore(), clock } = {}) {
  const context = testContext(clock);
  const settings = { ...siebelSettings.parse(config), tls };
  const siebel = createSiebel(settings, store, context);
  // Not awaited: on a fake clock, a log-off that hangs would never end.
  afterTest(() => void siebel.close());
  return { siebel, context, settings };
}

export async function simulate(options = {}) {
  const simulator = await startSiebelSimulator({ ...login, ...options });
  afterTest(() => simulator.close());
  return simulator;
}

/** A client that is logged in to a simulator. */
export async function rig(config = {}, { clock, ...options } = {}) {
  const simulator = await simulate(options);
  return { simulator, ...connect({ url: simulator.url, ...login, ...config }, { clock }) };
}

/** Holds the simulator's replies, or those to one operation, back until the result is called. */
export function holdReplies(simulator, only) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  simulator.beforeReply = (operation) => (only && only !== operation ? undefined : released);
  return release;
}

/** A server that keeps its requests in `requests` and leaves the reply to `answer(response, request)`. */
export async function serve(answer) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const seen = { url: request.url, headers: request.headers, body: await text(request) };
    requests.push(seen);
    answer(response, seen);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/`, requests, server };
}
