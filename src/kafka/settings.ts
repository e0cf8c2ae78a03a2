// This file loads no Kafka client: the config imports it whether or not Kafka is used.
import { z } from "zod";
import { clientTlsSettings } from "../http/client.ts";
import { filePath, httpUrl, positiveDuration, secret } from "../config/values.ts";
import { TASK_FIELDS } from "../task/task.ts";
import type { SiteModule } from "../scheduler/thread/messages.ts";
import { groupName } from "../task/group-settings.ts";
import { avroSettings, type AvroSettings } from "./avro/settings.ts";
import { topicName } from "./topic-name.ts";

/** The folder of events that are on their way to Kafka. */
export const OUTBOX_GROUP = "kafka-out";

const broker = z
  .string()
  .regex(/^[\w.-]+:\d{1,5}$/, "write host:port, such as kafka.example.org:9093")
  .refine((text) => Number(text.split(":").at(-1)) <= 65_535, "a port is at most 65535");

const tls = z.preprocess(
  (value) => (typeof value === "boolean" ? { enabled: value } : value),
  clientTlsSettings
    .unwrap()
    .safeExtend({ enabled: z.boolean().default(true).describe("With `false`, a login is sent in the clear") }),
);

const sasl = z.discriminatedUnion(
  "mechanism",
  [
    z.strictObject({
      mechanism: z.enum(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]).describe("A login by password"),
      username: z.string().min(1).describe("For PLAIN and SCRAM"),
      password: secret.describe("For PLAIN and SCRAM"),
    }),
    z.strictObject({
      mechanism: z.literal("OAUTHBEARER").describe("A login by a token, from the client credentials grant"),
      tokenUrl: httpUrl.describe("For OAUTHBEARER: where the token is fetched"),
      clientId: z.string().min(1).describe("For OAUTHBEARER"),
      clientSecret: secret.describe("For OAUTHBEARER"),
      scope: z.string().min(1).optional().describe("For OAUTHBEARER: the token's scope"),
    }),
  ],
  { error: "write PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER" },
);

/** Text in which `{Field}` and `{Child.Field}` stand for the event's values. */
const template = z
  .string({ error: 'write text in quotes, with field names in braces: "{Id}"' })
  .regex(/^[^{}]*(\{[^{}]+\}[^{}]*)*$/, 'each { needs a field name and a }, as in "{Id}"');

const values = z.preprocess(
  (value) => (Array.isArray(value) ? value : [value]),
  z.array(z.string({ error: 'write the value in quotes, as in "03"' }).meta({ takes: "value" })).min(1),
);

const topic = z
  .strictObject({
    name: topicName.describe("A topic to read"),
    group: groupName.optional().meta({ description: "The folder of its messages", unset: "the topic's name" }),
    idField: z.string().min(1).optional().meta({
      description: "The field with the record's id",
      unset: "`Id`, or else the component's name and `Id`, as in `Contact Id`",
    }),
    action: z.enum(["NewTask", "RemoveTask"]).optional().describe("What each message becomes. Give this or a handler"),
    fields: z
      .partialRecord(
        z.enum(TASK_FIELDS),
        template.describe("A [template](kafka.md#a-mapping) for that field of the task, in quotes"),
      )
      .optional(),
    removeWhen: z
      .record(
        z.string(),
        values.describe(
          "One value or a list. A message is a RemoveTask instead when each named field has one of its values, in any case",
        ),
      )
      .optional()
      .meta({ guards: true }),
    handler: filePath.optional().describe("A [handler module](kafka.md#a-handler)"),
  })
  .superRefine(({ name, group, action, fields, removeWhen, handler }, context) => {
    const refuse = (message: string, ...path: string[]) => context.addIssue({ code: "custom", path, message });
    if (!action === !handler) refuse("give either action (NewTask or RemoveTask) or handler");
    if (handler && (fields ?? removeWhen)) refuse("fields and removeWhen go with action, not with handler");
    if (removeWhen && action === "RemoveTask") refuse("removeWhen goes with action: NewTask", "removeWhen");
    if (removeWhen && Object.keys(removeWhen).length === 0) refuse("name a field and its values", "removeWhen");
    if (fields?.MediaURL?.includes("{") === false) {
      refuse('every task would have this one id: put the field\'s name in braces, as in "{Id}"', "fields", "MediaURL");
    }
    if (!group && !groupName.safeParse(name).success) refuse("this cannot be a folder's name: set group", "name");
    if ((group ?? name).toLowerCase() === OUTBOX_GROUP) refuse(`${OUTBOX_GROUP} is taken: set another group`);
  })
  .transform((given) => ({ ...given, group: given.group ?? given.name }));
/** `avro` has the entries of `kafka.avro` for this topic. */
export type TopicSettings = z.output<typeof topic> & { avro: AvroSettings[] };

export const kafkaSettings = z
  .strictObject({
    brokers: z
      .preprocess(
        (value) => (typeof value === "string" ? value.trim().split(/\s*,\s*/) : value),
        z.array(broker).min(1),
      )
      .describe("`host:port`, as a list or with commas"),
    clientId: z.string().min(1).default("evtspool").describe("The name in the broker's logs and quotas"),
    consumerGroup: z
      .string()
      .min(1)
      .default("evtspool")
      .describe("Give each installation its own; a standby shares it"),
    sessionTimeout: positiveDuration.prefault("15s").describe("After a crash, consuming resumes when this has passed"),
    tls: tls
      .optional()
      .meta({ description: "`true`, `false`, or the keys below", guards: true, unset: "on with `kafka.sasl`" }),
    sasl: sasl.optional().meta({ description: "The login, by one of these mechanisms", guards: true }),
    topics: z.array(topic).default([]),
    avro: avroSettings.default([]),
    statusTopic: topicName.optional().describe("Where [status changes](kafka.md#status-changes-out) go"),
    structure: z.int().min(1, "write 1 or 2").max(2, "write 1 or 2").optional().meta({
      description: "The structure of the JSON that is published. A variable that is empty or invalid means 1",
      unset: "`SIEBEL_EVENT_PUBSUB_PAYLOAD_STRUCT`",
    }),
    singleRecordAsJSONObject: z
      .boolean()
      .default(false)
      .describe("In structure 2, write a lone child record as an object"),
  })
  .superRefine(({ topics, statusTopic, avro }, context) => {
    for (const [index, { topic: name, framing, schemaId }] of avro.entries()) {
      if (name !== statusTopic || framing !== "registry" || schemaId !== undefined) continue;
      context.addIssue({ code: "custom", path: ["avro", index], message: "statuses are written to it: set schemaId" });
    }
    for (const [index, { name, action }] of topics.entries()) {
      const refuse = (message: string) => context.addIssue({ code: "custom", path: ["topics", index], message });
      if (topics.findIndex((other) => other.name === name) < index) refuse("this topic is listed twice: keep one");
      if (action && name === statusTopic) refuse("each status would come back as a request: use another statusTopic");
    }
  })
  .transform((given) => ({
    ...given,
    topics: given.topics.map((each) => ({ ...each, avro: given.avro.filter((entry) => entry.topic === each.name) })),
  }));
export type KafkaSettings = z.output<typeof kafkaSettings>;

export const handlerOf = ({ name, handler }: TopicSettings): SiteModule | undefined =>
  handler === undefined ? undefined : { path: handler, role: `handler of ${name}` };

export const handlerModules = (settings: KafkaSettings | undefined): SiteModule[] =>
  settings?.topics.flatMap((topic) => handlerOf(topic) ?? []) ?? [];
