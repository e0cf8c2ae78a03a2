import type { Call } from "../base/context.ts";
import { withoutTexts } from "../base/redact.ts";
import { readable } from "../task/mail-text.ts";
import type { Task } from "../task/task.ts";
import type { Receipt } from "./broker.ts";
import type { EventRecord, SiebelEvent } from "./event.ts";
import type { Message } from "./message.ts";
import type { PropertySet } from "./property-set.ts";

export type HandlerCall = Call & {
  /** Where the event came from. `value` is its JSON as it came, and `valueBase64` its Avro. */
  message: Message;
  /** SendEvent through the spool: resolves once on disk, also while Kafka is down. */
  queueEvent(this: void, propertySet: PropertySet | string): Promise<void>;
  /** SendEvent at once: resolves when the broker has it. In an outage it throws with the code "UNAVAILABLE". */
  sendEvent(this: void, propertySet: PropertySet | string): Promise<Receipt>;
};

/** The default export of a topic's handler module. A task that it returns is routed. */
export type Handler = (event: SiebelEvent, call: HandlerCall) => Promise<Task | void>;

function valuesOf({ fields, children }: EventRecord): string[] {
  return [...Object.values(fields), ...Object.values(children).flat().flatMap(valuesOf)];
}

/** A handler's error message, for logs and alerts. */
export const withoutValues = (text: string, event: SiebelEvent): string =>
  withoutTexts(text, { value: valuesOf(event).flatMap((value) => [value, readable(value)]) });
