import { randomBytes } from "node:crypto";
import { Hono } from "hono";
import type { Context } from "../base/context.ts";
import type { Engine } from "../engine.ts";
import type { KafkaHealth } from "../kafka/health.ts";
import type { SiebelClient } from "../siebel/client.ts";
import { openCommandPort, type CommandPort } from "./api-port.ts";
import { commandKey, removeAnnouncement, writeAnnouncement } from "./operations/announcement.ts";
import { namesPaused, parsePauses, PAUSES } from "./operations/pauses.ts";

export type AdministrationParts = { engine: Engine; siebel: SiebelClient; kafkaHealth?: () => KafkaHealth };

export type Administration = {
  routes: Hono[];
  token: string;
  announce(addresses: { intakeUrl: string; adminUrl: string }): Promise<void>;
  close(): Promise<void>;
};

/** Call it before the engine starts, since it applies the saved pauses. */
export async function createAdministration({ engine }: AdministrationParts, context: Context): Promise<Administration> {
  const { spool, worker } = engine.parts;
  const pauses = parsePauses(await spool.store.read(PAUSES));
  worker.setPausedGroups(namesPaused(pauses, "group"));
  worker.destinations.setPaused(namesPaused(pauses, "destination"));
  const token = randomBytes(32).toString("base64url");
  const api = new Hono();
  let port: CommandPort | undefined;
  return {
    routes: [api],
    token,
    async announce(addresses) {
      port = await openCommandPort(api, await commandKey(spool.root, token), context.log);
      const since = new Date(context.clock.now()).toISOString();
      await writeAnnouncement(spool.root, { pid: process.pid, since, ...addresses, commandPort: port.port, token });
    },
    async close() {
      port?.close();
      await removeAnnouncement(spool.root);
    },
  };
}
