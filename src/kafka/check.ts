import type { KafkaSettings } from "./settings.ts";
import { withBroker } from "./with-broker.ts";

/** A finding in one line. It changes nothing and joins no group. Throws UserError. */
export async function checkKafka(settings: KafkaSettings): Promise<string> {
  const { brokers, consumerGroup, statusTopic } = settings;
  const read = settings.topics.map(({ name }) => name);
  return withBroker(settings, async (broker) => {
    const existing = await broker.topics();
    const missing = [...read, ...(statusTopic ? [statusTopic] : [])].filter((name) => !existing.includes(name));
    if (missing.length > 0)
      throw new Error(`there is no topic ${missing.join(", ")}: create it, or let this user see it`);
    const behind = (await broker.lag(read)).reduce((sum, { messages }) => sum + messages, 0);
    const findings = [
      `${brokers.join(", ")} answers`,
      read.length > 0 && `group ${consumerGroup} has a lag of ${behind} on ${read.join(", ")}`,
      statusTopic && `statuses go to ${statusTopic}`,
    ];
    return findings.filter(Boolean).join("; ");
  });
}
