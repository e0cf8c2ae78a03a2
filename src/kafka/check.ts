import { counted } from "../base/counts.ts";
import { messageOf, UserError } from "../base/errors.ts";
import { checkFits } from "./avro/write.ts";
import { describeGap } from "./gaps.ts";
import { lagOf } from "./health.ts";
import { statusMessage } from "./outbox.ts";
import type { KafkaSettings } from "./settings.ts";
import { withBroker } from "./with-broker.ts";
import { layoutOf } from "./write-payload.ts";

/** The schemas were read with the config. What is left is whether a status can be written in its topic's. */
function checkStatusSchema(settings: KafkaSettings, topic: string): void {
  const change = { id: "id", task: { MediaURL: "1-A" }, group: "default", status: "01" } as const;
  const message = statusMessage(change, topic, layoutOf(settings), 0);
  try {
    for (const each of settings.avro) checkFits([each], message);
  } catch (error) {
    throw new UserError(`A status cannot be sent to ${topic}: ${messageOf(error)}`);
  }
}

/** A finding in one line. It changes nothing and joins no group. Throws UserError. */
export async function checkKafka(settings: KafkaSettings): Promise<string> {
  const { brokers, consumerGroup, statusTopic, avro } = settings;
  const read = settings.topics.map(({ name }) => name);
  if (statusTopic) checkStatusSchema(settings, statusTopic);
  return withBroker(settings, async (broker) => {
    const existing = await broker.topics();
    const named = new Set([...read, ...(statusTopic ? [statusTopic] : []), ...avro.map(({ topic }) => topic)]);
    const missing = [...named].filter((name) => !existing.includes(name));
    if (missing.length > 0)
      throw new Error(`there is no topic ${missing.join(", ")}: create it, or let this user see it`);
    const offsets = await broker.offsets(read);
    const faults = offsets.flatMap((each) => describeGap(each, each.committed) ?? []);
    for (const topic of read) {
      const cause = await broker.whyUnreadable(topic);
      if (cause) faults.push(`topic ${topic} cannot be read: ${cause}`);
    }
    if (faults.length > 0) throw new Error(faults.join("; "));
    const behind = lagOf(offsets).reduce((sum, { messages }) => sum + messages, 0);
    const findings = [
      `${brokers.join(", ")} answers`,
      read.length > 0 && `group ${consumerGroup} has a lag of ${behind} on ${read.join(", ")}`,
      statusTopic && `statuses go to ${statusTopic}`,
      avro.length > 0 && `${counted(avro.length, "Avro schema")} read`,
    ];
    return findings.filter(Boolean).join("; ");
  });
}
