import { Heap } from "heap-js";
import type { Clock } from "../base/clock.ts";
import { oldestFirst } from "../spool/names.ts";
import { folderOf } from "../spool/spool.ts";
import type { Destination, Destinations } from "./destination.ts";
import type { Need, Wait } from "./event-type.ts";

/** Admissions in one turn of the event loop, so that intake gets in between. */
const MOST_AT_ONCE = 128;
/** A router's limits can change without a word. */
const LIMITS_READ_EVERY = 250;

/** A running event waits this long for a turn in a lane this short, to be spared two renames and a read. */
const SHORT_WAIT = { ms: 100, lane: 500 };

/** Those of one group that wait with one need, oldest first. */
export type Lane = {
  for: "admission";
  name: string;
  group: string;
  need: Need;
  /** They are suspects, and the step is site code. */
  alone: boolean;
  destination: Destination;
  folder: Destination;
  /** It may hold waiters that have left. Those count whose `wait` is this lane. */
  heap: Heap<Waiter>;
  waiting: number;
  admitted: number;
};

/** An event, or a call that is made on one's behalf. */
export type Waiter = {
  readonly id: string;
  group: string;
  wait?: Wait | Lane | undefined;
  /** From its admission until its release. */
  pass?: { lane: Lane; begun: boolean } | undefined;
  onAdmitted?: (() => void) | undefined;
};

const nameOf = (group: string, { destination, lane = "", background }: Need, alone: boolean) =>
  `${group}/${alone}/${background}/${destination}/${lane}`;

/** Suspects are few, so those that have failed before may wait for all others. */
const loadOf = ({ need, alone, admitted }: Lane) =>
  alone && need.background === "retry" ? Number.MAX_VALUE : admitted;

/** The one queue. Of the lanes whose destinations can take more, that with the least goes first; equals take turns. */
export class Admission {
  readonly #destinations: Destinations;
  readonly #clock: Clock;
  readonly #onAdmitted: (waiter: Waiter) => void;
  /** In the order of their turns. */
  readonly #lanes = new Map<string, Lane>();
  #isPaused: (group: string) => boolean = () => false;
  /** Destinations for which foreground work waited at the last dispatch. */
  #contended = new Set<Destination>();
  #suspect: Waiter | undefined;
  #open = false;
  #planned = false;
  #cancelTimer: (() => void) | undefined;

  constructor(destinations: Destinations, clock: Clock, onAdmitted: (waiter: Waiter) => void) {
    this.#destinations = destinations;
    this.#clock = clock;
    this.#onAdmitted = onAdmitted;
  }

  /** While it is not open, nobody leaves a lane. */
  setOpen(open: boolean): void {
    this.#open = open;
    this.#cancelTimer?.();
    this.planDispatch();
  }

  pauseGroups(isPaused: (group: string) => boolean): void {
    this.#isPaused = isPaused;
    this.planDispatch();
  }

  queue(waiter: Waiter, need: Need, alone = false): void {
    if (waiter.wait?.for === "admission" && waiter.wait.name === nameOf(waiter.group, need, alone)) return;
    this.leave(waiter);
    const lane = (waiter.wait = this.#laneOf(waiter.group, need, alone));
    lane.heap.push(waiter);
    lane.waiting++;
    this.planDispatch();
  }

  leave(waiter: Waiter): void {
    const { wait } = waiter;
    waiter.wait = undefined;
    if (wait?.for !== "admission") return;
    wait.waiting--;
    this.#dropIfIdle(wait);
  }

  /** Admits a running event to its next step, or says why that cannot be done at once. */
  enter(waiter: Waiter, need: Need, alone: boolean): Wait | undefined {
    const { pass, group, id } = waiter;
    if (pass?.begun === false && pass.lane.name === nameOf(group, need, alone)) return this.#stoppage(pass.lane);
    this.release(waiter);
    const lane = this.#laneOf(group, need, alone);
    const behindOthers: Wait = need.limited ? { for: "capacity", destination: need.destination } : { for: "turn" };
    const refusal = this.refusal(lane) ?? (id > (this.#head(lane)?.id ?? id) ? behindOthers : undefined);
    if (refusal) this.#dropIfIdle(lane);
    else this.#admit(waiter, lane);
    return refusal;
  }

  /**
   * For a running event that `enter` has refused, as when a batch's rows all go on at once. Resolves when it is
   * admitted, or has waited a moment in vain. Undefined if the lane is too long for that.
   */
  awaitTurn(waiter: Waiter, need: Need): Promise<void> | undefined {
    if ((this.#lanes.get(nameOf(waiter.group, need, false))?.waiting ?? 0) >= SHORT_WAIT.lane) return undefined;
    return new Promise((resolve) => {
      const end = () => {
        cancel();
        waiter.onAdmitted = undefined;
        this.leave(waiter);
        resolve();
      };
      const cancel = this.#clock.after(SHORT_WAIT.ms, end);
      waiter.onAdmitted = end;
      this.queue(waiter, need);
    });
  }

  /** The step that it was admitted to is called now. */
  begin({ pass }: Waiter): void {
    if (!pass) return;
    const { need, destination, group } = pass.lane;
    pass.begun = true;
    if (!need.limited) return;
    destination.capacity.reserve(group, need, -1);
    destination.capacity.countInRate();
  }

  release(waiter: Waiter): void {
    if (!waiter.pass) return;
    const { lane, begun } = waiter.pass;
    const { capacity } = lane.destination;
    waiter.pass = undefined;
    if (this.#suspect === waiter) this.#suspect = undefined;
    if (!begun) capacity.reserve(lane.group, lane.need, -1);
    capacity.count(lane.group, lane.need, -1);
    lane.admitted--;
    this.#dropIfIdle(lane);
    this.planDispatch();
  }

  /** Why the lane's oldest cannot be admitted now. */
  refusal(lane: Lane): Wait | undefined {
    const { group, need, destination } = lane;
    const { capacity, name } = destination;
    const stoppage = this.#stoppage(lane);
    if (stoppage) return stoppage;
    if (need.limited && (capacity.rateDelay() > 0 || !capacity.hasPlace(group, need)))
      return { for: "capacity", destination: name };
    if (need.rateAlone) return undefined;
    if (lane.alone && this.#suspect) return { for: "turn", behind: "suspect" };
    if (destination.isInWindow && capacity.hasSlot(group, need, this.#contended.has(destination))) return undefined;
    return { for: "turn", destination: need.internal ? undefined : name };
  }

  /** Dispatching on a later turn of the event loop lets intake in, and gathers work into batches. */
  planDispatch(): void {
    if (this.#planned) return;
    this.#planned = true;
    setImmediate(() => {
      this.#planned = false;
      if (this.#open) this.#dispatch();
    });
  }

  #stoppage({ group, need, destination, folder }: Lane): Wait | undefined {
    if (need.rateAlone) return undefined;
    if (!folder.isUsable) return { for: "destination", destination: folder.name };
    if (!need.unpausable && this.#isPaused(group)) return { for: "turn", behind: "pause" };
    return destination.isUsable ? undefined : { for: "destination", destination: destination.name };
  }

  #dispatch(): void {
    const lanes = new Set([...this.#lanes.values()].filter((lane) => lane.waiting > 0 && !this.#stoppage(lane)));
    this.#contended = new Set([...lanes].filter(({ need }) => !need.background).map((lane) => lane.destination));
    let lookAgain = Infinity;
    const dropIfRefused = (lane: Lane) => {
      const refusal = this.refusal(lane);
      if (refusal?.for === "capacity")
        lookAgain = Math.min(lookAgain, lane.destination.capacity.rateDelay() || Infinity, LIMITS_READ_EVERY);
      return (refusal || lane.waiting === 0) && lanes.delete(lane);
    };
    lanes.forEach(dropIfRefused);
    for (let admitted = 0; lanes.size > 0;) {
      const lane = [...lanes].reduce((best, each) => (loadOf(each) < loadOf(best) ? each : best));
      if (dropIfRefused(lane)) continue;
      if (admitted++ === MOST_AT_ONCE) return this.planDispatch();
      const waiter = this.#head(lane) as Waiter;
      lane.heap.pop();
      this.#admit(waiter, lane);
      this.leave(waiter);
      lanes.delete(lane);
      lanes.add(lane);
      if (waiter.onAdmitted) waiter.onAdmitted();
      else this.#onAdmitted(waiter);
    }
    this.#cancelTimer?.();
    if (lookAgain < Infinity) this.#cancelTimer = this.#clock.after(Math.ceil(lookAgain), () => this.planDispatch());
  }

  #admit(waiter: Waiter, lane: Lane): void {
    const { capacity } = lane.destination;
    waiter.pass = { lane, begun: false };
    if (lane.alone) this.#suspect = waiter;
    capacity.reserve(lane.group, lane.need, 1);
    capacity.count(lane.group, lane.need, 1);
    lane.admitted++;
    this.#lanes.delete(lane.name);
    this.#lanes.set(lane.name, lane);
  }

  #laneOf(group: string, need: Need, alone: boolean): Lane {
    const name = nameOf(group, need, alone);
    let lane = this.#lanes.get(name);
    if (lane) return lane;
    const destination = this.#destinations.get(need.destination, need.internal ? "never" : "always");
    const folder = this.#destinations.get(folderOf(group), "when down");
    const heap = new Heap<Waiter>(oldestFirst);
    lane = { for: "admission", name, group, need, alone, destination, folder, heap, waiting: 0, admitted: 0 };
    this.#lanes.set(name, lane);
    return lane;
  }

  #head(lane: Lane): Waiter | undefined {
    while (lane.heap.length > 0 && lane.heap.peek()?.wait !== lane) lane.heap.pop();
    return lane.heap.peek();
  }

  #dropIfIdle({ name, heap, waiting, admitted }: Lane): void {
    if (waiting === 0) heap.clear();
    if (waiting + admitted === 0) this.#lanes.delete(name);
  }
}
