// One membership of the consumer group: it joins, reads what it is assigned, and leaves.
import { once } from "node:events";
import { Consumer, type ClusterMetadata } from "@platformatic/kafka";
import { unlessAborted } from "../../base/abort.ts";
import type { Recipient } from "../broker.ts";
import { REQUEST_TIMEOUT, type Clients } from "./clients.ts";
import { outage } from "./faults.ts";
import { readTopic } from "./topic-reader.ts";

/** The second is the name that 0.1.0 gives it. With no name in common, neither could join while the other is in. */
const PROTOCOLS = ["roundrobin", "RoundRobinAssigner"].map((name) => ({ name, version: 0 }));

const untilAborted = async (signal: AbortSignal) => signal.aborted || once(signal, "abort");

function openMember(clients: Clients): Consumer {
  const { consumerGroup: groupId, sessionTimeout } = clients.settings;
  return clients.open(
    (options) =>
      new Consumer({
        ...options,
        groupId,
        protocols: PROTOCOLS,
        sessionTimeout,
        heartbeatInterval: Math.min(3000, sessionTimeout / 3),
        rebalanceTimeout: sessionTimeout,
        // A join is answered only when a member that has died has timed out.
        requestTimeout: sessionTimeout + REQUEST_TIMEOUT,
      }),
  );
}

/** Calls `onChange` when a topic's number of partitions is not the one that was first seen. */
function watchPartitions(member: Consumer, onChange: () => void): void {
  const counts = new Map<string, number>();
  member.on("client:metadata", ({ topics }: ClusterMetadata) => {
    for (const [name, topic] of topics) {
      // The library may have forgotten a topic while it asked about others.
      if (!topic) continue;
      if (!counts.has(name)) counts.set(name, topic.partitionsCount);
      else if (counts.get(name) !== topic.partitionsCount) onChange();
    }
  });
}

export async function consume(clients: Clients, topics: string[], recipient: Recipient, signal: AbortSignal) {
  const member = openMember(clients);
  const over = new AbortController();
  const ending = AbortSignal.any([signal, over.signal, clients.ended]);
  let failure: unknown;
  const fail = (error: unknown) => {
    if (!ending.aborted) failure = error;
    over.abort();
  };
  let generation = new AbortController();
  member.on("error", fail);
  // The library would go on calling a coordinator that has left the cluster.
  member.on("consumer:heartbeat:error", ({ error }) => fail(error));
  member.on("consumer:group:join", () => generation.abort());
  // Only a join assigns new partitions.
  watchPartitions(member, () => over.abort());

  async function readAssigned(): Promise<void> {
    member.topics.trackAll(...topics);
    await unlessAborted(ending, () => clients.call(() => member.joinGroup()));
    while (!ending.aborted) {
      generation = new AbortController();
      const current = AbortSignal.any([ending, generation.signal]);
      const assignments = (member.assignments ?? []).filter(({ topic }) => topics.includes(topic));
      const readers = assignments.map((each) => readTopic({ clients, member, recipient, ...each }, current));
      await Promise.all([...readers, untilAborted(current)]);
    }
  }

  const running = readAssigned().catch(fail);
  await untilAborted(ending);
  await clients.briefly(running);
  await clients.close(member);
  if (!signal.aborted) failure ??= clients.ended.reason;
  if (failure) throw outage(failure);
}
