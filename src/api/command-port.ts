// The daemon's side of the evtspool command. Whoever gets through the handshake holds the key, and so administers.
import { randomBytes } from "node:crypto";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import type { FetchHandler } from "../http/listener.ts";
import type { AdminEnv } from "../http/roles.ts";
import { COMMAND_HOST, commandKey, removeAnnouncement, writeAnnouncement } from "./announcement.ts";
import { openKeyedPort } from "./keyed-port.ts";

/** The token also counts as the administrator on the admin port, for this run. */
export type CommandAccess = { root: string; token: string; intakeUrl: string; adminUrl: string };

export const newToken = (): string => randomBytes(32).toString("base64url");

export function commandsOf(api: Hono<AdminEnv>): FetchHandler {
  return new Hono()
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
