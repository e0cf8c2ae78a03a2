// Who is asking on the admin port, as the routes of the API and of the routers see it.
import type { MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";

/** `anonymous`: they gave no credentials, and the administrator has no password. */
export const identity = z.union([
  z.object({ role: z.literal("administrator"), anonymous: z.boolean() }),
  z.object({ role: z.literal("agent"), id: z.string(), name: z.string().optional() }),
]);
export type Identity = z.infer<typeof identity>;

/** What a follower says of a request that it has passed on: where it came from, and whether that port has a password. */
export type Relay = { address: string | undefined; needsPassword: boolean };

export type AdminEnv = {
  Variables: {
    identity: Identity;
    /** The request is from one of our own pages, not from a program. */
    fromPage: boolean;
    /** For a reply that outlives its request: they may have signed out, or a reload may have changed the password. */
    stillAllowed: () => boolean;
  };
};

export const administratorOnly: MiddlewareHandler<AdminEnv> = async (c, next) => {
  if (c.var.identity.role !== "administrator") {
    throw new HTTPException(403, { message: "only the administrator may do this, and you are signed in as an agent" });
  }
  await next();
};
