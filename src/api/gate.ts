// Finds out who is asking, and lets them through only to what their role may do.
import { isIP } from "node:net";
import type { HttpBindings } from "@hono/node-server";
import { Hono, type Context as HonoContext } from "hono";
import { getCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import { auth as basicCredentials } from "hono/utils/basic-auth";
import { NOBODY, type Actor } from "../base/actor.ts";
import type { Context } from "../base/context.ts";
import { FOR_MONITORING, LEAST_ROLE, reaches, type AdminRoute, type LeastRole } from "../http/access.ts";
import { reasonIn } from "../http/json-body.ts";
import type { AdminEnv, Identity, Relay } from "../http/visitor.ts";
import { readReason, type Recorder } from "../people/audit.ts";
import { foldName } from "../task/mail-text.ts";
import type { Account, Accounts } from "./accounts.ts";
import { WRONG_PASSWORDS, type CheckPassword, type NameAndPassword } from "./password-checks.ts";
import type { SignIns } from "./sign-ins.ts";

export type GateEnv = AdminEnv & {
  Bindings: HttpBindings & { relay?: Relay };
  Variables: { route?: AdminRoute; desk?: string };
};
export type Asking = HonoContext<GateEnv>;
export type GateParts = Context & { accounts: Accounts; signIns: SignIns; audit: Recorder; check: CheckPassword };

/** `signedOut`: they had been signed in, and the error says why they no longer are. */
type NotAdmitted = { error: string; signedOut?: true };

export const WRONG = { error: "wrong name or password" };
const NO_CREDENTIALS = "sign in, or give a name and a password, or a token (evtspool token add makes one)";

/** A browser keeps cookies by host, whatever the port. */
export const cookieName = ({ realm }: SignIns): string => `evtspool-${realm}`;

const addressOf = ({ env }: Asking) => env.relay?.address ?? env.incoming.socket.remoteAddress;

export function actorOf(c: Asking, { user, role, via }: Pick<Actor, "user" | "role" | "via">): Actor {
  // The last is the one that the nearest proxy has added.
  const claimed = c.req.header("x-forwarded-for")?.split(",").at(-1)?.trim() ?? "";
  return { user, role, via, from: addressOf(c), forwardedFor: isIP(claimed) ? claimed : undefined };
}

/** Undefined for a wrong password. */
export async function tryPassword(c: Asking, given: NameAndPassword, { check, accounts, audit }: GateParts) {
  const account = await check(given, addressOf(c));
  if (account === "blocked") {
    c.header("retry-after", String(WRONG_PASSWORDS.perMs / 1000));
    throw new HTTPException(429, { message: "too many wrong passwords: try again in a minute" });
  }
  const meant = account ? undefined : accounts.named(given.username)[0]?.identity;
  if (meant)
    await audit.record(actorOf(c, { ...meant, role: undefined }), { action: "sign-in-refused", detail: WRONG.error });
  return account;
}

/** Gives a way to ask again later, which needs no hashing. Wrong credentials are nobody, even on an open port. */
async function identifier(c: Asking, parts: GateParts): Promise<() => Identity | NotAdmitted> {
  const { accounts, signIns, clock } = parts;
  const admit = (identity: Identity | undefined) => {
    const error = identity && accounts.refusalOf(identity);
    return error ? { error } : (identity ?? WRONG);
  };
  // A browser repeats a password that was once typed for /metrics, which no sign-out could end.
  const header = c.var.fromPage ? undefined : c.req.header("authorization");
  const bearer = /^Bearer +(.+)$/i.exec(header ?? "")?.[1];
  if (bearer) return () => admit(accounts.byToken(bearer, clock.now()));
  if (header !== undefined) {
    const given = basicCredentials(c.req.raw);
    const found = given && (await tryPassword(c, given, parts));
    const isSame = ({ holder, proof }: Account) => holder.kind === found?.holder.kind && proof === found.proof;
    return () => admit(accounts.named(given?.username ?? "").find(isSame)?.identity);
  }

  const secret = getCookie(c, cookieName(signIns));
  return () => {
    const account = secret ? signIns.find(secret) : undefined;
    if (typeof account === "object") return account.identity;
    const openness = [accounts.openness, c.env.relay?.openness ?? "all"];
    if (openness.every((each) => each === "all"))
      return { role: "administrator", user: NOBODY, via: "open", anonymous: true };
    if (!openness.includes("nothing") && FOR_MONITORING.some((route) => route === c.var.route))
      return { role: "viewer", user: NOBODY, via: "open" };
    return account ? { error: `you were signed out, because ${account}`, signedOut: true } : { error: NO_CREDENTIALS };
  };
}

function refusalOf({ role, id = "" }: Identity, least: LeastRole, desk = ""): string | undefined {
  if (!reaches(role, least))
    return `this needs the role ${least === "agent" ? "agent or supervisor" : least}, and yours is ${role}`;
  if (least === "agent" && role === "agent" && foldName(id) !== foldName(desk))
    return `you are signed in as "${id}" and may act only as that agent`;
  return undefined;
}

/** It goes before every route. */
export function gate(parts: GateParts): Hono<GateEnv> {
  const { accounts, audit } = parts;
  const app = new Hono<GateEnv>();
  for (const route of Object.keys(LEAST_ROLE) as AdminRoute[]) {
    const [method = "", path = ""] = route.split(" ");
    app.on(method, path.replace(/\{(\w+)\}/g, ":$1"), (c, next) => {
      c.set("route", route);
      c.set("desk", c.req.param("agent"));
      return next();
    });
  }

  app.use(async (c, next) => {
    const { route, desk } = c.var;
    const least = route ? LEAST_ROLE[route] : "administrator";
    if (least === "anyone") return next();
    c.set("fromPage", c.req.header("x-requested-with") === "evtspool");
    const identify = await identifier(c, parts);
    const who = identify();
    if ("error" in who) {
      // The challenge would open the browser's own password dialog.
      if (!c.var.fromPage) c.header("www-authenticate", 'Basic realm="evtspool", charset="UTF-8"');
      return c.json(who, 401);
    }
    const error = refusalOf(who, least, desk);
    if (error) return c.json({ error }, 403);
    const actor = Object.assign(actorOf(c, who), { reason: readReason(await reasonIn(c.req)) });
    c.set("identity", who);
    c.set("actor", actor);
    c.set("record", (change) => audit.record(actor, change));
    c.set("agentLogins", accounts);
    c.set("watchAccess", (changed) => accounts.watch(changed));
    c.set("stillAllowed", () => {
      const now = identify();
      return "role" in now && now.role === who.role && now.id === who.id;
    });
    return next();
  });
  return app;
}
