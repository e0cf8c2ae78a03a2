// What finished messages have left behind, so that one that comes again or late cannot undo a later one.
import { LRUCache } from "lru-cache";
import type { Fact, Header } from "../spool/event-file.ts";
import { readHistory } from "../spool/history-reader.ts";
import { REMEMBERED } from "../spool/history.ts";
import { parseFileName } from "../spool/names.ts";
import type { Spool } from "../spool/spool.ts";
import { isBefore, MESSAGE, tryMessage, type Action, type MessageFact, type Position } from "./message.ts";

/** Read with `peek`, so that what was written longest ago goes first. Unlike `max`, this sets no memory aside. */
const BOUNDED = { maxSize: REMEMBERED, sizeCalculation: () => 1 };

export type PastRequest = Position & { action: Action };

const streamOf = (key: string, { topic, partition }: Position) => `${key} ${topic} ${partition}`;

export class Memory {
  /** For each record and partition, the highest offset and time. A record is forgotten as a whole or not at all. */
  readonly #marks = new LRUCache<string, { offset: bigint; timestamp: number }>(BOUNDED);
  readonly #requests = new LRUCache<string, PastRequest>(BOUNDED);

  /** Reads as far back in the history as the spool itself does. */
  static async load(spool: Spool): Promise<Memory> {
    const found: [Header, Fact[]][] = [];
    let records = 0;
    for await (const { kind, header, facts } of readHistory(spool.disk, spool.root)) {
      if (kind === MESSAGE && Boolean(header.simulated) === spool.simulated) {
        const brief = facts.map((fact) => ({ ...fact, task: undefined }));
        found.push([{ ...header, value: undefined, valueBase64: undefined }, brief]);
      }
      if (++records === REMEMBERED) break;
    }
    const memory = new Memory();
    for (const [header, facts] of found.reverse()) memory.add(header, facts);
    return memory;
  }

  /** Call it for a message that is done, before its file goes. */
  add(header: Header, facts: Fact[]): void {
    const message = tryMessage(header);
    if (!message) return;
    const { topic, partition, offset, timestamp } = message;
    const stream = streamOf(parseFileName(`${header.event}.evt`)?.key ?? "", message);
    const mark = this.#marks.peek(stream);
    const overtaken = mark && mark.offset > BigInt(offset) && mark.timestamp >= timestamp;
    if (!overtaken)
      this.#marks.set(stream, { offset: BigInt(offset), timestamp: Math.max(timestamp, mark?.timestamp ?? 0) });

    const decided = (facts as MessageFact[]).findLast((each) => each.fact === "decided");
    const handed = (facts as MessageFact[]).findLast((each) => each.fact === "handed");
    if (!decided?.action || !decided.mediaUrl || !handed || handed.superseded) return;
    const request = { topic, partition, offset, timestamp, action: decided.action };
    if (!this.laterThan(request, decided.mediaUrl)) this.#requests.set(decided.mediaUrl, request);
  }

  /** A topic that was made anew uses its offsets again, but with later times. */
  isReplay(key: string, message: Position): boolean {
    const mark = this.#marks.peek(streamOf(key, message));
    const { offset, timestamp } = message;
    return mark !== undefined && BigInt(offset) <= mark.offset && timestamp > 0 && timestamp <= mark.timestamp;
  }

  lastRequest(mediaUrl: string): PastRequest | undefined {
    return this.#requests.peek(mediaUrl);
  }

  /** A request about this task that was written after `message`, and has already been carried out. */
  laterThan(message: Position, mediaUrl: string): PastRequest | undefined {
    const last = this.#requests.peek(mediaUrl);
    return last && isBefore(message, last) && message.timestamp <= last.timestamp ? last : undefined;
  }
}
