// What the library's nested errors mean, in words for the administrator.
import { codeOf, messageOf, Unavailable } from "../../base/errors.ts";

/** The error and all that it wraps, outermost first. */
export function causesOf(error: unknown): unknown[] {
  if (!(error instanceof Error)) return [error];
  const inner: unknown[] = error instanceof AggregateError ? error.errors : error.cause ? [error.cause] : [];
  return [error, ...inner.flatMap(causesOf)];
}

/** The protocol's name for it. The library has words of its own for a topic that is not there. */
function nameOf(error: unknown): string {
  if (messageOf(error).startsWith("Unknown topic ")) return "UNKNOWN_TOPIC_OR_PARTITION";
  return String((error as { apiId?: string } | undefined)?.apiId ?? codeOf(error));
}

const lookUp = (meanings: Record<string, string>, error: unknown): string | undefined =>
  causesOf(error)
    .map((each) => meanings[nameOf(each)])
    .find(Boolean);

/** The broker answered, and the fault lies with the message. */
const WRITE_REFUSALS = {
  UNKNOWN_TOPIC_OR_PARTITION: "there is no such topic; create it",
  TOPIC_AUTHORIZATION_FAILED: "this user may not write to the topic",
  CLUSTER_AUTHORIZATION_FAILED: "this user may not write to the topic, or before Kafka 2.8 lacks IdempotentWrite",
  INVALID_TOPIC_EXCEPTION: "nothing can be written to that topic",
  MESSAGE_TOO_LARGE: "the message is larger than the topic's max.message.bytes",
  RECORD_LIST_TOO_LARGE: "the message is larger than the topic's segments",
  INVALID_RECORD: "the broker finds the message invalid; a compacted topic needs an id",
};

const READ_REFUSALS = {
  TOPIC_AUTHORIZATION_FAILED: "this user may not read it",
  CORRUPT_MESSAGE: "its next batch is corrupt: move the group's offset past it",
  PLT_KFK_UNSUPPORTED_COMPRESSION: `it is compressed with zstd, which needs Node 22.22 or later, and this is Node ${process.versions.node}: upgrade Node, and no message is skipped`,
};

const OUTAGES = {
  GROUP_AUTHORIZATION_FAILED: "this user may not read the group that kafka.consumerGroup names",
  INVALID_SESSION_TIMEOUT: "kafka.sessionTimeout is outside what the broker allows",
};

/** Hanging up is all that a broker says to a client that lacks TLS or a login. The library drops a TLS alert. */
const HUNG_UP =
  "the broker closed the connection; if that lasts, check that kafka.tls, its client certificate and kafka.sasl fit the port";

export const writeRefusalIn = (error: unknown) => lookUp(WRITE_REFUSALS, error);
export const readRefusalIn = (error: unknown) => lookUp(READ_REFUSALS, error);

export function outage(error: unknown): Unavailable {
  const causes = causesOf(error);
  // What follows a failure is often only that the connection is gone, so the first is the one that tells.
  const root = causes.find((each) => causesOf(each).length === 1);
  const { serverErrorMessage } = (root ?? {}) as { serverErrorMessage?: string | null };
  const cause = lookUp(OUTAGES, error) ?? (serverErrorMessage || messageOf(root));
  if (/^(Connection closed|Broker requires TLS)/.test(cause)) return new Unavailable(HUNG_UP);
  return new Unavailable(cause.replace(/\.?\s*$/, ""));
}
