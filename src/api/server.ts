import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Context, Store } from "../base/context.ts";
import { BadInput, DiskFault, isUnavailable, messageOf, UserError } from "../base/errors.ts";
import { inPackage } from "../base/package.ts";
import { isLoopback, listen, type FetchHandler, type Listener } from "../http/listener.ts";
import type { AdminEnv } from "../http/visitor.ts";
import type { Recorder } from "../people/audit.ts";
import { Accounts, type AccountParts } from "./accounts.ts";
import { gate } from "./gate.ts";
import type { SignInLinks } from "./links.ts";
import { checkPasswords } from "./password-checks.ts";
import type { AdminSettings } from "./settings.ts";
import { signInRoutes } from "./sign-in-routes.ts";
import { SignIns } from "./sign-ins.ts";

type AdminParts = AccountParts & {
  /** Keeps the sign-ins. */
  store: Store;
  audit: Recorder;
  links?: SignInLinks;
  /** Apps with full paths. */
  routes?: (Hono | Hono<AdminEnv>)[];
};

export type Admin = Listener & {
  /** Takes the new credentials. The address, port and certificates stay until a restart. */
  reconfigure(settings: AdminSettings): void;
};

const LARGEST_BODY = 1024 * 1024;
const TOO_LARGE = { error: `the body is larger than ${LARGEST_BODY} bytes` };
export const limitBody = bodyLimit({
  maxSize: LARGEST_BODY,
  onError: (c) => c.json(TOO_LARGE, 413, { connection: "close" }),
});

const SELF = ["'self'"];
const NONE = ["'none'"];

const headers = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
  },
  xFrameOptions: "DENY",
  // It would bind every other port of this host name, such as a plain HTTP intake, to TLS.
  strictTransportSecurity: false,
});

const WEB_FOLDER = fileURLToPath(inPackage("dist/web/"));

const FILES = {
  "/": "index.html",
  "/agent": "index.html",
  "/app.js": "app.js",
  "/ticker.js": "ticker.js",
  "/app.css": "app.css",
  "/icon.svg": "icon.svg",
};

/** The web application. It holds no data, so it is served to anyone; it asks for credentials itself. */
function pages(): Hono {
  const app = new Hono();
  for (const [route, file] of Object.entries(FILES)) app.get(route, serveStatic({ path: WEB_FOLDER + file }));
  return app;
}

function statusOf(error: Error): ContentfulStatusCode | undefined {
  if (error instanceof HTTPException) return error.status;
  if (error instanceof BadInput) return 400;
  if (error instanceof UserError) return 409;
  return error instanceof DiskFault || isUnavailable(error) ? 503 : undefined;
}

async function createApp(accounts: Accounts, parts: AdminParts, context: Context): Promise<Hono<AdminEnv>> {
  const { store, directory, audit, links, router, routes = [] } = parts;
  const signIns = await SignIns.open(store, (holder) => accounts.of(holder), context);
  function review(): void {
    signIns.review();
    for (const id of directory.people.disabled) if (router?.account?.(id)) void router.signedOut?.(id);
  }
  review();
  accounts.watch(review);
  const check = checkPasswords(accounts, directory, context);
  const ofGate = { ...context, accounts, signIns, audit, check };

  const app = new Hono<AdminEnv>();
  app.use(headers, async (c, next) => {
    await next();
    c.res.headers.set("cache-control", "no-store");
  });
  app.use(limitBody);
  app.route("/", gate(ofGate));
  app.route("/", pages());
  app.route("/", signInRoutes({ ...ofGate, links, router }));
  if (router?.routes) app.route("/", router.routes());
  for (const route of routes) app.route("/", route as Hono<AdminEnv>);

  app.notFound((c) => c.json({ error: `there is no ${c.req.method} ${c.req.path} on the admin port` }, 404));
  app.onError((error, c) => {
    const status = statusOf(error);
    if (status) return c.json({ error: error.message }, status);
    context.log.error(`${c.req.method} ${c.req.path} failed: ${messageOf(error)}`, { stack: error.stack });
    return c.json({ error: "evtspool could not do this: its log has the cause" }, 500);
  });
  return app;
}

/** The admin port without its listener. */
export async function createAdmin(settings: AdminSettings, parts: AdminParts, context: Context) {
  const accounts = new Accounts(settings, parts);
  const app = await createApp(accounts, parts, context);
  const fetch: FetchHandler = app.fetch;
  return { fetch, routes: app.routes, reconfigure: (next: AdminSettings) => accounts.reconfigure(next) };
}

export async function listenAsAdmin(fetch: FetchHandler, settings: AdminSettings, context: Context): Promise<Listener> {
  const listener = await listen(fetch, settings, context);
  if (!isLoopback(settings.host) && !settings.tls) {
    context.log.warn("Passwords and tasks cross the network unencrypted on the admin port: set admin.tls.");
  }
  return listener;
}

export async function startAdmin(settings: AdminSettings, parts: AdminParts, context: Context): Promise<Admin> {
  const { fetch, reconfigure } = await createAdmin(settings, parts, context);
  return { ...(await listenAsAdmin(fetch, settings, context)), reconfigure };
}
