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

const rankOf = ({ audience }: Bucket) => (audience.claim === "first" ? 0 : 1);

/** The bucket whose head is next: one that its agent is to have first, then by priority, the earliest due, the oldest. */
export function mostUrgent(buckets: Iterable<Bucket>): { bucket: Bucket; head: HeldTicket } | undefined {
  let best: { bucket: Bucket; head: HeldTicket } | undefined;
  for (const bucket of buckets) {
    const head = bucket.tickets.front();
    if (head && (!best || (rankOf(bucket) - rankOf(best.bucket) || byUrgency(head, best.head)) < 0))
      best = { bucket, head };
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
    const key = JSON.stringify([stage.queue, stage.after, channel, claim, except]);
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
