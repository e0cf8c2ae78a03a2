// The library's own stream moves past deleted offsets without a word, and one topic's fault ends it for all. So each
// topic is fetched here, on connections of its own.
import { isDeepStrictEqual } from "node:util";
import type { Consumer } from "@platformatic/kafka";
import { unlessAborted } from "../../base/abort.ts";
import { backoff, sleep } from "../../base/clock.ts";
import { resumeAt, type Recipient } from "../broker.ts";
import type { Clients } from "./clients.ts";
import { outage, readRefusalIn } from "./faults.ts";
import { byLeader, fetchFrom, offsetsOf, readerFor, type Cursor, type Fetched, type Led } from "./partitions.ts";

/** Messages from one commit to the next: the most that a crash can bring again, for each partition. */
const COMMIT_EVERY = 500;
const FIRST_RETRY = 250;
const LONGEST_RETRY = 15_000;
/** Fewer failures in a row than this are a broker's restart or a new leader. */
const LASTING = 8;

export type Assigned = {
  clients: Clients;
  member: Consumer;
  recipient: Recipient;
  topic: string;
  partitions: number[];
};

/** Waits for all of them, so that nothing of this try runs beside the next. */
async function allOrFirstFailure(works: Promise<void>[], onFailure = () => {}): Promise<void> {
  const failures: unknown[] = [];
  await Promise.all(works.map((work) => work.catch((error) => (failures.push(error), onFailure()))));
  if (failures.length > 0) throw failures[0];
}

async function commit({ clients, member, recipient, topic }: Assigned, { partition, next }: Cursor): Promise<void> {
  await clients.call(() => member.commit({ offsets: [{ topic, partition, offset: next, leaderEpoch: -1 }] }));
  recipient.committed(topic, partition, next);
}

async function store(assigned: Assigned, { partition, next, messages }: Fetched, signal: AbortSignal): Promise<void> {
  let at = 0;
  do {
    const part = messages.slice(at, (at += COMMIT_EVERY));
    if (part.length > 0) await assigned.recipient.take(part);
    await commit(assigned, { partition, next: BigInt(messages[at]?.offset ?? next) });
  } while (at < messages.length && !signal.aborted);
}

/** From the committed offsets, until something fails, a partition has a new leader or the signal aborts. */
async function readOn(assigned: Assigned, reader: Consumer, signal: AbortSignal, onWorking: () => void) {
  const { clients, recipient, topic, partitions } = assigned;
  const over = new AbortController();
  const ending = AbortSignal.any([signal, over.signal]);
  const ask = <T>(action: () => Promise<T>) => unlessAborted(ending, () => clients.call(action));

  const cursors: Cursor[] = [];
  for (const offsets of await ask(() => offsetsOf(reader, topic))) {
    if (!partitions.includes(offsets.partition)) continue;
    const cursor = { partition: offsets.partition, next: resumeAt(offsets) };
    recipient.resuming(offsets);
    // A gap shows only against a committed offset, so a partition has one before its first message.
    if (cursor.next !== offsets.committed) await commit(assigned, cursor);
    cursors.push(cursor);
  }
  if (cursors.length < partitions.length) throw new Error("a broker does not know all of its partitions yet");

  const leaders = await ask(() => byLeader(reader, topic, cursors));
  const silent = new Set(leaders);
  async function follow(led: Led): Promise<void> {
    while (isDeepStrictEqual(await ask(() => byLeader(reader, topic, led.cursors)), [led])) {
      const fetched = await ask(() => fetchFrom(reader, led));
      await allOrFirstFailure(fetched.map((each) => store(assigned, each, ending)));
      for (const cursor of led.cursors) {
        cursor.next = fetched.find(({ partition }) => partition === cursor.partition)?.next ?? cursor.next;
      }
      if (silent.delete(led) && silent.size === 0) onWorking();
    }
    throw new Error("a partition has a new leader");
  }
  await allOrFirstFailure(leaders.map(follow), () => over.abort());
}

/** Resolves when the signal has aborted and what was being stored is committed. */
export async function readTopic(assigned: Assigned, signal: AbortSignal): Promise<void> {
  const { clients, recipient, topic } = assigned;
  const { clock, log } = clients.context;
  let failures = 0;
  const onWorking = () => ((failures = 0), recipient.blocked(topic, undefined));
  while (!signal.aborted) {
    const reader = clients.open(readerFor(clients.settings.consumerGroup));
    try {
      await readOn(assigned, reader, signal, onWorking);
    } catch (error) {
      if (signal.aborted) return;
      const refusal = readRefusalIn(error);
      const cause = refusal ?? outage(error).message;
      log.debug(`Reading the Kafka topic ${topic} failed, and is tried again: ${cause}`);
      if (++failures >= LASTING || refusal) recipient.blocked(topic, cause);
    } finally {
      void clients.close(reader);
    }
    await sleep(clock, backoff(failures, FIRST_RETRY, LONGEST_RETRY), signal);
  }
}
