// The files of .evtspool/statistics. A simulated run has its own, so that its figures never pass for real ones.
import type { AgentTime } from "../routers/managed.ts";
import { parseJsonLine } from "../spool/days.ts";
import { isMissing, listIfThere, type Disk } from "../spool/disk.ts";
import { LARGEST_FILE, writeLines } from "../spool/event-file.ts";
import { ownPath, STATISTICS } from "../spool/layout.ts";
import type { Spool } from "../spool/spool.ts";
import { DIMENSIONS, Ledger, type Dimension, type StoredRow } from "./counts.ts";

/**
 * "tasks" counts a day of the history: line 1 says up to which byte, and a line of rows follows for each dimension.
 * "samples" is the same, made up for a simulated run. "agents" is the times of a local day.
 */
type FileKind = "tasks" | "samples" | "agents";
export type StatisticsFile = { kind: FileKind; day: string };

export type StatisticsPlace = {
  disk: Disk;
  root: string;
  simulated: boolean;
  /** For the daemon, which alone writes. */
  spool?: Pick<Spool, "durable" | "replica" | "history">;
};

export class StatisticsFiles {
  readonly #place: StatisticsPlace;
  readonly #prefix: string;

  constructor(place: StatisticsPlace) {
    this.#place = place;
    this.#prefix = place.simulated ? "simulated-" : "";
  }

  /** Oldest first. */
  async list(): Promise<StatisticsFile[]> {
    const { disk, root } = this.#place;
    const form = new RegExp(`^${this.#prefix}(\\d{4}-\\d\\d-\\d\\d)-(tasks|samples|agents)\\.jsonl$`);
    return (await listIfThere(disk, ownPath(root, STATISTICS))).sort().flatMap((name) => {
      const [, day, kind] = form.exec(name) ?? [];
      return day ? { kind: kind as FileKind, day } : [];
    });
  }

  async covered(day: string): Promise<number> {
    const [head] = await this.#read({ kind: "tasks", day }, [0], 100);
    return (head as { covered?: number } | undefined)?.covered ?? 0;
  }

  /** Only that line is parsed. */
  async rows(file: StatisticsFile, by: Dimension): Promise<StoredRow[]> {
    const [rows = []] = await this.#read(file, [1 + DIMENSIONS.indexOf(by)]);
    return rows as StoredRow[];
  }

  async ledger(day: string): Promise<Ledger> {
    const ledger = new Ledger();
    for (const by of DIMENSIONS) ledger.load(by, await this.rows({ kind: "tasks", day }, by));
    return ledger;
  }

  async agentTimes(day: string): Promise<Map<string, AgentTime>> {
    const [times = []] = await this.#read({ kind: "agents", day }, [0]);
    return new Map((times as [string, number, number][]).map(([id, readyMs, busyMs]) => [id, { readyMs, busyMs }]));
  }

  writeLedger(file: StatisticsFile, ledger: Ledger, covered: number): Promise<void> {
    return this.#write(file, [{ covered }, ...DIMENSIONS.map((by) => ledger.rows(by))]);
  }

  writeAgentTimes(day: string, times: Map<string, AgentTime>): Promise<void> {
    return this.#write({ kind: "agents", day }, [
      Array.from(times, ([id, { readyMs, busyMs }]) => [id, Math.round(readyMs), Math.round(busyMs)]),
    ]);
  }

  async remove(file: StatisticsFile): Promise<void> {
    const { disk, spool } = this.#place;
    await spool?.replica?.commitStored(this.#pathOf(file), undefined);
    await disk.remove(this.#pathOf(file));
  }

  #pathOf({ kind, day }: StatisticsFile): string {
    return ownPath(this.#place.root, STATISTICS, `${this.#prefix}${day}-${kind}.jsonl`);
  }

  async #read(file: StatisticsFile, numbers: number[], most = LARGEST_FILE): Promise<unknown[]> {
    const read = await this.#place.disk
      .read(this.#pathOf(file), 0, most)
      .catch((error) => (isMissing(error) ? undefined : Promise.reject(error)));
    const lines = read ? new TextDecoder().decode(read).split("\n") : [];
    return numbers.map((number) => parseJsonLine(lines[number] ?? ""));
  }

  async #write(file: StatisticsFile, lines: object[]): Promise<void> {
    const { durable, replica } = this.#place.spool as Spool;
    const [path, text] = [this.#pathOf(file), writeLines(lines)];
    await durable.write(path, text);
    await replica?.commitStored(path, text);
  }
}
