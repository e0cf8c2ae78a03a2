// What the Cisco router's API takes and gives. The web pages import the types alone.
import { z } from "zod";

// Not a pattern in the OpenAPI description, since few of its readers know \p.
export const acceptedBody = z.strictObject({ agentId: z.string().refine((id) => /^\P{Cc}{1,100}$/u.test(id)) });

export const settleBody = z.object({
  reference: z.string().describe("So that no later attempt is settled in its place").optional(),
});

export const ciscoTask = z.object({
  MediaURL: z.string(),
  reference: z.string(),
  state: z.enum(["queued", "reserved", "routed"]),
  agentId: z.string().optional(),
  doubt: z.enum(["fate-unknown", "reserved-too-long"]).optional(),
});
export type CiscoTask = z.infer<typeof ciscoTask>;
