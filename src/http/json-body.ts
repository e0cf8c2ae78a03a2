import type { HonoRequest } from "hono";
import type { z } from "zod";
import { BadInput } from "../base/errors.ts";

/** An empty body counts as `{}`. Throws BadInput, which shows `example`. */
export async function jsonBody<T>(request: HonoRequest, schema: z.ZodType<T>, example: string): Promise<T> {
  const text = await request.text();
  try {
    return schema.parse(JSON.parse(text || "{}"));
  } catch {
    throw new BadInput(`the body must be JSON such as ${example}`);
  }
}
