import { OrderedSet } from "@js-sdsl/ordered-set";
import type { Audience } from "./audience.ts";
import type { HeldTicket } from "./held-ticket.ts";

/** Tasks with the same audience, the most urgent first. Matching looks only at the heads, so a full bucket costs nothing. */
export type Bucket = { key: string; audience: Audience; tickets: OrderedSet<HeldTicket> };

/** A batch arrives in one millisecond. One of its tasks that comes back was ahead of those that still wait. */
const byAge = (a: HeldTicket, b: HeldTicket) =>
  a.ticket.receivedAt - b.ticket.receivedAt ||
  b.ticket.outcomes.length - a.ticket.outcomes.length ||
  a.serial - b.serial;

const byUrgency = (a: HeldTicket, b: HeldTicket) =>
  b.priority - a.priority || (a.dueAt === b.dueAt ? byAge(a, b) : a.dueAt < b.dueAt ? -1 : 1);

type BucketHead = { bucket: Bucket; head: HeldTicket };

const byClaim = (a: BucketHead, b: BucketHead, claim: Audience["claim"]) =>
  Number(b.bucket.audience.claim === claim) - Number(a.bucket.audience.claim === claim);

const byTurn = (a: BucketHead, b: BucketHead) =>
  byClaim(a, b, "named") ||
  b.head.priority - a.head.priority ||
  byClaim(a, b, "conversation") ||
  byUrgency(a.head, b.head);

/** The bucket whose head is next. */
export function mostUrgent(buckets: Iterable<Bucket>): BucketHead | undefined {
  let best: BucketHead | undefined;
  for (const bucket of buckets) {
    const head = bucket.tickets.front();
    if (head && (!best || byTurn({ bucket, head }, best) < 0)) best = { bucket, head };
  }
  return best;
}

/** The waiting tasks. */
export class Backlog {
  /** By the one agent that a bucket is kept for, if any, and then by key. No bucket is empty. */
  readonly #buckets = new Map<string | undefined, Map<string, Bucket>>();
  readonly #bucketOf = new Map<HeldTicket, Bucket>();

  add(held: HeldTicket, audience: Audience): Bucket {
    const { stage, channel, only, claim, except } = audience;
    const key = `${stage.queue}\n${stage.after}\n${channel}\n${claim}\n${except.join("\n")}`;
    const buckets = this.#buckets.get(only) ?? new Map<string, Bucket>();
    const bucket = buckets.get(key) ?? { key, audience, tickets: new OrderedSet<HeldTicket>([], byUrgency) };
    this.#buckets.set(only, buckets.set(key, bucket));
    this.#bucketOf.set(held, bucket);
    bucket.tickets.insert(held);
    return bucket;
  }

  remove(held: HeldTicket): void {
    const bucket = this.#bucketOf.get(held);
    if (!bucket) return;
    this.#bucketOf.delete(held);
    bucket.tickets.eraseElementByKey(held);
    if (bucket.tickets.empty()) this.#buckets.get(bucket.audience.only)?.delete(bucket.key);
  }

  audienceOf(held: HeldTicket): Audience | undefined {
    return this.#bucketOf.get(held)?.audience;
  }

  /** Leaves out the buckets that are kept for other agents. */
  bucketsFor(agentId: string): Bucket[] {
    return [...this.keptFor(undefined), ...this.keptFor(agentId)];
  }

  keptFor(agentId: string | undefined): Bucket[] {
    return [...(this.#buckets.get(agentId)?.values() ?? [])];
  }

  buckets(): Bucket[] {
    return [...this.#buckets.values()].flatMap((buckets) => [...buckets.values()]);
  }
}
