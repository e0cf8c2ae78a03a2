// What the API's requests may hold. The routes check with these, and the OpenAPI description is made from them.
import { z } from "zod";
import { MOST_TASKS } from "../intake/request.ts";
import { STATES } from "../spool/states.ts";
import type * as Api from "../operations/api-types.ts";
import { LARGEST_PAGE } from "../operations/search.ts";

export const ACTIONS = ["requeue", "hold", "release", "cancel"] as const satisfies Api.Action[];
const MOST_IDS = 10_000;

export const stateOrDone = z.enum([...STATES, "done"]);
const text = (description: string) => z.string().describe(description).optional();
const dryRun = z.boolean().describe("Say what would happen, and change nothing").optional();

export const filter = z.strictObject({
  group: z.string().optional(),
  state: z.array(stateOrDone).min(1).describe("Any of these; done is the history").optional(),
  kind: text("task, drop, copy, or one of Kafka's kinds"),
  olderThan: text("A duration such as 30m, since it was received"),
  newerThan: text("A duration such as 1d"),
  sender: text("Part of the sender, in any case"),
  subject: text("Part of the subject"),
  error: text("Part of the latest error"),
  text: text("Part of the id, key, sender, recipient, subject, agent or error"),
}) satisfies z.ZodType<Api.Filter>;

export const search = filter.extend({
  history: z.boolean().describe("The history too, after the spool").optional(),
  brief: z.boolean().describe("Leave out what needs the file to be read").optional(),
  limit: z.int().min(1).max(LARGEST_PAGE).describe("100 if left out").optional(),
  cursor: text("The next of the page before"),
}) satisfies z.ZodType<Api.Search>;

export const bulkRequest = z.strictObject({
  ids: z.array(z.string()).max(MOST_IDS).describe("MediaURLs, event ids or file names").optional(),
  filter: filter.optional(),
  dryRun,
  upTo: text("The upTo of a dry run, so that the filter takes nothing that has arrived since"),
}) satisfies z.ZodType<Api.BulkRequest>;

export const pauseTarget = z.strictObject({
  group: z.string().optional(),
  destination: z.string().optional(),
  dryRun,
}) satisfies z.ZodType<Api.PauseTarget>;

export const onlyDryRun = z.strictObject({ dryRun });

export const submission = z.strictObject({
  tasks: z.array(z.unknown()).max(MOST_TASKS).describe("As for POST /tasks").optional(),
  removals: z.array(z.string()).max(MOST_TASKS).describe("MediaURLs").optional(),
  group: text("Overrides the groups' rules"),
  dryRun,
}) satisfies z.ZodType<Api.Submission>;
