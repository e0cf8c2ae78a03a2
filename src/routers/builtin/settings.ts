import { z } from "zod";
import { duration, positiveDuration, secret } from "../../config/values.ts";
import { foldText } from "../../task/task.ts";
import { activityUrl } from "./activity-url.ts";

/** In a capacity: all the channels that it does not name, together. */
export const OTHER_CHANNELS = "*";

const name = z.string("write it as text, in quotes if it is a number").trim().min(1, "it must not be empty");
const skills = z.array(name.transform(foldText), "write a list, such as [billing, german]").default([]);
const priority = z.int("write a whole number; the highest goes first");

/** Names are matched whatever their case, so two that differ only so would hide each other. */
function refuseTwins(names: string[], context: z.RefinementCtx): void {
  const seen = new Set<string>();
  for (const text of names) {
    if (seen.has(foldText(text))) {
      context.addIssue({ code: "custom", message: `"${text}" is there twice (case does not count): rename one` });
    }
    seen.add(foldText(text));
  }
}

const CAPACITY_HELP =
  'write a number of tasks from 0 to 100, or one for each channel: { "Email - Inbound": 3, "*": 1 }';
const count = z.int(CAPACITY_HELP).min(0, CAPACITY_HELP).max(100, CAPACITY_HELP);
const capacity = z
  .union([count, z.record(name, count)], CAPACITY_HELP)
  .transform((value) => (typeof value === "number" ? { [OTHER_CHANNELS]: value } : value))
  .superRefine((value, context) => refuseTwins(Object.keys(value), context));

const agent = z.strictObject({
  // The id is a segment of a URL, a user name in Basic authentication and a value in Siebel.
  id: name.regex(
    /^(?!\.+$)[^:\p{C}]{1,100}$/u,
    "write at most 100 characters, with no colon, such as the Siebel login",
  ),
  name: name.optional(),
  password: secret.optional(),
  skills,
  capacity: capacity.prefault(1),
});

const queue = z.strictObject({
  skills,
  priority: priority.default(0),
  escalate: z
    .array(
      z.strictObject({ after: positiveDuration, skills: skills.unwrap().optional(), priority: priority.optional() }),
    )
    .refine(
      (steps) => steps.every((step, index) => step.after > (steps[index - 1]?.after ?? 0)),
      "each `after` is the task's whole wait, so it must be longer than the one before",
    )
    .refine(
      (steps) => steps.every((step) => step.skills !== undefined || step.priority !== undefined),
      "give each step `skills` ([] means any agent), a `priority`, or both",
    )
    .default([]),
});

export const builtinSettings = z.strictObject({
  type: z.literal("builtin"),
  agents: z
    .array(agent)
    .superRefine((agents, context) => {
      const ids = agents.map(({ id }) => id);
      refuseTwins(ids, context);
    })
    .default([]),
  queues: z
    .record(name, queue)
    .superRefine((queues, context) => refuseTwins(Object.keys(queues), context))
    .default({}),
  offerTimeout: positiveDuration.prefault("30s"),
  preferredAgentWait: duration.prefault("1m"),
  someoneElseWait: duration.prefault("2m"),
  activityUrl: activityUrl.optional(),
});

export type BuiltinSettings = z.output<typeof builtinSettings>;
export type AgentSettings = z.output<typeof agent>;
export type QueueSettings = z.output<typeof queue>;
