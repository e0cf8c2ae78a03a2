// With --import, this gives a daemon that runs from dist/ a FakeBroker in place of its Kafka client. The broker has the
// messages in the file FAKE_KAFKA, by topic, and appends what is published to FAKE_KAFKA.sent.
import { appendFileSync, readFileSync } from "node:fs";
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const CLIENT = new URL("../../../dist/kafka/client/connect.js", import.meta.url).href;
const ERRORS = new URL("../../../dist/base/errors.js", import.meta.url).href;

export async function resolve(specifier, context, next) {
  if (specifier.endsWith("/src/base/errors.ts")) return next(ERRORS, context);
  const resolved = await next(specifier, context);
  return resolved.url === CLIENT ? next(import.meta.url, context) : resolved;
}

let FakeBroker;
if (isMainThread) {
  register(import.meta.url);
  ({ FakeBroker } = await import("../../kafka/fake-broker.js"));
}

export function connect() {
  const file = process.env.FAKE_KAFKA;
  const topics = JSON.parse(readFileSync(file, "utf8"));
  const broker = new FakeBroker(Object.keys(topics));
  for (const [topic, values] of Object.entries(topics))
    for (const value of values) broker.add(topic, JSON.stringify(value));
  const client = broker.connect();
  const send = (message) => (appendFileSync(`${file}.sent`, `${JSON.stringify(message)}\n`), client.send(message));
  return { ...client, send };
}
