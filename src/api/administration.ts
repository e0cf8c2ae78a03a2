import { randomBytes } from "node:crypto";
import type { Hono } from "hono";
import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import type { AdminEnv } from "../http/roles.ts";
import type { ConnectedOperations } from "../operations/live.ts";
import { recordSeries } from "../operations/series.ts";
import { commandKey, removeAnnouncement, writeAnnouncement } from "./announcement.ts";
import { openCommandPort, type CommandPort } from "./command-port.ts";
import { apiRoutes } from "./api.ts";

export type Administration = {
  routes: Hono<AdminEnv>[];
  /** Counts as the administrator on the admin port, for this run. */
  token: string;
  /** Lets the evtspool command find this daemon. Call it once the engine has started. */
  announce(addresses: { intakeUrl: string; adminUrl: string }): Promise<void>;
  close(): Promise<void>;
};

export function createAdministration({ view, operations }: ConnectedOperations, context: Context): Administration {
  const { root } = view;
  const { clock, log } = context;
  const since = view.daemon.since ?? new Date(clock.now()).toISOString();
  const series = recordSeries(view, context);
  const api = apiRoutes(operations, series.read, clock);
  const token = randomBytes(32).toString("base64url");
  let port: CommandPort | undefined;

  return {
    routes: [api],
    token,
    async announce(addresses) {
      Object.assign(view.daemon, addresses);
      port = await openCommandPort(api, await commandKey(root, token), log);
      // A full disk must not keep the daemon from starting and draining.
      await writeAnnouncement(root, { pid: process.pid, since, ...addresses, commandPort: port.port, token }).catch(
        (error) => log.error(`The evtspool command cannot reach this daemon until a restart: ${messageOf(error)}`),
      );
    },
    async close() {
      series.close();
      port?.close();
      // One that is left behind reaches nobody.
      await removeAnnouncement(root).catch(() => {});
    },
  };
}
