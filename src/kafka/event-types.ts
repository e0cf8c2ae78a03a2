import type { Reconciliation } from "../sync/reconciliation.ts";
import type { Parts } from "../workflow/parts.ts";
import type { Workflow } from "../workflow/workflow.ts";
import { checkFits } from "./avro/write.ts";
import type { Incoming, Producer } from "./broker.ts";
import { Memory } from "./memory.ts";
import { MessageEvents, type MessageParts } from "./message-events.ts";
import { MessageStore } from "./message-store.ts";
import { MESSAGE } from "./message.ts";
import { enqueue, PUBLICATION, publicationEvents, statusMessage } from "./outbox.ts";
import { toMessage } from "./send-event.ts";
import { handlerOf, type KafkaSettings } from "./settings.ts";
import { layoutOf } from "./write-payload.ts";

export type KafkaHost = { parts: Parts; workflow: Workflow; reconciliation: Pick<Reconciliation, "compareNow"> };

/** Resolves once the messages are on disk. After a DiskFault, call it again with the same ones. */
export type StoreMessages = (messages: Incoming[]) => Promise<void>;

/** All of Kafka that needs no client. Call it before the engine starts. */
export async function addKafkaEventTypes(
  settings: KafkaSettings,
  engine: KafkaHost,
  producer: Producer,
): Promise<StoreMessages> {
  const { parts, workflow } = engine;
  const { spool, scheduler, clock } = parts;
  const { topics, statusTopic } = settings;
  const layout = layoutOf(settings);
  const memory = new Memory(spool);
  if (topics.some(handlerOf)) await memory.loadIndirect();
  const sending: MessageParts["sending"] = {
    queueEvent: async (propertySet) => {
      const message = toMessage(propertySet, layout);
      checkFits(settings.avro, message);
      await scheduler.retryOnDiskFault(() => enqueue(spool, message));
    },
    sendEvent: async (propertySet) => producer.send(toMessage(propertySet, layout)),
  };
  // As before the restart, a file that cannot be read holds up no later one with its key.
  for (const entry of spool.catalog.all()) {
    if (entry.state === "failed" && [MESSAGE, PUBLICATION].includes(entry.kind)) entry.ignored = true;
  }
  scheduler.addEventType(MESSAGE, new MessageEvents({ parts, inbox: workflow.inbox, topics, memory, sending }));
  scheduler.addEventType(PUBLICATION, publicationEvents(producer));
  if (statusTopic) parts.onStatus = (change) => enqueue(spool, statusMessage(change, statusTopic, layout, clock.now()));
  const messages = new MessageStore(parts, topics, memory);
  return (incoming) => messages.store(incoming);
}
