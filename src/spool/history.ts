import { join } from "node:path";
import { LRUCache } from "lru-cache";
import type { Clock } from "../base/clock.ts";
import type { Disk } from "./disk.ts";
import type { Durable } from "./durable.ts";
import { writeLines } from "./event-file.ts";
import { historyFiles, historyFolder, readHistory, type Finished } from "./history-reader.ts";
import { encodeKey } from "./names.ts";
import { sharedWork } from "./shared-work.ts";

/** How many of the latest finished events are kept in mind, across restarts too. */
export const REMEMBERED = 50_000;

/** `number` counts the events finished in this run, and is 0 for those of earlier runs. */
export type Recent = { id: string; key: string; status: string | undefined; unconfirmed?: true; number: number };

const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10);

/** Writes finished events to a file a day, and knows the latest ones. */
export class History {
  readonly #place: { disk: Disk; durable: Durable; root: string; keepMs: number; simulated: boolean };
  readonly #clock: Clock;
  readonly #flush = sharedWork(() => this.#write());
  /** Read with `has` only, so that events are forgotten in the order in which they finished. */
  readonly #byId = new LRUCache<string, Recent>({
    // Unlike `max`, this sets no memory aside in advance.
    maxSize: REMEMBERED,
    sizeCalculation: () => 1,
    dispose: (oldest) => {
      if (this.#byKey.get(oldest.key) === oldest) this.#byKey.delete(oldest.key);
    },
  });
  readonly #byKey = new Map<string, Recent>();
  #count = 0;
  #unwritten: Finished[] = [];
  /** The file that is known to exist and to end in a whole line. */
  #openPath: string | undefined;

  constructor(place: { disk: Disk; durable: Durable; root: string; keepMs: number; simulated: boolean }, clock: Clock) {
    this.#place = place;
    this.#clock = clock;
  }

  /** Events finished in this run so far. */
  get count(): number {
    return this.#count;
  }

  latest(key: string): Recent | undefined {
    return this.#byKey.get(key);
  }

  has(id: string): boolean {
    return this.#byId.has(id);
  }

  /** Call it once, before the first `add`. */
  async load(): Promise<void> {
    const { disk, root, simulated } = this.#place;
    const found: Recent[] = [];
    for await (const { id, kind, key, status, unconfirmed, header } of readHistory(disk, root)) {
      if (Boolean(header.simulated) !== simulated) continue;
      if (found.push({ id, key: encodeKey(kind, key), status, unconfirmed, number: 0 }) === REMEMBERED) break;
    }
    for (const recent of found.reverse()) this.#remember(recent);
  }

  /** Resolves once on disk. */
  async add(record: Finished, key: string): Promise<void> {
    this.#unwritten.push(record);
    await this.#flush();
    this.#remember({
      id: record.id,
      key,
      status: record.status,
      unconfirmed: record.unconfirmed,
      number: ++this.#count,
    });
  }

  #remember(recent: Recent): void {
    this.#byId.set(recent.id, recent);
    this.#byKey.set(recent.key, recent);
  }

  async #write(): Promise<void> {
    const text = writeLines(this.#unwritten);
    this.#unwritten = [];
    const path = join(historyFolder(this.#place.root), `${dayOf(this.#clock.now())}.jsonl`);
    const opening = path === this.#openPath ? "" : await this.#open(path);
    this.#openPath = undefined;
    await this.#place.disk.append(path, opening + text, true);
    this.#openPath = path;
  }

  /** Gives what must be written first: a line break after a torn line. */
  async #open(path: string): Promise<string> {
    const { disk, durable, root, keepMs } = this.#place;
    const size = (await disk.stat(path))?.size;
    if (size === undefined) await durable.write(path, "");
    else await durable.syncFolder(historyFolder(root));
    const firstKept = dayOf(this.#clock.now() - keepMs);
    const expired = (await historyFiles(disk, root)).filter((name) => name < firstKept);
    await Promise.allSettled(expired.map((name) => disk.remove(join(historyFolder(root), name))));
    return size && (await disk.read(path, size - 1, 1))[0] !== 0x0a ? "\n" : "";
  }
}
