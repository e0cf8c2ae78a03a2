import { z } from "zod";
import { nearest } from "../../base/nearest.ts";
import { duration, positiveDuration, secret } from "../../config/values.ts";
import { foldName } from "../../task/mail-text.ts";
import { activityUrl } from "./activity-url.ts";
import { OTHER_CHANNELS } from "./words.ts";

/** It is always there, for the groups that have no queue of their own. */
export const DEFAULT_QUEUE = "default";

const name = z.string("write it as text, in quotes if it is a number").trim().min(1, "it must not be empty");
const skills = z.array(name.transform(foldName), "write a list, such as [billing, german]").default([]);
const priority = z.int("write a whole number; the highest goes first");

/** Names are matched whatever their case, so two that differ only so would hide each other. */
function refuseTwins(names: string[], context: z.RefinementCtx): void {
  const seen = new Set<string>();
  for (const text of names) {
    if (seen.has(foldName(text))) {
      context.addIssue({ code: "custom", message: `"${text}" is there twice (case does not count): rename one` });
    }
    seen.add(foldName(text));
  }
}

const CAPACITY_HELP =
  'write a number of tasks from 0 to 100, or one for each channel: { "Email - Inbound": 3, "*": 1 }';
const count = z.int(CAPACITY_HELP).min(0, CAPACITY_HELP).max(100, CAPACITY_HELP);
const capacity = z
  .union(
    [
      count,
      z.record(
        name,
        count.meta({
          description: 'Tasks at a time of that `ChannelType`. `"*"` is all channels not named, together',
          unset: "`0`",
        }),
      ),
    ],
    CAPACITY_HELP,
  )
  .transform((value) => (typeof value === "number" ? { [OTHER_CHANNELS]: value } : value))
  .superRefine((value, context) => refuseTwins(Object.keys(value), context));

export const agent = z.strictObject({
  // The id is a segment of a URL, a user name in Basic authentication and a value in Siebel.
  id: name
    .regex(/^(?!\.+$)[^:\p{C}]{1,100}$/u, "write at most 100 characters, with no colon, such as the Siebel login")
    .describe("The name to sign in with; use the Siebel login. Up to 100 characters, and no colon"),
  name: name.optional().meta({ description: "Shown on the pages", unset: "the id" }),
  password: secret.optional().describe("In clear; a [local user or single sign-on](security.md) needs none here"),
  skills: skills.describe("Words of your choice, which queues ask for"),
  capacity: capacity.prefault(1).describe("Tasks at a time, over all channels; or a number for each channel"),
});

export const queue = z.strictObject({
  skills: skills.meta({ description: "An agent needs all of them", guards: true }),
  priority: priority.default(0).describe("The highest goes first"),
  escalate: z
    .array(
      z.strictObject({
        after: positiveDuration.describe("The task's whole wait, in its group's open hours, such as `10m`"),
        skills: skills.unwrap().optional().meta({
          description: "From then on these are enough too; `[]` means any agent",
          guards: true,
          unset: "unchanged",
        }),
        priority: priority.optional().meta({ description: "The priority from then on", unset: "unchanged" }),
      }),
    )
    .refine(
      (steps) => steps.every((step, index) => step.after > (steps[index - 1]?.after ?? 0)),
      "each `after` is the task's whole wait, so it must be longer than the one before",
    )
    .refine(
      (steps) => steps.every((step) => step.skills !== undefined || step.priority !== undefined),
      "give each step `skills` ([] means any agent), a `priority`, or both",
    )
    .default([])
    .describe("Steps, in order of time"),
  assign: z.boolean().default(false).describe("Tasks become an agent's with no offer to accept"),
  conversations: z
    .preprocess(
      (value) => (value === true ? {} : value === false ? undefined : value),
      z
        .strictObject({
          wait: positiveDuration.prefault("15m").describe("How long a task waits for that agent, in open hours"),
          remember: positiveDuration
            .refine((ms) => ms <= 30 * 86_400_000, "it may be 30d at most")
            .prefault("3d")
            .describe("How long after their last task of that customer's an agent still counts"),
        })
        .optional(),
    )
    .describe("Keeps a customer's mail [with one agent](builtin-router.md#conversations). Write `true`, or its keys"),
});

export const builtinSettings = z.strictObject({
  type: z
    .literal("builtin")
    .meta({ description: "Chooses the [built-in router](builtin-router.md)", unset: "`builtin`" }),
  agents: z
    .array(agent)
    .superRefine((agents, context) => {
      const ids = agents.map(({ id }) => id);
      refuseTwins(ids, context);
    })
    .default([])
    .describe("The team, or the part of it that supervisors are not to change"),
  queues: z
    .record(name, queue)
    .superRefine((queues, context) => refuseTwins(Object.keys(queues), context))
    .default({})
    .describe("Queues by script selector. Siebel's `MCA_RerouteScript` holds 30 characters"),
  offerTimeout: positiveDuration.prefault("30s").describe("How long an offer stays open"),
  preferredAgentWait: duration
    .prefault("1m")
    .describe("How long a task waits for its preferred agent; `0s` ignores the field"),
  someoneElseWait: duration
    .prefault("2m")
    .describe("How long a task is kept from those who rejected or transferred it"),
  namedAgentWait: positiveDuration
    .prefault("30m")
    .describe("How long a task waits for the agent to whom it was given, or who parked it, in open hours"),
  heldTooLong: positiveDuration
    .prefault("8h")
    .describe("An agent who holds a task for longer, in open hours, shows in the status"),
  returnHeldAfter: positiveDuration.optional().meta({
    description: "After this long, in open hours, the agent is made not ready and the task goes back to its queue",
    unset: "never",
  }),
  notReadyReasons: z
    .array(name.max(100))
    .default(["Break", "Meeting", "Training", "Other work"])
    .describe("What the desk offers as reasons for not being ready"),
  activityUrl: activityUrl
    .optional()
    .describe(
      "The link to the activity. `{MediaURL}`, or any other field in braces, is filled in, URL-encoded. Copy the rest from your own Siebel's address bar",
    ),
});

export type BuiltinSettings = z.output<typeof builtinSettings>;
export type AgentSettings = z.output<typeof agent>;
export type QueueSettings = z.output<typeof queue>;

/** Why a group may not have this selector. Without queues, every task shares one whatever its selector. */
export function faultOfSelector({ queues }: BuiltinSettings, selector: string): string | undefined {
  const names = Object.keys(queues);
  const near = nearest(selector, names);
  if (!near || [...names, DEFAULT_QUEUE].some((each) => foldName(each) === foldName(selector))) return undefined;
  return `it names no queue, and the nearest is "${near.name}": correct it, add it to router.queues, or write ${DEFAULT_QUEUE}`;
}
