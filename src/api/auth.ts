import type { HttpBindings } from "@hono/node-server";
import type { MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { auth as basicCredentials } from "hono/utils/basic-auth";
import type { Context } from "../base/context.ts";
import { sameSecret } from "../http/listener.ts";
import { shorten } from "../base/text.ts";
import type { AdminEnv, Identity } from "../http/roles.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import { foldName } from "../task/mail-text.ts";
import type { AdminSettings } from "./settings.ts";

export type Accounts = { settings: AdminSettings; router?: ManagedRouter; token?: string };

const WRONG_PASSWORDS = { most: 10, perMs: 60_000 };

/** Wrong credentials are nobody, even where none at all would be the administrator. */
function identify(request: Request, { settings, router, token }: Accounts): Identity | undefined {
  const header = request.headers.get("authorization");
  if (header === null) return settings.password ? undefined : { role: "administrator", anonymous: true };
  const administrator = { role: "administrator", anonymous: false } as const;
  const bearer = /^Bearer +(.+)$/i.exec(header)?.[1];
  if (bearer) return token && sameSecret(bearer, token) ? administrator : undefined;

  const given = basicCredentials(request);
  if (!given) return undefined;
  const matches = (password?: string) => sameSecret(given.password, password ?? "") && password !== undefined;
  const agent = router?.account?.(given.username);
  if (matches(agent?.password) && agent) return { role: "agent", id: agent.id };
  return matches(settings.password) && given.username === settings.username ? administrator : undefined;
}

export function authenticate(
  accounts: Accounts,
  { clock, log }: Context,
): MiddlewareHandler<AdminEnv & { Bindings: HttpBindings }> {
  // By address and name, so that behind a proxy one agent's typing does not lock out the others.
  const failures = new Map<string, number>();
  let countedSince = clock.elapsed();

  return async (c, next) => {
    if (clock.elapsed() - countedSince >= WRONG_PASSWORDS.perMs) {
      failures.clear();
      countedSince = clock.elapsed();
    }
    const address = c.env.incoming.socket.remoteAddress;
    const name = basicCredentials(c.req.raw)?.username;
    const key = name === undefined ? undefined : `${address} ${shorten(foldName(name), 100)}`;
    const failed = key === undefined ? 0 : (failures.get(key) ?? 0);
    if (failed >= WRONG_PASSWORDS.most) {
      c.header("retry-after", String(WRONG_PASSWORDS.perMs / 1000));
      throw new HTTPException(429, { message: "too many wrong passwords: try again in a minute" });
    }

    const identity = identify(c.req.raw, accounts);
    if (!identity) {
      if (key !== undefined) failures.set(key, failed + 1);
      // Not the name: people type their password there.
      if (failed + 1 === WRONG_PASSWORDS.most) log.warn("Too many wrong passwords on the admin port", { address });
      c.header("www-authenticate", 'Basic realm="evtspool", charset="UTF-8"');
      const wrong = c.req.header("authorization") !== undefined;
      throw new HTTPException(401, { message: wrong ? "wrong name or password" : "give a name and a password" });
    }
    c.set("identity", identity);
    c.set("stillAllowed", () => identify(c.req.raw, accounts)?.role === identity.role);
    await next();
  };
}
