// Where a topic's partitions stand, and their messages. None of this needs a member of the group.
import { Consumer, FetchIsolationLevels, IS_CONTROL, ListOffsetTimestamps } from "@platformatic/kafka";
import type { BaseOptions, KafkaRecord, RecordsBatch } from "@platformatic/kafka";
import type { Incoming, Offsets } from "../broker.ts";

const LONGEST_WAIT = 500;
/** A batch that is larger comes all the same, when it is the first. */
const BYTES_PER_PARTITION = 2 ** 20;
const BYTES_PER_FETCH = 10 * 2 ** 20;
/** Of a batch's attributes: the broker's time stands for each record's. */
const LOG_APPEND_TIME = 1 << 3;

/** A partition, and the offset that is to be read next. */
export type Cursor = { partition: number; next: bigint };
/** `next` is also past what aborted transactions and their markers take up. */
export type Fetched = Cursor & { messages: Incoming[] };

/** It joins no group. Its caller tries again, with a new one. */
export const readerFor = (groupId: string) => (options: BaseOptions) =>
  new Consumer({ ...options, groupId, retries: 0 });

export async function offsetsOf(reader: Consumer, topic: string): Promise<Offsets[]> {
  const list = async (timestamp: bigint) => {
    const isolationLevel = FetchIsolationLevels.READ_UNCOMMITTED;
    return (await reader.listOffsets({ topics: [topic], timestamp, isolationLevel })).get(topic) ?? [];
  };
  const starts = await list(ListOffsetTimestamps.EARLIEST);
  const commits = await reader.listCommittedOffsets({ topics: [{ topic, partitions: [...starts.keys()] }] });
  // Last, so that no commit is beyond it.
  const ends = await list(ListOffsetTimestamps.LATEST);
  return starts.map((start, partition) => {
    const committed = commits.get(topic)?.[partition] ?? -1n;
    return { topic, partition, start, end: ends[partition] ?? start, ...(committed >= 0n && { committed }) };
  });
}

/** One broker's share of a topic. `topicId` changes when a topic is made anew, and the cursors then mean nothing. */
export type Led = { topic: string; topicId: string; node: number; cursors: Cursor[] };

export async function byLeader(reader: Consumer, topic: string, cursors: Cursor[]): Promise<Led[]> {
  const { id: topicId = "", partitions = [] } = (await reader.metadata({ topics: [topic] })).topics.get(topic) ?? {};
  const leaderOf = ({ partition }: Cursor) => partitions[partition]?.leader ?? -1;
  return Array.from(new Set(cursors.map(leaderOf)), (node) => ({
    topic,
    topicId,
    node,
    cursors: cursors.filter((each) => leaderOf(each) === node),
  }));
}

/** The values of a name that comes twice are joined, as in HTTP. */
function headersOf({ headers }: KafkaRecord): Record<string, string> {
  const texts = new Map<string, string>();
  for (const [name, text] of headers.map((pair) => pair.map((bytes) => String(bytes ?? "")) as [string, string])) {
    texts.set(name, texts.has(name) ? `${texts.get(name)},${text}` : text);
  }
  return Object.fromEntries(texts);
}

function messagesIn(batch: RecordsBatch, topic: string, { partition, next }: Cursor): Incoming[] {
  if (batch.attributes & IS_CONTROL) return [];
  return batch.records.flatMap((record) => {
    const { offsetDelta, timestampDelta, key, value } = record;
    const offset = batch.firstOffset + BigInt(offsetDelta);
    if (offset < next) return [];
    const time = batch.attributes & LOG_APPEND_TIME ? batch.maxTimestamp : batch.firstTimestamp + timestampDelta;
    return {
      topic,
      partition,
      offset: String(offset),
      timestamp: Number(time),
      key,
      value,
      headers: headersOf(record),
    };
  });
}

/** What follows the cursors, for the partitions that have any. The library empties the batches that were aborted. */
export async function fetchFrom(reader: Consumer, { topic, topicId, node, cursors }: Led): Promise<Fetched[]> {
  const usual = { currentLeaderEpoch: -1, lastFetchedEpoch: -1, partitionMaxBytes: BYTES_PER_PARTITION };
  const partitions = cursors.map(({ partition, next }) => ({ ...usual, partition, fetchOffset: next }));
  if (!reader.topics.has(topic)) reader.topics.track(topic);
  const { responses } = await reader.fetch({
    node,
    topics: [{ topicId, partitions }],
    isolationLevel: FetchIsolationLevels.READ_COMMITTED,
    maxWaitTime: LONGEST_WAIT,
    maxBytes: BYTES_PER_FETCH,
  });
  const answers = responses.flatMap((each) => (each.topicId === topicId ? each.partitions : []));
  return cursors.flatMap((cursor) => {
    const batches = answers.find(({ partitionIndex }) => partitionIndex === cursor.partition)?.records ?? [];
    const last = batches.at(-1);
    if (!last) return [];
    const messages = batches.flatMap((batch) => messagesIn(batch, topic, cursor));
    return { partition: cursor.partition, next: last.firstOffset + BigInt(last.lastOffsetDelta) + 1n, messages };
  });
}
