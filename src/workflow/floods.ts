// How many tasks each customer has sent to each group in the last hour. It is in memory, so a restart counts anew.
import { LRUCache } from "lru-cache";
import type { Context } from "../base/context.ts";
import { counted, numberText } from "../base/counts.ts";
import type { Problem } from "../base/notices.ts";
import { quoted } from "../base/text.ts";
import type { Task } from "../task/task.ts";
import type { Group, Groups } from "./groups.ts";

const HOUR = 3_600_000;
const MOST_SENDERS = 50_000;
const MOST_SHOWN = 5;

/** `task` is its latest, by which the customer can be found. */
type Flood = {
  group: string;
  limit: number | undefined;
  task: string;
  count: number;
  held: number;
  since: number;
  lastAt: number;
};

function problemOf({ group, limit, task, count, held, since }: Flood): Problem {
  const fate =
    limit === undefined
      ? "The group has no perSenderHour, so all are routed."
      : `Above ${limit} an hour they are held: ${numberText(held)} so far.`;
  const message = `One sender has sent ${counted(count, "task")} to the group ${group}. ${fate}`;
  const remedy = `Cancel or release them by their sender. To see who that is, run: evtspool show <spool> ${quoted(task)}`;
  return { level: "notice", code: "flood", about: task, message, remedy, since };
}

export class Floods {
  readonly #context: Context;
  /** The latest arrivals, no more than it takes to see a flood. */
  readonly #arrivals = new LRUCache<string, number[]>({ maxSize: MOST_SENDERS, sizeCalculation: () => 1 });
  readonly #floods = new Map<string, Flood>();

  constructor(context: Context) {
    this.#context = context;
    context.notices.addSource(() => {
      for (const [key, { lastAt }] of this.#floods)
        if (context.clock.elapsed() - lastAt >= HOUR) this.#floods.delete(key);
      return [...this.#floods.values()].slice(0, MOST_SHOWN).map(problemOf);
    });
  }

  /** Counts the task, and gives whether it is above its group's limit. Call `uncount` if it is not stored after all. */
  count(task: Task, group: Group, groups: Groups): { isExcess: boolean; uncount?: () => void } {
    const customer = groups.customerOf(task);
    const { name, perSenderHour: limit } = group;
    const most = limit ?? groups.floodPerHour;
    if (customer === undefined || most === Infinity) return { isExcess: false };
    const { clock, log, notices } = this.#context;
    const [key, now] = [`${name} ${customer}`, clock.elapsed()];
    const arrivals = this.#arrivals.get(key) ?? [];
    while (arrivals.length > most || now - (arrivals[0] ?? now) >= HOUR) arrivals.shift();
    this.#arrivals.set(key, arrivals);
    const uncount = () => void arrivals.pop();
    if (arrivals.push(now) <= most) return { isExcess: false, uncount };

    const known = this.#floods.get(key);
    const goesOn = known !== undefined && now - known.lastAt < HOUR;
    const { count, held, since } = goesOn ? known : { count: most, held: 0, since: clock.now() };
    const isExcess = limit !== undefined;
    const flood = {
      group: name,
      limit,
      task: task.MediaURL,
      count: count + 1,
      held: held + Number(isExcess),
      since,
      lastAt: now,
    };
    this.#floods.set(key, flood);
    if (!goesOn) {
      const { code, message, remedy } = problemOf(flood);
      log.warn(message, { task: task.MediaURL, group: name });
      notices.emit({ type: "trouble", code, message, remedy, task: task.MediaURL, group: name });
    }
    return { isExcess, uncount };
  }
}
