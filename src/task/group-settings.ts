import { z } from "zod";
import { filePath, oneOrMore, positiveDuration } from "../config/values.ts";
import { TASK_FIELDS } from "./task.ts";

/** A group's name is its folder's, on every system. */
export const groupName = z
  .string()
  .regex(
    /^[\p{L}\p{N}]([\p{L}\p{M}\p{N} _.-]{0,62}[\p{L}\p{M}\p{N}])?$/u,
    "use up to 64 letters, digits, spaces, - _ and .",
  )
  .refine((name) => !/^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(name), "Windows reserves that name: choose another");

const patterns = oneOrMore(z.array(z.string().meta({ takes: "pattern" })).min(1));

/** Each address of a task is matched by itself, so a pattern that lists several would match none of them. */
function refuseAddressLists(rules: { Sender?: string[]; Destination?: string[] }, context: z.RefinementCtx): void {
  const isList = (pattern: string) =>
    pattern.split(pattern.includes("<") ? /[,;]/ : /[,;\s]/).filter((part) => part.includes("@")).length > 1 ||
    (pattern.includes("@") && /[,;]$/.test(pattern));
  for (const field of ["Sender", "Destination"] as const) {
    const message = 'a pattern is one address: write several as a list, each in quotes, as in ["a@example.com", "b@*"]';
    if (rules[field]?.some(isList)) context.addIssue({ code: "custom", path: [field], message });
  }
}

// A step is recorded in the task's file under its path as written, which stays the same on another host.
const stepPath = z.string().min(1).meta({ takes: "path" });
const stepModule = z
  .union(
    [
      stepPath,
      z.strictObject({
        module: stepPath.describe("The module's file"),
        optionalAfter: positiveDuration.optional().meta({
          description: "Once the step has failed or been down for this long, the task is routed without it",
          unset: "never",
        }),
      }),
    ],
    "write the module's path, or { module: ./look-up.js, optionalAfter: 5m }",
  )
  .transform((step) => {
    const { module: name, optionalAfter } =
      typeof step === "string" ? { module: step, optionalAfter: undefined } : step;
    return { name, path: filePath.parse(name), optionalAfter };
  });

export const sharedSenders = patterns
  .superRefine((Sender, context) => refuseAddressLists({ Sender }, context))
  .default([]);

export const groupSettings = z.strictObject({
  name: groupName.describe("The folder's name: up to 64 letters, digits, spaces, `-`, `_` and `.`"),
  match: z
    .partialRecord(
      z.enum(TASK_FIELDS),
      patterns.describe(
        "For that field of the task, one [pattern](configuration.md#patterns) or a list, of which one must match",
      ),
    )
    .refine((rules) => Object.keys(rules).length > 0, 'give a field a pattern; for every task, write MediaURL: "*"')
    .superRefine(refuseAddressLists)
    .optional()
    .meta({
      description: "The group takes a task if every field that is named here matches",
      guards: true,
      unset: "matches nothing",
    }),
  scriptSelector: z.string().min(1).optional().meta({
    description: "Names the Cisco script or the built-in queue. A task's `MCA_RerouteScript` overrides it",
    guards: true,
    unset: "the group's name",
  }),
  steps: z
    .array(stepModule)
    .default([])
    .describe("[Step modules](modules.md#steps), run in order before the task is routed"),
  calendar: z
    .string()
    .min(1)
    .optional()
    .meta({ description: "Names its open hours in `calendars`", guards: true, unset: "always open" }),
  answerWithin: positiveDuration.optional().describe("A task is [due](service-levels.md) after this much open time"),
  warnBefore: positiveDuration.optional().meta({
    description: "An alert comes when a task has this much open time left",
    unset: "a quarter of `answerWithin`",
  }),
  action: z
    .enum(["route", "hold", "cancel"])
    .default("route")
    .meta({ description: "What becomes of a task that [comes to this group](floods.md)", guards: true }),
  perSenderHour: z
    .int()
    .min(1)
    .max(100_000)
    .optional()
    .meta({ description: "One sender's tasks above this many in an hour are held", guards: true, unset: "no limit" }),
});
export type GroupSettings = z.output<typeof groupSettings>;

export function distinctNames(groups: { name: string }[], context: z.RefinementCtx): void {
  const names = groups.map(({ name }) => name.toLowerCase());
  const index = names.findIndex((name, at) => names.indexOf(name) !== at);
  const message = "two groups have this name, letter case aside: rename one";
  if (index >= 0) context.addIssue({ code: "custom", path: [index, "name"], message });
}
