// What finished messages have left behind, so that one that comes again or late cannot undo a later one.
import { LRUCache } from "lru-cache";
import { forEachGently } from "../base/each.ts";
import type { Fact, Header } from "../spool/event-file.ts";
import { readHistory } from "../spool/history-reader.ts";
import type { Known } from "../spool/history.ts";
import { encodeKey, parseFileName } from "../spool/names.ts";
import type { Spool } from "../spool/spool.ts";
import { isBefore, MESSAGE, tryMessage, type Action, type MessageFact, type Position } from "./message.ts";

/** Records whose past is kept, so that a busy one's is not read from the history at each message. */
const MOST_PASTS = 5000;
/** The history is indexed by a message's record, so it cannot be asked for requests about any other task. */
const MOST_INDIRECT = 50_000;
/** Unlike `max`, this sets no memory aside. */
const bounded = (maxSize: number) => ({ maxSize, sizeCalculation: () => 1 });

export type PastRequest = Position & { action: Action };

/** One record's finished messages, folded. */
type Past = {
  /** The history's count when it was read. */
  asOf: number;
  /** For each partition, the highest offset and time. */
  marks: Map<string, { offset: bigint; timestamp: number }>;
  /** The last one about the task that has the record's id. */
  request?: PastRequest | undefined;
};

const streamOf = ({ topic, partition }: Position) => `${topic} ${partition}`;

/** Whether `request` was written after `message`. */
export const overtakes = (request: PastRequest, message: Position): boolean =>
  isBefore(message, request) && message.timestamp <= request.timestamp;

const lastOf = (known: PastRequest | undefined, next: PastRequest) => (known && overtakes(known, next) ? known : next);

/** What a message asked for and was granted. It is `direct` if the task has the id of the message's record. */
function requestIn(header: Header, facts: Fact[]) {
  const message = tryMessage(header);
  const decided = (facts as MessageFact[]).findLast((each) => each.fact === "decided");
  const handed = (facts as MessageFact[]).findLast((each) => each.fact === "handed");
  if (!message || !decided?.action || !decided.mediaUrl || !handed || handed.superseded) return undefined;
  const { topic, partition, offset, timestamp } = message;
  const { action, mediaUrl } = decided;
  const direct = parseFileName(`${header.event}.evt`)?.key === encodeKey(MESSAGE, mediaUrl);
  return { mediaUrl, direct, request: { topic, partition, offset, timestamp, action } };
}

function fold(past: Past, header: Header, facts: Fact[]): void {
  const message = tryMessage(header);
  if (!message) return;
  const [offset, { timestamp }] = [BigInt(message.offset), message];
  const mark = past.marks.get(streamOf(message));
  const overtaken = mark && mark.offset > offset && mark.timestamp >= timestamp;
  if (!overtaken) past.marks.set(streamOf(message), { offset, timestamp: Math.max(timestamp, mark?.timestamp ?? 0) });
  const made = requestIn(header, facts);
  if (made?.direct) past.request = lastOf(past.request, made.request);
}

/** Answers from all of the kept history, which must have been loaded. Its questions may throw DiskFault. */
export class Memory {
  readonly #spool: Spool;
  readonly #pasts = new LRUCache<string, Past>(bounded(MOST_PASTS));
  /** Read with `peek`, so that what was written longest ago goes first. */
  readonly #indirect = new LRUCache<string, PastRequest>(bounded(MOST_INDIRECT));

  constructor(spool: Spool) {
    this.#spool = spool;
  }

  /** Reads the latest requests that handlers made about tasks other than their messages' records. */
  async loadIndirect(): Promise<void> {
    const { disk, root, simulated } = this.#spool;
    const found = [];
    let records = 0;
    const wanted = (line: string) => ++records >= MOST_INDIRECT || line.includes('"fact":"handed"');
    for await (const { kind, header, facts } of readHistory(disk, root, wanted)) {
      const made = kind === MESSAGE && Boolean(header.simulated) === simulated && requestIn(header, facts);
      if (made && !made.direct) found.push(made);
      if (records >= MOST_INDIRECT) break;
    }
    for (const { mediaUrl, request } of found.reverse()) this.#keepIndirect(mediaUrl, request);
  }

  /** Call it for a message that is done, before its file goes. */
  add(header: Header, facts: Fact[]): void {
    const made = requestIn(header, facts);
    if (made && !made.direct) this.#keepIndirect(made.mediaUrl, made.request);
  }

  /** A topic that was made anew uses its offsets again, but with later times. */
  async isReplay(key: string, message: Position): Promise<boolean> {
    const mark = (await this.#pastOf(key)).marks.get(streamOf(message));
    const { offset, timestamp } = message;
    return mark !== undefined && BigInt(offset) <= mark.offset && timestamp > 0 && timestamp <= mark.timestamp;
  }

  /** Of the requests about this task that have been carried out, the one that was written last. */
  async lastRequest(mediaUrl: string): Promise<PastRequest | undefined> {
    const { request } = await this.#pastOf(encodeKey(MESSAGE, mediaUrl));
    const indirect = this.#indirect.peek(mediaUrl);
    return indirect ? lastOf(request, indirect) : request;
  }

  #keepIndirect(mediaUrl: string, request: PastRequest): void {
    this.#indirect.set(mediaUrl, lastOf(this.#indirect.peek(mediaUrl), request));
  }

  async #pastOf(key: string): Promise<Past> {
    const { history } = this.#spool;
    const before = this.#pasts.get(key);
    // A copy, since a read may fail halfway, and another caller may be reading too.
    const past: Past = { asOf: history.count, marks: new Map(before?.marks), request: before?.request };
    const unread = history.all(key, before?.asOf);
    if (unread.length === 0) return past;
    await forEachGently(unread, async (known: Known) => {
      const record = await history.read(known);
      if (record) fold(past, record.header, record.facts);
    });
    this.#pasts.set(key, past);
    return past;
  }
}
