// A person signs in and gets a cookie. A program sends Basic credentials or the token with each request.
import type { HttpBindings } from "@hono/node-server";
import { Hono, type Context as HonoContext } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import { auth as basicCredentials } from "hono/utils/basic-auth";
import { z } from "zod";
import type { Context } from "../base/context.ts";
import { jsonBody } from "../http/json-body.ts";
import { sameSecret } from "../http/listener.ts";
import type { AdminEnv, Identity, Relay } from "../http/roles.ts";
import { accountFor, accountsNamed, ADMINISTRATOR, checkPasswords, WRONG_PASSWORDS } from "./accounts.ts";
import type { Account, Accounts, NameAndPassword } from "./accounts.ts";
import type { SignIns } from "./sign-ins.ts";

type AccessEnv = AdminEnv & { Bindings: HttpBindings & { relay?: Relay } };
type Asking = HonoContext<AccessEnv>;
/** `signedOut`: they had been signed in, and the error says why they no longer are. */
type NotAdmitted = { error: string; signedOut?: true };

export const signInBody = z.strictObject({ username: z.string(), password: z.string() });

const WRONG = { error: "wrong name or password" };
const signedOut = (why: string): NotAdmitted => ({ error: `you were signed out, because ${why}`, signedOut: true });

/** Serves signing in and out, and lets a request go on to later routes only once it knows who is asking. */
export function authenticate(accounts: Accounts, signIns: SignIns, context: Context): Hono<AccessEnv> {
  const check = checkPasswords(accounts, context);
  // A browser keeps cookies by host, whatever the port.
  const cookie = `evtspool-${signIns.realm}`;

  function tryPassword(c: Asking, given: NameAndPassword): Account | undefined {
    const account = check(given, c.env.relay?.address ?? c.env.incoming.socket.remoteAddress);
    if (account !== "blocked") return account;
    c.header("retry-after", String(WRONG_PASSWORDS.perMs / 1000));
    throw new HTTPException(429, { message: "too many wrong passwords: try again in a minute" });
  }

  /** Wrong credentials are nobody, even where none at all would be the administrator. */
  function byHeader(c: Asking, header: string): Identity | NotAdmitted {
    const bearer = /^Bearer +(.+)$/i.exec(header)?.[1];
    if (bearer) return accounts.token && sameSecret(bearer, accounts.token) ? ADMINISTRATOR : WRONG;
    const given = basicCredentials(c.req.raw);
    return (given && accountFor(accounts, given)?.identity) ?? WRONG;
  }

  function bySignIn(secret: string | undefined): Identity | NotAdmitted {
    if (!secret) return { error: "give a name and a password" };
    const found = signIns.find(secret);
    if (!found) return signedOut("your sign-in has expired");
    const account = accountsNamed(accounts, found.name).find(({ identity }) => identity.role === found.role);
    if (!account) return signedOut("your name or password was taken out of the config");
    return found.madeWith(account.password) ? account.identity : signedOut("your password was changed");
  }

  function byCookie(c: Asking): Identity | NotAdmitted {
    const who = bySignIn(getCookie(c, cookie));
    const isOpen = !accounts.settings.password && !c.env.relay?.needsPassword;
    return "error" in who && isOpen ? { role: "administrator", anonymous: true } : who;
  }

  const app = new Hono<AccessEnv>();

  app.post("/api/sign-in", async (c) => {
    const given = await jsonBody(c.req, signInBody, '{"username": "admin", "password": "secret"}');
    const account = tryPassword(c, given);
    if (!account) return c.json(WRONG, 401);
    const { identity, name, password } = account;
    await signIns.end(getCookie(c, cookie) ?? "");
    const secret = await signIns.begin({ role: identity.role, name }, password);
    // Behind a proxy, only the page's origin shows that the browser uses TLS.
    const secure = [c.req.url, c.req.header("origin")].some((url) => url?.startsWith("https:"));
    setCookie(c, cookie, secret, { httpOnly: true, sameSite: "Strict", secure });
    return c.json(identity);
  });

  app.delete("/api/sign-in", async (c) => {
    const secret = deleteCookie(c, cookie);
    const who = bySignIn(secret);
    // In this order, a request that is repeated after a crash still finds whose sign-in it was.
    if ("id" in who) await accounts.router?.signedOut?.(who.id);
    await signIns.end(secret ?? "");
    return c.json({});
  });

  app.use(async (c, next) => {
    const fromPage = c.req.header("x-requested-with") === "evtspool";
    // A browser repeats a password that was once typed for /metrics, which no sign-out could end.
    const header = fromPage ? undefined : c.req.header("authorization");
    const given = header && basicCredentials(c.req.raw);
    if (given) tryPassword(c, given);
    const identify = () => (header === undefined ? byCookie(c) : byHeader(c, header));
    const who = identify();
    if ("error" in who) {
      // The challenge would open the browser's own password dialog.
      if (!fromPage) c.header("www-authenticate", 'Basic realm="evtspool", charset="UTF-8"');
      return c.json(who, 401);
    }
    c.set("identity", who);
    c.set("fromPage", fromPage);
    c.set("stillAllowed", () => {
      const now = identify();
      return "role" in now && now.role === who.role;
    });
    return next();
  });
  return app;
}
