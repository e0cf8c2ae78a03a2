// The ways to a sign-in: a password, a link from the evtspool command, and single sign-on. Each ends in a cookie.
import { Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { z } from "zod";
import { BadInput, UserError } from "../base/errors.ts";
import { jsonBody } from "../http/json-body.ts";
import type { SignInProblem, SignInWays } from "../http/visitor.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import { DISABLED, type Account } from "./accounts.ts";
import { actorOf, cookieName, tryPassword, WRONG, type Asking, type GateEnv, type GateParts } from "./gate.ts";
import type { SignInLinks } from "./links.ts";

export const signInBody = z.strictObject({ username: z.string(), password: z.string() });
export const passwordBody = z.strictObject({ current: z.string(), password: z.string() });

const CALLBACK = "api/sign-in/callback";
const LINK_SIGN_IN_FOR = 12 * 3_600_000;
const ATTEMPT_COOKIE = "evtspool-sso";
const ATTEMPT_SECONDS = 1800;

/** `page` is where they were: the console or the agent page, with its query and fragment. */
const attemptShape = z.object({ state: z.string(), nonce: z.string(), verifier: z.string(), page: z.string() });
const PAGE = /^(agent)?([?#][!-~]{0,1000})?$/;

function attemptIn(cookie = ""): z.infer<typeof attemptShape> | undefined {
  try {
    return attemptShape.parse(JSON.parse(cookie));
  } catch {
    return undefined;
  }
}

type SignInParts = GateParts & { links?: SignInLinks | undefined; router?: ManagedRouter | undefined };

export function signInRoutes(parts: SignInParts): Hono<GateEnv> {
  const { accounts, signIns, audit, links, router, clock, log } = parts;
  const app = new Hono<GateEnv>();
  const cookie = cookieName(signIns);
  // Relative, so that it works below a proxy's prefix.
  const toPage = (c: Asking, page = "") => c.redirect(`../../${page}`, 303);
  const refuse = (c: Asking, problem: SignInProblem) => toPage(c, `?refused=${problem}`);

  /** Behind a proxy, the request's own URL does not show that the browser uses TLS. */
  function usesTls({ req }: Asking): boolean {
    const { url } = accounts.settings;
    const isAtUrl = url !== undefined && new URL(url).host === req.header("host");
    const signs = [req.url, req.header("origin"), `${req.header("x-forwarded-proto")}:`, isAtUrl ? url : ""];
    return signs.some((each) => each?.startsWith("https:"));
  }

  async function giveCookie(c: Asking, account: Account, longestMs?: number, secure = usesTls(c)): Promise<void> {
    await signIns.end(getCookie(c, cookie) ?? "");
    setCookie(c, cookie, await signIns.begin(account, longestMs), { httpOnly: true, sameSite: "Strict", secure });
  }

  async function signIn(c: Asking, account: Account, longestMs?: number, secure?: boolean): Promise<void> {
    await giveCookie(c, account, longestMs, secure);
    await audit.record(actorOf(c, account.identity), { action: "sign-in" });
  }

  app.get("/api/sign-in", (c) => {
    const { oidc, url } = accounts.settings;
    return c.json({ passwords: accounts.hasPasswords, sso: oidc && `${url}api/sign-in/sso` } satisfies SignInWays);
  });

  app.post("/api/sign-in", async (c) => {
    const given = await jsonBody(c.req, signInBody, '{"username": "admin", "password": "secret"}');
    const account = await tryPassword(c, given, parts);
    if (!account) return c.json(WRONG, 401);
    const error = accounts.refusalOf(account.identity);
    if (error) {
      await audit.record(actorOf(c, account.identity), { action: "sign-in-refused", detail: error });
      return c.json({ error }, 401);
    }
    await signIn(c, account);
    return c.json(account.identity);
  });

  app.delete("/api/sign-in", async (c) => {
    const secret = deleteCookie(c, cookie) ?? "";
    const account = signIns.find(secret);
    const identity = typeof account === "string" ? undefined : account.identity;
    // In this order, a request that is repeated after a crash still finds whose sign-in it was.
    if (identity?.id !== undefined) await router?.signedOut?.(identity.id);
    await signIns.end(secret);
    accounts.changed();
    if (identity) await audit.record(actorOf(c, identity), { action: "sign-out" });
    return c.json({});
  });

  app.get("/api/sign-in/link", async (c) => {
    // A program that only looks at the link must not use it up.
    if (c.req.method === "HEAD") return c.body(null);
    const name = links?.use(c.req.query("code") ?? "");
    if (name === undefined) return refuse(c, "link");
    const account = await accounts.admitByLink(name);
    if (typeof account === "string") return refuse(c, "disabled");
    await signIn(c, account, LINK_SIGN_IN_FOR);
    return toPage(c);
  });

  app.get("/api/sign-in/sso", async (c) => {
    const { oidc, url = "" } = accounts.settings;
    if (!oidc) return refuse(c, "provider");
    const { beginSso, ssoFault } = await import("./sso.ts");
    const { page = "", anew } = c.req.query();
    try {
      const begun = await beginSso(oidc, url + CALLBACK, anew !== undefined, clock);
      const attempt = JSON.stringify({ ...begun.attempt, page: PAGE.test(page) ? page : "" });
      // Lax, since the browser comes back from another site.
      const options = { httpOnly: true, sameSite: "Lax", secure: url.startsWith("https:") } as const;
      setCookie(c, ATTEMPT_COOKIE, attempt, { ...options, maxAge: ATTEMPT_SECONDS });
      return c.redirect(begun.url, 303);
    } catch (error) {
      log.error(`Single sign-on cannot begin: ${ssoFault(error)}`);
      return refuse(c, "provider");
    }
  });

  app.get(`/${CALLBACK}`, async (c) => {
    const { oidc, url = "" } = accounts.settings;
    const attempt = attemptIn(getCookie(c, ATTEMPT_COOKIE));
    if (!oidc || !attempt || attempt.state !== c.req.query("state")) return refuse(c, "attempt");
    deleteCookie(c, ATTEMPT_COOKIE);
    const { finishSso, ssoFault } = await import("./sso.ts");
    const reply = new URL(url + CALLBACK + new URL(c.req.url).search);
    const person = await finishSso(oidc, reply, attempt, clock).catch((error) => {
      log.error(`Single sign-on has failed: ${ssoFault(error)}`);
    });
    if (!person) return refuse(c, c.req.query("error") === "access_denied" ? "no-role" : "provider");
    const { role } = person;
    const account = role ? await accounts.admit({ ...person, role }) : `the claim ${oidc.rolesClaim} gives no role`;
    if (typeof account === "string") {
      await audit.record(actorOf(c, { user: person.name, role, via: "sso" }), {
        action: "sign-in-refused",
        detail: account,
      });
      return refuse(c, !role ? "no-role" : account === DISABLED ? "disabled" : "no-desk");
    }
    await signIn(c, account, oidc.signInFor, url.startsWith("https:"));
    return toPage(c, PAGE.test(attempt.page) ? attempt.page : "");
  });

  app.get("/api/me", (c) => c.json(c.var.identity));

  app.put("/api/me/password", async (c) => {
    const { user: username, via } = c.var.identity;
    if (via !== "password") throw new UserError("only a local user's password can be changed here");
    const { current, password } = await jsonBody(c.req, passwordBody);
    const account = await tryPassword(c, { username, password: current }, parts);
    if (account?.holder.kind !== "user") throw new BadInput("the present password is wrong");
    await accounts.changePassword(account, password);
    const changed = accounts.of(account.holder);
    // Their other sign-ins end.
    if (typeof changed !== "string" && getCookie(c, cookie)) await giveCookie(c, changed);
    await c.var.record({ action: "user-change", about: username, detail: "new password" });
    return c.json({});
  });
  return app;
}
