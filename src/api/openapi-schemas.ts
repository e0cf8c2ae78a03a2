// The replies' shapes. Each is held to its type here, and to real replies by a test.
import { z } from "zod";
import type * as Builtin from "../routers/builtin/views.ts";
import type { CiscoTask } from "../routers/cisco/router.ts";
import { STATES } from "../spool/states.ts";
import { LONGEST_FIELD, LONGEST_MEDIA_URL, OPTIONAL_FIELDS } from "../task/task.ts";
import { stateOrDone } from "./api-requests.ts";
import type * as Api from "../operations/api-types.ts";
import type { Identity } from "../http/identity.ts";

const { array, object } = z;
const [text, number, flag, time] = [z.string(), z.number(), z.boolean(), z.iso.datetime()];
const state = z.enum(STATES);

const tally = { total: number, oldestMs: number.optional(), states: z.record(state, number), ages: array(number) };
const pauses = array(object({ scope: z.enum(["all", "group", "destination"]), name: text, since: time }));

const Status = object({
  healthy: flag,
  trouble: array(
    object({
      level: z.enum(["problem", "notice"]),
      code: text,
      message: text,
      remedy: text,
      state: state.optional(),
      examples: array(object({ id: text, key: text, cause: text.optional() })).optional(),
    }),
  ),
  spool: text,
  at: time,
  simulated: flag,
  daemon: object({
    state: z.enum(["running", "stopped", "silent", "unknown"]),
    ...object({ pid: number, since: time, intakeUrl: text, adminUrl: text }).partial().shape,
  }),
  ...tally,
  groups: array(object({ name: text, paused: flag, ...tally })),
  ageLimitsMs: array(number).describe("The upper limit of each band of ages; one more band holds all that is older"),
  destinations: array(
    object({
      name: text,
      state: z.enum(["up", "down", "paused", "unknown"]),
      since: time.optional(),
      cause: text.optional(),
    }),
  ),
  pauses,
  freeMegabytes: number,
  kafka: object({
    brokers: z.enum(["up", "down"]),
    cause: text.optional(),
    lag: array(object({ topic: text, partition: number, messages: number })),
  }).optional(),
}) satisfies z.ZodType<Api.Status>;

const summary = object({
  id: text,
  kind: text,
  key: text.describe("A task's MediaURL"),
  group: text,
  state: stateOrDone,
  received: time,
  ageMs: number,
  ...object({ file: text, sender: text, recipient: text, subject: text, agentId: text }).partial().shape,
  ...object({ error: text, finished: time, result: text, why: text }).partial().shape,
});

const detail = summary.extend({
  why: text,
  ...object({ remedy: text, nextTry: time, siebelStatus: text }).partial().shape,
  fields: z.record(text, z.unknown()),
  timeline: array(object({ at: time.optional(), fact: text, text })),
});

const effect = z.enum(["changed", "unchanged", "refused", "missing"]);
const field = text.max(LONGEST_FIELD);
const Receipt = object({ stored: number, repeats: number, removed: number }) satisfies z.ZodType<Api.Receipt>;

const agent = object({
  id: text,
  name: text,
  ready: flag,
  reason: z.enum(["no-answer", "removed"]).optional(),
  skills: array(text),
  capacity: z.record(text, number),
  offered: number,
  accepted: number,
}) satisfies z.ZodType<Builtin.AgentView>;

const Desk = object({
  agent,
  tasks: array(
    object({
      ticketId: text,
      state: z.enum(["offered", "accepted"]),
      ...object({ expiresInMs: number, offerMs: number, activityUrl: text }).partial().shape,
      queue: text,
      ageMs: number,
      returns: array(object({ agentId: text, reason: text })),
      task: object({ MediaURL: text }).catchall(text),
    }),
  ),
  queues: array(text),
}) satisfies z.ZodType<Builtin.Desk>;

export const schemas = {
  Status,
  Series: object({
    stepMs: number,
    samples: array(
      object({ at: time, stored: number, finished: number, errors: number, total: number, oldestMs: number }),
    ),
  }) satisfies z.ZodType<Api.Series>,
  Page: object({ events: array(summary), next: text.optional(), remaining: number }) satisfies z.ZodType<Api.Page>,
  Details: object({ events: array(detail) }) satisfies z.ZodType<Api.Details>,
  BulkResult: object({
    dryRun: flag,
    counts: z.record(effect, number),
    events: array(object({ key: text, id: text.optional(), from: state.optional(), effect, note: text.optional() })),
    upTo: text.optional(),
  }) satisfies z.ZodType<Api.BulkResult>,
  PauseResult: object({ changed: flag, pauses }) satisfies z.ZodType<Api.PauseResult>,
  FlushResult: object({
    events: number,
    destinations: array(text),
    running: flag,
  }) satisfies z.ZodType<Api.FlushResult>,
  SyncResult: object({ found: number, added: number, problems: array(text) }) satisfies z.ZodType<Api.SyncResult>,
  Receipt,
  PartialReceipt: Receipt.extend({ error: text, problems: array(text) }),
  Task: z.looseObject({
    MediaURL: text.min(1).max(LONGEST_MEDIA_URL),
    ChannelType: field.min(1),
    Sender: field,
    Destination: field,
    Subject: field,
    ...Object.fromEntries(OPTIONAL_FIELDS.map((name) => [name, field.optional()])),
  }),
  Identity: z.union([
    object({ role: z.literal("administrator"), anonymous: flag }),
    object({ role: z.literal("agent"), id: text }),
  ]) satisfies z.ZodType<Identity>,
  Agents: array(agent),
  Queues: array(
    object({
      name: text,
      skills: array(text),
      priority: number,
      waiting: number,
      oldestMs: number.optional(),
      offered: number,
      accepted: number,
      readyAgents: number,
    }),
  ) satisfies z.ZodType<Builtin.QueueView[]>,
  Desk,
  DeskIfAny: Desk.partial().describe("Empty when an agent who has left the config has given up their last task"),
  CiscoTasks: array(
    object({
      MediaURL: text,
      reference: text,
      state: z.enum(["queued", "reserved", "routed"]),
      agentId: text.optional(),
      doubt: z.enum(["fate-unknown", "reserved-too-long"]).optional(),
    }),
  ) satisfies z.ZodType<CiscoTask[]>,
  Health: object({ status: z.literal("ok") }),
  Readiness: object({ ready: flag, problems: array(text) }),
  Empty: object({}),
  Description: z.looseObject({ openapi: text }),
  Error: object({ error: text }),
};
