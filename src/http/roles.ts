// Who is asking on the admin port, as the routes of the API and of the routers see it.
import type { HttpBindings } from "@hono/node-server";
import type { MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Identity } from "./identity.ts";

/** `stillAllowed` is for a reply that outlives its request: a reload may have changed the password. */
export type AdminEnv = { Bindings: HttpBindings; Variables: { identity: Identity; stillAllowed: () => boolean } };

export const administratorOnly: MiddlewareHandler<AdminEnv> = async (c, next) => {
  if (c.var.identity.role !== "administrator") {
    throw new HTTPException(403, { message: "only the administrator may do this, and you are signed in as an agent" });
  }
  await next();
};
