// A step with `optionalAfter` is left out for a task once it has failed for that long, or been down while the task waited.
import { sleep } from "../base/clock.ts";
import type { Entry } from "../spool/catalog.ts";
import type { Parts } from "./parts.ts";
import type { TaskRecord } from "./task-record.ts";
import type { TaskState } from "./task-state.ts";

const LOOK_EVERY = 1000;

function isTimeUp({ groups, scheduler, clock }: Parts, { group, optional }: TaskRecord): boolean {
  if (!optional) return false;
  const { step, failsSince, waitsSince } = optional;
  const { optionalAfter = Infinity } = groups.get(group).steps.get(step) ?? {};
  const down = scheduler.destinations.get(step).health.since ?? Infinity;
  return clock.now() - Math.min(failsSince, Math.max(down, waitsSince)) >= optionalAfter;
}

/** Also notes on the record when to look at it again. */
export function isGivenUp(parts: Parts, entry: TaskRecord, state: TaskState, step: string): boolean {
  if (parts.groups.get(entry.group).steps.get(step)?.optionalAfter === undefined) return false;
  const failsSince = state.failing?.step === step ? state.failing.since : Infinity;
  entry.optional = { step, failsSince, waitsSince: state.stepReadyAt ?? 0 };
  return isTimeUp(parts, entry);
}

/** Such a task waits for a backoff or for the step to be up, and nothing else would wake it in time. */
export async function watchOptionalSteps(parts: Parts, signal: AbortSignal): Promise<void> {
  const { spool, scheduler, clock } = parts;
  function look(entry: Entry & TaskRecord): void {
    const { optional, failures, wait } = entry;
    if (!optional || !wait) return;
    const { step } = optional;
    if (failures?.step !== step && !(wait.for === "admission" && wait.need.destination === step)) return;
    if (failures?.step === step) optional.failsSince = Math.min(optional.failsSince, clock.now());
    if (isTimeUp(parts, entry)) scheduler.look(entry);
  }
  for (; !signal.aborted; await sleep(clock, LOOK_EVERY, signal)) {
    const { groups } = parts;
    const isOptional = (name: string) =>
      [...groups.get(name).steps.values()].some(({ optionalAfter }) => optionalAfter !== undefined);
    if (groups.names.some(isOptional)) await spool.catalog.walk(look);
  }
}
