import type { HonoRequest } from "hono";
import type { z } from "zod";
import { BadInput } from "../base/errors.ts";

/** Throws BadInput, which names the causes. */
export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const causes = error.issues.slice(0, 5).map(({ path, message }) => `${path.join(".") || "the request"}: ${message}`);
  throw new BadInput(causes.join("; "));
}

/** Any change may give one: in its JSON, or else in the query. Unchecked. */
export async function reasonIn(request: HonoRequest): Promise<unknown> {
  if (request.method === "GET" || request.method === "HEAD") return undefined;
  // As bytes, which a later reader may want.
  const text = Buffer.from(await request.arrayBuffer()).toString();
  try {
    return (JSON.parse(text) as { reason?: unknown }).reason ?? request.query("reason");
  } catch {
    return request.query("reason");
  }
}

function withoutReason(value: unknown): unknown {
  if (typeof value === "object" && value !== null && "reason" in value) delete value.reason;
  return value;
}

/** Without its `reason`. An empty body counts as `{}`. Throws BadInput, which shows `example` if there is one, and otherwise the causes. */
export async function jsonBody<T>(request: HonoRequest, schema: z.ZodType<T>, example?: string): Promise<T> {
  const text = await request.text();
  try {
    return checked(schema, withoutReason(JSON.parse(text || "{}")));
  } catch (error) {
    if (example) throw new BadInput(`the body must be JSON such as ${example}`);
    throw error instanceof BadInput ? error : new BadInput("the body must be JSON");
  }
}
