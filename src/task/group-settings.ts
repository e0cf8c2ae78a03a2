import { z } from "zod";
import { filePath } from "../config/values.ts";
import { TASK_FIELDS } from "./task.ts";

/** A group's name is its folder's, on every system. */
export const groupName = z
  .string()
  .regex(
    /^[\p{L}\p{N}]([\p{L}\p{M}\p{N} _.-]{0,62}[\p{L}\p{M}\p{N}])?$/u,
    "use up to 64 letters, digits, spaces, - _ and .",
  )
  .refine((name) => !/^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(name), "Windows reserves that name: choose another");

const patterns = z.preprocess(
  (value) => (Array.isArray(value) ? value : [value]),
  z.array(z.string().meta({ takes: "pattern" })).min(1),
);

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
const stepModule = z
  .string()
  .min(1)
  .transform((name) => ({ name, path: filePath.parse(name) }))
  .meta({ takes: "path" });

export const groupSettings = z.strictObject({
  name: groupName.describe("The folder's name: up to 64 letters, digits, spaces, `-`, `_` and `.`"),
  match: z
    .partialRecord(
      z.enum(TASK_FIELDS),
      patterns.describe(
        "For that field of the task, one [pattern](configuration.md#groups) or a list, of which one must match",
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
});
export type GroupSettings = z.output<typeof groupSettings>;

export function distinctNames(groups: { name: string }[], context: z.RefinementCtx): void {
  const names = groups.map(({ name }) => name.toLowerCase());
  const index = names.findIndex((name, at) => names.indexOf(name) !== at);
  const message = "two groups have this name, letter case aside: rename one";
  if (index >= 0) context.addIssue({ code: "custom", path: [index, "name"], message });
}
