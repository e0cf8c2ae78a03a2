// The daemon's side of the evtspool command. Whoever gets through the handshake holds the key, and so administers.
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Actor } from "../base/actor.ts";
import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import type { FetchHandler } from "../http/listener.ts";
import type { AdminEnv } from "../http/visitor.ts";
import { readReason } from "../people/audit.ts";
import { ACTOR_HEADER, COMMAND_HOST, commandKey, removeAnnouncement, writeAnnouncement } from "./announcement.ts";
import { openKeyedPort } from "./keyed-port.ts";
import { LINK_LASTS, type SignInLinks } from "./links.ts";

/** The token also counts as the administrator on the admin port, for this run. */
export type CommandAccess = { root: string; token: string; intakeUrl: string; adminUrl: string };

export type SignInLink = { url: string | undefined; link: string; lastsMs: number };
/** `url` is where people open the console, if the config says. */
type LinkParts = { links: SignInLinks; url(): string | undefined };

export function commandsOf(api: Hono<AdminEnv>, linking?: LinkParts): FetchHandler {
  const app = new Hono<AdminEnv>().use(async (c, next) => {
    const claimed = JSON.parse(decodeURIComponent(c.req.header(ACTOR_HEADER) ?? "")) as Actor;
    c.set("actor", { ...claimed, role: "administrator", via: "command", reason: readReason(claimed.reason) });
    await next();
  });
  // Not on the admin port, where a token or a password could get itself a sign-in that outlives it.
  if (linking) {
    app.post("/link", (c) =>
      c.json({
        url: linking.url(),
        link: linking.links.make(c.var.actor.user),
        lastsMs: LINK_LASTS,
      } satisfies SignInLink),
    );
  }
  return app
    .route("/", api)
    .onError((error, c) => c.json({ error: messageOf(error) }, error instanceof HTTPException ? error.status : 409))
    .fetch;
}

export async function openCommandPort(
  serve: FetchHandler,
  { root, ...access }: CommandAccess,
  { clock, log }: Context,
) {
  const key = await commandKey(root, access.token);
  const port = await openKeyedPort(serve, { host: COMMAND_HOST, port: 0, key: () => key }, log);
  const since = new Date(clock.now()).toISOString();
  // A full disk must not keep the daemon from starting and draining.
  await writeAnnouncement(root, { pid: process.pid, since, commandPort: port.port, ...access }).catch((error) =>
    log.error(`The evtspool command cannot reach this daemon until a restart: ${messageOf(error)}`),
  );
  return {
    async close(): Promise<void> {
      port.close();
      // One that is left behind reaches nobody.
      await removeAnnouncement(root).catch(() => {});
    },
  };
}
