import { z } from "zod";
import { messageOf } from "../../base/errors.ts";
import { fileText } from "../../config/values.ts";
import { topicName } from "../topic-name.ts";
import { schemaOf } from "./schema.ts";

const avroEntry = z
  .strictObject({
    topic: topicName.describe("A topic that is read or written in [Avro](kafka.md#avro)"),
    partitions: z
      .array(z.int().min(0))
      .min(1)
      .optional()
      .meta({ description: "Those that have this schema", unset: "all that no other entry names" }),
    schema: fileText
      .superRefine((text, context) => {
        try {
          schemaOf(text);
        } catch (error) {
          context.addIssue({ code: "custom", message: messageOf(error) });
        }
      })
      .describe("The schema's file, as Siebel has it"),
    framing: z
      .enum(["bare", "single-object", "registry"])
      .default("bare")
      .describe("What comes before the data: nothing, Avro's mark and fingerprint, or a zero and a registry's id"),
    schemaId: z
      .int()
      .min(0)
      .max(2 ** 31 - 1)
      .optional()
      .meta({ description: "The schema's id in the registry. Writing needs it", unset: "any is read" }),
  })
  .refine(({ framing, schemaId }) => schemaId === undefined || framing === "registry", {
    path: ["schemaId"],
    error: "schemaId goes with framing: registry",
  });
export type AvroSettings = z.output<typeof avroEntry>;

export const avroSettings = z.array(avroEntry).superRefine((entries, context) => {
  const seen = new Set<string>();
  for (const [index, { topic, partitions }] of entries.entries()) {
    for (const name of partitions?.map((each) => `partition ${each} of ${topic}`) ?? [topic]) {
      if (seen.has(name))
        context.addIssue({ code: "custom", path: [index], message: `${name} has two schemas: keep one` });
      seen.add(name);
    }
  }
});

/** Undefined for a partition that is in JSON. */
export function avroFor(entries: AvroSettings[], { topic, partition }: { topic: string; partition: number }) {
  const ofTopic = entries.filter((each) => each.topic === topic);
  return ofTopic.find((each) => each.partitions?.includes(partition)) ?? ofTopic.find((each) => !each.partitions);
}
