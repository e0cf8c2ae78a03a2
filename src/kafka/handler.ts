import type { Call } from "../base/context.ts";
import type { Task } from "../task/task.ts";
import type { Receipt } from "./broker.ts";
import type { EventRecord, SiebelEvent } from "./event.ts";
import type { Message } from "./message.ts";
import type { PropertySet } from "./property-set.ts";

export type HandlerCall = Call & {
  /** Where the event came from. `value` is its JSON as it came. */
  message: Message;
  /** SendEvent through the spool: resolves once on disk, also while Kafka is down. */
  queueEvent(this: void, propertySet: PropertySet | string): Promise<void>;
  /** SendEvent at once: resolves when the broker has it. In an outage it throws with the code "UNAVAILABLE". */
  sendEvent(this: void, propertySet: PropertySet | string): Promise<Receipt>;
};

/** The default export of a topic's handler module. A task that it returns is routed. */
export type Handler = (event: SiebelEvent, call: HandlerCall) => Promise<Task | void>;

/** A shorter value would be found in ordinary words. */
const SHORTEST_SCRUBBED = 4;
/** More than an event's file keeps of an error. */
const LONGEST_SCRUBBED = 4000;

function valuesOf({ fields, children }: EventRecord): string[] {
  return [...Object.values(fields), ...Object.values(children).flat().flatMap(valuesOf)];
}

/** A handler's error message, for logs and alerts. */
export function withoutValues(text: string, event: SiebelEvent): string {
  const values = valuesOf(event)
    .map((value) => value.trim())
    .filter(({ length }) => length >= SHORTEST_SCRUBBED)
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1)])
    .map((value) => value.slice(0, LONGEST_SCRUBBED / 2))
    .sort((a, b) => b.length - a.length);
  const quoted = values.filter((value) => text.slice(0, LONGEST_SCRUBBED).includes(value));
  // After a value that was cut, the rest of it would follow.
  const hide = (rest: string, value: string) =>
    value.length < LONGEST_SCRUBBED / 2 ? rest.replaceAll(value, "[value]") : `${rest.split(value)[0]}[value]`;
  return quoted.reduce(hide, text.slice(0, LONGEST_SCRUBBED));
}
