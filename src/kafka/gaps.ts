// Messages that Kafka no longer had when their turn came.
import { z } from "zod";
import type { Context, Store } from "../base/context.ts";
import { counted } from "../base/counts.ts";
import { messageOf } from "../base/errors.ts";
import type { Problem } from "../base/notices.ts";
import type { Offsets } from "./broker.ts";

const STORED_AS = "kafka-offsets";
/** Nothing brings the messages back, so the status shows a gap for a while. */
const SHOWN_FOR = 24 * 3_600_000;
const GAP = {
  code: "kafka-gap",
  remedy:
    "The spool is compared with Siebel at once, which takes over new tasks and withdraws those that have ended. " +
    "Have Siebel publish again whatever else the topic carried, and raise its retention.",
};

const stored = z.object({ group: z.string(), offsets: z.record(z.string(), z.string().regex(/^\d+$/)) });

const nameOf = (topic: string, partition: number) => `${topic}, partition ${partition}`;

/** What is missing between the offset that was to be read next and what the partition holds. */
export function describeGap({ topic, partition, start, end }: Offsets, next: bigint | undefined): string | undefined {
  if (next === undefined || (next >= start && next <= end)) return undefined;
  const where = `topic ${nameOf(topic, partition)}`;
  if (next > end) {
    return `${where} ends at offset ${end}, but was read up to ${next}: it was made anew, or has lost messages`;
  }
  return `${where} has lost ${counted(Number(start - next), "message")} unread, at offsets ${next} to ${start - 1n}`;
}

type GapParts = Context & { store: Store; group: string; compareWithSiebel(): void };

/** Kafka forgets an idle group's offsets about when it deletes the messages, so the spool keeps a copy of them. */
export class Gaps {
  readonly #parts: GapParts;
  readonly #offsets = new Map<string, string>();
  readonly #shown = new Map<string, { problem: Problem; until: number }>();
  #isSaved = true;

  constructor(parts: GapParts) {
    this.#parts = parts;
  }

  async load(): Promise<this> {
    const { store, group } = this.#parts;
    const { data } = stored.safeParse(await store.read(STORED_AS));
    if (data?.group === group) for (const [name, next] of Object.entries(data.offsets)) this.#offsets.set(name, next);
    return this;
  }

  get problems(): Problem[] {
    const now = this.#parts.clock.elapsed();
    return [...this.#shown.values()].flatMap(({ problem, until }) => (now < until ? problem : []));
  }

  committed(topic: string, partition: number, next: bigint): void {
    const name = nameOf(topic, partition);
    this.#isSaved &&= this.#offsets.get(name) === String(next);
    this.#offsets.set(name, String(next));
  }

  /** Call it before an offset past the gap is committed, so that a crash brings the alert again. */
  resuming(offsets: Offsets): void {
    const { clock, log, notices } = this.#parts;
    const { topic, partition, committed } = offsets;
    const about = nameOf(topic, partition);
    const copy = this.#offsets.get(about);
    const gap = describeGap(offsets, committed ?? (copy === undefined ? undefined : BigInt(copy)));
    if (!gap) return committed === undefined ? undefined : this.committed(topic, partition, committed);
    const message = `Kafka's ${gap}. Reading goes on from offset ${offsets.start}.`;
    // The commit may have failed.
    if (this.problems.some((each) => each.message === message)) return;
    log.error(message);
    notices.emit({ type: "trouble", ...GAP, message });
    const problem: Problem = { level: "notice", ...GAP, about, message, since: clock.now() };
    this.#shown.set(about, { problem, until: clock.elapsed() + SHOWN_FOR });
    this.#parts.compareWithSiebel();
  }

  /** A copy that is behind can only make a gap look larger. */
  async save(): Promise<void> {
    const { store, group, log } = this.#parts;
    if (this.#isSaved) return;
    this.#isSaved = true;
    try {
      await store.write(STORED_AS, { group, offsets: Object.fromEntries(this.#offsets) });
    } catch (error) {
      this.#isSaved = false;
      log.debug(`Kafka's offsets cannot be noted: ${messageOf(error)}`);
    }
  }
}
