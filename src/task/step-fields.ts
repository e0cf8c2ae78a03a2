import { z } from "zod";
import type { Log } from "../base/log.ts";
import { nearest } from "../base/nearest.ts";
import { shorten } from "../base/text.ts";
import { TASK_FIELDS, type Task } from "./task.ts";

/** What a step may say beside the fields. Each is checked by `stepVerdict`. */
export const stepVerdict = z.object({
  action: z.enum(["route", "hold", "cancel"], "write route, hold or cancel").nullish(),
  priority: z.int("write a whole number").nullish(),
  reason: z.string("write text").nullish(),
});
export type StepVerdict = z.infer<typeof stepVerdict>;

/** A step may make up new names for each task. */
const MOST_NAMES_TOLD = 100;

/** Takes a task's fields from what its steps return, and warns once of each name that the record lacks. */
export class StepFields {
  readonly #log: Log;
  readonly #toldByStep = new Map<string, Set<string>>();

  constructor(log: Log) {
    this.#log = log;
  }

  /** The values are not checked. MediaURL is left out in silence, since a step may return the whole task. */
  read(step: string, returned: unknown): Partial<Task> {
    const fields: Record<string, unknown> = {};
    for (const [name, value] of Object.entries(typeof returned === "object" ? { ...returned } : {})) {
      if (Object.hasOwn(stepVerdict.shape, name)) continue;
      if (!TASK_FIELDS.some((field) => field === name)) this.#warn(step, shorten(name, 60));
      else if (name !== "MediaURL" && value !== undefined) fields[name] = value;
    }
    return fields;
  }

  #warn(step: string, name: string): void {
    const told = this.#toldByStep.get(step) ?? new Set();
    if (told.has(name) || told.size >= MOST_NAMES_TOLD) return;
    this.#toldByStep.set(step, told.add(name));
    const near = nearest(name, TASK_FIELDS);
    const fix = near?.isAlike ? `Did you mean ${near.name}?` : "Use a field such as TypeSpecific1 or Value1.";
    this.#log.warn(`The step ${step} returned "${name}", which is no field of a task and is dropped. ${fix}`);
  }
}
