import { Heap } from "heap-js";
import type { Entry } from "../spool/catalog.ts";
import { oldestFirst } from "../spool/names.ts";

/** The events of one group that call the same destination next. */
type Lane = { needs: string | undefined; heap: Heap<Entry> };

/** Events that are ready to run. Groups take turns; within a group the oldest that can run goes first. */
export class Queue {
  /** In the order of their turns. */
  readonly #groups = new Map<string, Lane[]>();
  /** A heap may hold entries that have left it; this says which count. */
  readonly #laneOf = new Map<Entry, Lane>();

  get size(): number {
    return this.#laneOf.size;
  }

  add(entry: Entry, needs: string | undefined): void {
    let lanes = this.#groups.get(entry.group);
    if (!lanes) this.#groups.set(entry.group, (lanes = []));
    let lane = lanes.find((each) => each.needs === needs);
    if (!lane) lanes.push((lane = { needs, heap: new Heap<Entry>(oldestFirst) }));
    if (this.#laneOf.get(entry) === lane) return;
    this.#laneOf.set(entry, lane);
    lane.heap.push(entry);
  }

  delete(entry: Entry): void {
    this.#laneOf.delete(entry);
  }

  /** The event whose turn it is, among the groups and destinations that are open. */
  peek(groupIsOpen: (group: string) => boolean, isOpen: (needs: string | undefined) => boolean) {
    for (const [group, lanes] of this.#groups) {
      if (!groupIsOpen(group)) continue;
      let best: { entry: Entry; needs: string | undefined } | undefined;
      for (const lane of lanes) {
        const entry = this.#head(lane);
        if (entry && isOpen(lane.needs) && (!best || entry.id < best.entry.id)) best = { entry, needs: lane.needs };
      }
      if (best) return best;
    }
    return undefined;
  }

  /** Its group goes to the back. */
  take(entry: Entry): void {
    this.delete(entry);
    const lanes = this.#groups.get(entry.group) ?? [];
    this.#groups.delete(entry.group);
    this.#groups.set(entry.group, lanes);
  }

  #head(lane: Lane): Entry | undefined {
    for (let entry = lane.heap.peek(); entry; entry = lane.heap.peek()) {
      if (this.#laneOf.get(entry) === lane) return entry;
      lane.heap.pop();
    }
    return undefined;
  }
}
