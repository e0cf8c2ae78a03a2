// Counts and histograms, which can be added up in any order and hold nothing of a customer's.

/** In the order in which a file has them. `due` are the answered that had a time to answer, and `within` met it. */
const STORED_COUNTS = ["received", "answered", "canceled", "due", "within", "rejects", "missed", "transfers"] as const;
const LIVE_COUNTS = ["open", "overdue", "readyMs", "busyMs"] as const;
const ALL_COUNTS = [...STORED_COUNTS, ...LIVE_COUNTS];

export const DIMENSIONS = ["group", "queue", "agent"] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/** How many times fall into each bucket. */
type Histogram = number[];
export type Counts = Record<(typeof ALL_COUNTS)[number], number> & { waits: Histogram; handlings: Histogram };

/** What one task adds to one row. The times are in milliseconds. */
export type Contribution = Partial<Omit<Counts, "waits" | "handlings">> & {
  by: Dimension;
  day: string;
  name: string;
  wait?: number | undefined;
  handling?: number;
};

/** Each histogram is pairs of a bucket and its count. */
export type StoredRow = [day: string, name: string, counts: number[], waits: number[], handlings: number[]];

/** A bucket is 9% wider than the last, so its middle is within 5% of any time in it. The first is all under a second. */
const BUCKETS_PER_DOUBLING = 8;
const bucketOf = (ms: number) => (ms < 1000 ? 0 : 1 + Math.floor(BUCKETS_PER_DOUBLING * Math.log2(ms / 1000)));
const middleOf = (bucket: number) =>
  bucket === 0 ? 0 : Math.round(1000 * 2 ** ((bucket - 0.5) / BUCKETS_PER_DOUBLING));

function addTo(histogram: Histogram, bucket: number, count: number): void {
  while (histogram.length <= bucket) histogram.push(0);
  histogram[bucket] = (histogram[bucket] ?? 0) + count;
}

export const noCounts = (): Counts => ({
  ...(Object.fromEntries(ALL_COUNTS.map((name) => [name, 0])) as unknown as Counts),
  waits: [],
  handlings: [],
});

export function addContribution(counts: Counts, given: Contribution): void {
  for (const name of ALL_COUNTS) counts[name] += given[name] ?? 0;
  if (given.wait !== undefined) addTo(counts.waits, bucketOf(given.wait), 1);
  if (given.handling !== undefined) addTo(counts.handlings, bucketOf(given.handling), 1);
}

export function addCounts(counts: Counts, more: Counts): void {
  for (const name of ALL_COUNTS) counts[name] += more[name];
  for (const name of ["waits", "handlings"] as const)
    more[name].forEach((count, bucket) => addTo(counts[name], bucket, count));
}

export function addStored(counts: Counts, [, , stored, waits, handlings]: StoredRow): void {
  STORED_COUNTS.forEach((name, index) => (counts[name] += stored[index] ?? 0));
  for (let at = 0; at < waits.length; at += 2) addTo(counts.waits, waits[at] ?? 0, waits[at + 1] ?? 0);
  for (let at = 0; at < handlings.length; at += 2) addTo(counts.handlings, handlings[at] ?? 0, handlings[at + 1] ?? 0);
}

const pairsOf = (histogram: Histogram) => histogram.flatMap((count, bucket) => (count > 0 ? [bucket, count] : []));

/** The time that this share of them do not exceed. Undefined if there is none. */
export function percentile(histogram: Histogram, share: number): number | undefined {
  let left = Math.ceil(share * histogram.reduce((sum, count) => sum + count, 0));
  return left === 0 ? undefined : middleOf(histogram.findIndex((count) => (left -= count) <= 0));
}

/** Rows by dimension, local day and name. */
export class Ledger {
  readonly #rows = {
    group: new Map<string, Counts>(),
    queue: new Map<string, Counts>(),
    agent: new Map<string, Counts>(),
  };

  #row(by: Dimension, day: string, name: string): Counts {
    let counts = this.#rows[by].get(day + name);
    if (!counts) this.#rows[by].set(day + name, (counts = noCounts()));
    return counts;
  }

  add(given: Contribution): void {
    addContribution(this.#row(given.by, given.day, given.name), given);
  }

  load(by: Dimension, rows: StoredRow[]): void {
    for (const row of rows) addStored(this.#row(by, row[0], row[1]), row);
  }

  rows(by: Dimension): StoredRow[] {
    return Array.from(this.#rows[by], ([key, counts]) => [
      key.slice(0, 10),
      key.slice(10),
      STORED_COUNTS.map((name) => counts[name]),
      pairsOf(counts.waits),
      pairsOf(counts.handlings),
    ]);
  }
}
