// How a request reaches the leader's spool from any node.
import { unlessAborted } from "../base/abort.ts";
import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { forEachGently } from "../base/each.ts";
import { DiskFault, messageOf } from "../base/errors.ts";
import { newEntry } from "../spool/catalog.ts";
import { parseFileName } from "../spool/names.ts";
import { sharedWork } from "../spool/shared-work.ts";
import type { Spool } from "../spool/spool.ts";
import type { Task } from "../task/task.ts";
import type { Inbox, Origin } from "../workflow/inbox.ts";
import type { Database, InboxRequest, InboxRow } from "./database.ts";
import type { Lease } from "./lease.ts";
import type { Replicator } from "./replicator.ts";

const LOOK_EVERY = 100;
const KEYS_AT_ONCE = 64;
/** A key whose request the disk refuses holds up no other, up to this many. They are tried again each second. */
const MOST_REFUSED = 1000;
const RETRY_EVERY = 1000;

type InboxHost = {
  database: Database;
  /** It aborts when the database stops answering. */
  whileUp(): AbortSignal;
  /** While this node leads. */
  own(): { inbox: Inbox; lease: Lease } | undefined;
};

/** Gathers the items of concurrent callers into one call, which begins after each has added its own. */
function batched<T, R>(call: (items: T[]) => Promise<R>): (item: T) => Promise<R> {
  let next: { items: T[]; result?: R } = { items: [] };
  const flush = sharedWork(async () => {
    const batch = next;
    next = { items: [] };
    if (batch.items.length > 0) batch.result = await call(batch.items);
  });
  return async (item) => {
    const batch = next;
    batch.items.push(item);
    await flush();
    return batch.result as R;
  };
}

/** A follower commits each request to the inbox table. So does the leader, if an earlier one for that task waits there. */
export function clusterInbox(host: InboxHost): Inbox {
  const { database } = host;
  // What was refused must not be sent later, when it could overtake its sender's next request.
  const ifUp = <T>(call: () => Promise<T>) => unlessAborted(host.whileUp(), call);
  const enqueue = batched((requests: InboxRequest[]) => ifUp(() => database.enqueue(requests)));
  const waitingKeys = batched(async (keys: string[]) => new Set(await ifUp(() => database.waitingKeys(keys))));

  async function take<T>(request: InboxRequest, directly: (inbox: Inbox) => Promise<T>): Promise<T | undefined> {
    const own = host.own();
    if (own && !(await waitingKeys(request.key)).has(request.key)) {
      try {
        return await ifUp(() => directly(own.inbox));
      } catch (error) {
        if (own.lease.isHeld) throw error;
      }
    }
    await enqueue(request);
    return undefined;
  }

  return {
    async accept(task: Task, origin: Origin = {}) {
      const request = { key: task.MediaURL, type: "task", task, origin } as const;
      // Only the leader can tell a repeat.
      return (await take(request, (inbox) => inbox.accept(task, origin))) ?? "stored";
    },
    remove: (key, origin = {}) => take({ key, type: "removal", origin }, (inbox) => inbox.remove(key, origin)),
  };
}

type TakerParts = Context & { database: Database; replicator: Replicator; spool: Spool; inbox: Inbox };

async function carryOut({ spool, inbox }: TakerParts, row: InboxRow, readAt: number): Promise<unknown> {
  const { id: inboxRow, request, waitedMs } = row;
  if (request.type === "task")
    return inbox.accept(request.task, { ...request.origin, inboxRow, came: readAt - waitedMs });
  if (request.type === "removal") return inbox.remove(request.key, { ...request.origin, inboxRow });
  const name = parseFileName(request.name);
  if (!name) return undefined;
  return spool.withKey(name.key, async (tx) => {
    // A follower sends a file again if it has missed the reply.
    if (spool.catalog.get(name.id) || spool.history.has(name.id)) return;
    tx.inboxRow = inboxRow;
    await tx.takeIn(newEntry(name, request.group, name.state), Buffer.from(request.base64, "base64"));
  });
}

/** The leader's part: stores what the inbox table holds, until `signal` aborts. */
export async function takeFromInbox(parts: TakerParts, signal: AbortSignal): Promise<void> {
  const { database, replicator, clock, log } = parts;
  let complainedOf = 0;
  let refused = { keys: new Set<string>(), since: 0 };

  async function takeInOrder(rows: InboxRow[], readAt: number): Promise<void> {
    for (const row of rows) {
      try {
        await carryOut(parts, row, readAt);
        // A repeat has made no commit that could take it along.
        replicator.settle(row.id);
      } catch (error) {
        // To give up would pass the same row to each leader in turn.
        const isNews = !(error instanceof DiskFault) && complainedOf < row.id;
        if (isNews) log.error(`A request stays in the inbox: ${messageOf(error)}`, { task: row.request.key });
        if (isNews) complainedOf = row.id;
        return void refused.keys.add(row.request.key);
      }
    }
  }

  async function takePage(): Promise<number> {
    if (clock.elapsed() - refused.since >= RETRY_EVERY) refused = { keys: new Set(), since: clock.elapsed() };
    if (refused.keys.size > MOST_REFUSED) return 0;
    const readAt = clock.now();
    const rows = await unlessAborted(signal, () => database.readInbox([...refused.keys]));
    const byKey = new Map<string, InboxRow[]>();
    for (const row of rows) {
      const { key } = row.request;
      byKey.set(key, [...(byKey.get(key) ?? []), row]);
    }
    await forEachGently(byKey.values(), (ofKey) => takeInOrder(ofKey, readAt), { width: KEYS_AT_ONCE, signal });
    await replicator.commitSettled();
    return rows.length;
  }

  while (!signal.aborted) {
    const count = await takePage().catch((error) =>
      signal.aborted || error instanceof DiskFault ? 0 : Promise.reject(error),
    );
    if (count === 0) await sleep(clock, LOOK_EVERY, signal);
  }
}
