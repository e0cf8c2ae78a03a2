// Events on their way to Kafka: each is a file until the broker has it.
import { z } from "zod";
import { Unreadable } from "../spool/event-file.ts";
import { hasLabel, encodeKey } from "../spool/names.ts";
import type { Spool } from "../spool/spool.ts";
import type { NewEvent } from "../spool/transaction.ts";
import type { EventType } from "../scheduler/event-type.ts";
import type { StatusChange } from "../workflow/parts.ts";
import type { Outgoing, Producer } from "./broker.ts";
import { OUTBOX_GROUP } from "./settings.ts";
import { topicName } from "./topic-name.ts";
import { writePayload, type Layout } from "./write-payload.ts";

/** The name of the destination. */
export const KAFKA = "kafka";
/** The kind of event. */
export const PUBLICATION = "publish";

const outgoing = z.object({
  id: z.string(),
  topic: topicName,
  partitions: z.array(z.int().min(0)).min(1).optional(),
  key: z.string().optional(),
  value: z.string(),
});

/** Publications with one key go out one after another. Those without a key keep their order within the topic. */
export function publicationOf(message: Outgoing): NewEvent & { label: string } {
  const { id, topic, key = topic } = message;
  const label = id.replaceAll(".", "-");
  return { kind: PUBLICATION, key, label, group: OUTBOX_GROUP, body: { message }, urgent: true };
}

/** Resolves once on disk. */
export function enqueue(spool: Spool, message: Outgoing): Promise<void> {
  const event = publicationOf(message);
  const key = encodeKey(event.kind, event.key);
  return spool.withKey(key, async (tx) => {
    const last = spool.catalog.byKey(key).at(-1);
    const repeat = last && hasLabel(last, event.label) && (await tx.tryRead(last));
    await (repeat ? spool.syncGroup(last.group) : tx.create(event));
  });
}

type Published = Omit<StatusChange, "task"> & { task: { MediaURL: string } };

/** It holds nothing that the customer wrote. */
export function statusMessage(change: Published, topic: string, layout: Layout, now: number): Outgoing {
  const { id, task, group, status, agentId = "", reason = "" } = change;
  const fields = {
    Id: task.MediaURL,
    MediaURL: task.MediaURL,
    MCA_RoutingStatus: status,
    MCA_RerouteReason: reason,
    AgentId: agentId,
    Group: group,
    EventId: id,
    EventTime: new Date(now).toISOString(),
  };
  const value = writePayload({ object: "Task", component: "Task", record: { fields, children: [] } }, layout);
  return { id, topic, key: task.MediaURL, value };
}

export function publicationEvents(producer: Producer): EventType {
  const need = { destination: KAFKA };
  return {
    firstNeed: () => need,
    next(_entry, { header, facts }) {
      if (facts.some(({ fact }) => fact === "published")) return { type: "done", result: "published" };
      const { data, error } = outgoing.safeParse(header.message);
      if (!data) throw new Unreadable(`key 1 has no valid ${["message", ...(error.issues[0]?.path ?? [])].join(".")}`);
      return {
        type: "step",
        name: "publish",
        need,
        run: async ({ record }) => record({ fact: "published", ...(await producer.send(data)) }),
      };
    },
  };
}
