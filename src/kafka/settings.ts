// This file loads no Kafka client: the config imports it whether or not Kafka is used.
import { z } from "zod";
import { clientTlsSettings } from "../http/client.ts";
import { filePath, httpUrl, positiveDuration, secret } from "../config/values.ts";
import { TASK_FIELDS } from "../task/task.ts";
import type { SiteModule } from "../scheduler/thread/messages.ts";
import { groupName } from "../workflow/groups.ts";

/** The folder of events that are on their way to Kafka. */
export const OUTBOX_GROUP = "kafka-out";

export const topicName = z
  .string()
  .regex(/^(?!\.\.?$)[\w.-]{1,249}$/, "a topic's name has up to 249 letters, digits, - _ and .");

const broker = z
  .string()
  .regex(/^[\w.-]+:\d{1,5}$/, "write host:port, such as kafka.example.org:9093")
  .refine((text) => Number(text.split(":").at(-1)) <= 65_535, "a port is at most 65535");

const tls = z.preprocess(
  (value) => (typeof value === "boolean" ? { enabled: value } : value),
  clientTlsSettings.unwrap().safeExtend({ enabled: z.boolean().default(true) }),
);

const sasl = z.discriminatedUnion(
  "mechanism",
  [
    z.strictObject({
      mechanism: z.enum(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]),
      username: z.string().min(1),
      password: secret,
    }),
    z.strictObject({
      mechanism: z.literal("OAUTHBEARER"),
      tokenUrl: httpUrl,
      clientId: z.string().min(1),
      clientSecret: secret,
      scope: z.string().min(1).optional(),
    }),
  ],
  { error: "write PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER" },
);

/** Text in which `{Field}` and `{Child.Field}` stand for the event's values. */
const template = z
  .string({ error: 'write text in quotes, with field names in braces: "{Id}"' })
  .regex(/^[^{}]*(\{[^{}]+\}[^{}]*)*$/, 'each { needs a field name and a }, as in "{Id}"');

/** YAML reads 03 as the number 3, which would never match. */
const values = z.preprocess(
  (value) => (Array.isArray(value) ? value : [value]),
  z.array(z.string({ error: 'write the value in quotes, as in "03"' })).min(1),
);

const topic = z
  .strictObject({
    name: topicName,
    group: groupName.optional(),
    idField: z.string().min(1).optional(),
    action: z.enum(["NewTask", "RemoveTask"]).optional(),
    fields: z.partialRecord(z.enum(TASK_FIELDS), template).optional(),
    removeWhen: z.record(z.string(), values).optional(),
    handler: filePath.optional(),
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
export type TopicSettings = z.output<typeof topic>;

export const kafkaSettings = z
  .strictObject({
    brokers: z.preprocess(
      (value) => (typeof value === "string" ? value.trim().split(/\s*,\s*/) : value),
      z.array(broker).min(1),
    ),
    clientId: z.string().min(1).default("evtspool"),
    consumerGroup: z.string().min(1).default("evtspool"),
    sessionTimeout: positiveDuration.prefault("15s"),
    tls: tls.optional(),
    sasl: sasl.optional(),
    topics: z.array(topic).default([]),
    statusTopic: topicName.optional(),
    structure: z.int().min(1, "write 1 or 2").max(2, "write 1 or 2").optional(),
    singleRecordAsJSONObject: z.boolean().default(false),
  })
  .superRefine(({ topics, statusTopic }, context) => {
    for (const [index, { name, action }] of topics.entries()) {
      const refuse = (message: string) => context.addIssue({ code: "custom", path: ["topics", index], message });
      if (topics.findIndex((other) => other.name === name) < index) refuse("this topic is listed twice: keep one");
      if (action && name === statusTopic) refuse("each status would come back as a request: use another statusTopic");
    }
  });
export type KafkaSettings = z.output<typeof kafkaSettings>;

export const handlerOf = ({ name, handler }: TopicSettings): SiteModule | undefined =>
  handler === undefined ? undefined : { path: handler, role: `handler of ${name}` };

export const handlerModules = (settings: KafkaSettings | undefined): SiteModule[] =>
  settings?.topics.flatMap((topic) => handlerOf(topic) ?? []) ?? [];
