// Counts the history. Each day's counts are written together with how far they reach, so no crash loses or doubles one.
import { LRUCache } from "lru-cache";
import { Unavailable } from "../base/errors.ts";
import { KeyedLock } from "../base/keyed-lock.ts";
import type { AgentTime } from "../routers/managed.ts";
import { readLines } from "../spool/days.ts";
import { isMissing } from "../spool/disk.ts";
import { historyFiles, parseLine } from "../spool/history-reader.ts";
import { ownPath } from "../spool/layout.ts";
import { TASK } from "../spool/names.ts";
import type { Basis } from "./basis.ts";
import { contributionsOf } from "./contributions.ts";
import type { Dimension, Ledger, StoredRow } from "./counts.ts";
import { StatisticsFiles, type StatisticsPlace } from "./files.ts";

/** After a write to the history has failed halfway, its records are there twice, close together. */
const RECENT = { ids: 10_000, bytes: 2 ** 20 };
const OPENS_WITH_ID = /^\0*\{"id":"([^"]+)".*\}\s*$/;

export class Statistics {
  readonly files: StatisticsFiles;
  basis: Basis;
  readonly #place: StatisticsPlace;
  readonly #lock = new KeyedLock();
  readonly #recent = new LRUCache<string, true>({ maxSize: RECENT.ids, sizeCalculation: () => 1 });
  /** Both by the history's day: how many of its bytes are counted, and the counts that are ahead of their file. */
  readonly #covered = new Map<string, number>();
  readonly #unsaved = new Map<string, Ledger>();
  /** By local day. */
  readonly #unsavedTimes = new Map<string, Map<string, AgentTime>>();
  #isStopping = false;

  constructor(place: StatisticsPlace, basis: Basis) {
    this.#place = place;
    this.files = new StatisticsFiles(place);
    this.basis = basis;
  }

  /** Every other method is for its `action`. */
  exclusively<T>(action: () => Promise<T>): Promise<T> {
    return this.#lock.run("", action);
  }

  /** Counts what is new in the history from that day on, and tells of each task that it meets. */
  async catchUp(firstDay: string, onFinished?: (id: string) => void): Promise<void> {
    const { disk, root } = this.#place;
    const days = (await historyFiles(disk, root)).map((name) => name.slice(0, 10)).filter((day) => day >= firstDay);
    for (const day of days) {
      if (this.#isStopping) throw new Unavailable("evtspool is stopping");
      await this.#countDay(day, day === days.at(-1), onFinished).catch((error) =>
        isMissing(error) ? undefined : Promise.reject(error),
      );
    }
  }

  /** A first count of a long history must not hold up a stop. */
  interrupt(): void {
    this.#isStopping = true;
  }

  hasLatelyCounted(id: string): boolean {
    return this.#recent.has(id);
  }

  async addAgentTimes(day: string, more: Map<string, AgentTime>): Promise<void> {
    const worked = [...more].filter(([, { readyMs }]) => readyMs > 0);
    if (worked.length === 0) return;
    const times = await this.agentTimes(day);
    for (const [id, { readyMs, busyMs }] of worked) {
      const before = times.get(id) ?? { readyMs: 0, busyMs: 0 };
      times.set(id, { readyMs: before.readyMs + readyMs, busyMs: before.busyMs + busyMs });
    }
    this.#unsavedTimes.set(day, times);
  }

  async agentTimes(day: string): Promise<Map<string, AgentTime>> {
    return this.#unsavedTimes.get(day) ?? this.files.agentTimes(day);
  }

  /** The rows of all tasks that finished on that day or later, some at a time. */
  async *rows(by: Dimension, firstDay: string): AsyncGenerator<StoredRow[]> {
    for (const file of await this.files.list()) {
      const isReplaced = file.kind === "tasks" && this.#unsaved.has(file.day);
      if (file.kind !== "agents" && file.day >= firstDay && !isReplaced) yield await this.files.rows(file, by);
    }
    for (const ledger of this.#unsaved.values()) yield ledger.rows(by);
  }

  async save(): Promise<void> {
    for (const [day, ledger] of this.#unsaved) {
      await this.files.writeLedger({ kind: "tasks", day }, ledger, this.#covered.get(day) ?? 0);
      this.#unsaved.delete(day);
    }
    for (const [day, times] of this.#unsavedTimes) {
      await this.files.writeAgentTimes(day, times);
      this.#unsavedTimes.delete(day);
    }
  }

  async #countDay(day: string, isLatest: boolean, onFinished?: (id: string) => void): Promise<void> {
    const { disk, root, simulated, spool } = this.#place;
    const path = ownPath(root, "history", `${day}.jsonl`);
    const size = await (spool?.history.sizeOf(`${day}.jsonl`) ?? disk.stat(path).then((file) => file?.size ?? 0));
    const known = this.#covered.get(day);
    const covered = known ?? (await this.files.covered(day));
    // An administrator has deleted the day's file, and it has begun anew.
    const from = covered > size ? 0 : covered;
    if (known === undefined && (isLatest || from < size)) {
      await readLines(disk, path, Math.max(0, from - RECENT.bytes), from, (line) => {
        const id = OPENS_WITH_ID.exec(line)?.[1];
        if (id) this.#recent.set(id, true);
      });
    }
    this.#covered.set(day, from);
    if (covered === size) return;
    const ledger = this.#unsaved.get(day) ?? (await this.files.ledger(day));
    this.#unsaved.set(day, ledger);
    const end = await readLines(disk, path, from, size, (line, offset, length) => {
      const record = parseLine(line);
      if (!record) return;
      this.#covered.set(day, offset + length);
      const { id, kind, header, finished } = record;
      if (kind !== TASK || Boolean(header.simulated) !== simulated || this.#recent.has(id)) return;
      this.#recent.set(id, true);
      onFinished?.(id);
      for (const each of contributionsOf({ ...record, facts: record.facts ?? [] }, this.basis, Date.parse(finished)))
        ledger.add(each);
    });
    this.#covered.set(day, Math.max(end, this.#covered.get(day) ?? 0));
  }
}
