import { randomBytes } from "node:crypto";
import type { Hono } from "hono";
import type { Context } from "../base/context.ts";
import { messageOf } from "../base/errors.ts";
import type { Engine } from "../engine.ts";
import type { KafkaHealth } from "../kafka/health.ts";
import { BuiltinRouter } from "../routers/builtin/router.ts";
import type { SiebelClient } from "../siebel/client.ts";
import { openCommandPort, type CommandPort } from "./api-port.ts";
import type { Pause } from "../operations/api-types.ts";
import { apiRoutes } from "./api.ts";
import type { AdminEnv } from "./auth.ts";
import { commandKey, removeAnnouncement, writeAnnouncement } from "./announcement.ts";
import { watchTrouble } from "../operations/live-trouble.ts";
import { createOperations } from "../operations/operations.ts";
import { isGroupPaused, namesPaused } from "../operations/pauses.ts";
import { previewSync } from "../operations/preview-sync.ts";
import { recordSeries } from "../operations/series.ts";
import { readPauses } from "../operations/status.ts";
import type { View } from "../operations/view.ts";

type AdministrationParts = { engine: Engine; siebel: SiebelClient; kafkaHealth?: () => KafkaHealth };

export type Administration = {
  routes: Hono<AdminEnv>[];
  /** Counts as the administrator on the admin port, for this run. */
  token: string;
  /** Lets the evtspool command find this daemon. Call it once the engine has started. */
  announce(addresses: { intakeUrl: string; adminUrl: string }): Promise<void>;
  close(): Promise<void>;
};

/** Gives the function that hands pauses to the scheduler. A group that appears later joins a pause of all. */
function pauseApplier({ parts: { spool, scheduler } }: Engine): (pauses: Pause[]) => void {
  const groups = new Set(Array.from(spool.catalog.all(), ({ group }) => group));
  let current: Pause[] = [];
  const pauseGroups = () => scheduler.setPausedGroups([...groups].filter((group) => isGroupPaused(current, group)));
  spool.onChange(({ group }) => {
    if (groups.has(group)) return;
    groups.add(group);
    pauseGroups();
  });
  return (pauses) => {
    current = pauses;
    pauseGroups();
    scheduler.destinations.setPaused(namesPaused(pauses, "destination"));
  };
}

/** Call it before the engine starts, since it applies the saved pauses. */
export async function createAdministration(given: AdministrationParts, context: Context): Promise<Administration> {
  const { engine, siebel, kafkaHealth } = given;
  const { parts, workflow } = engine;
  const { spool, scheduler } = parts;
  const { root, disk, catalog, simulated } = spool;
  const { clock, log } = context;
  const since = new Date(clock.now()).toISOString();
  const trouble = watchTrouble(engine, context);
  const builtin = workflow.router instanceof BuiltinRouter ? workflow.router : undefined;
  const view: View = {
    root,
    disk,
    catalog,
    simulated,
    clock,
    daemon: { state: "running", pid: process.pid, since },
    groups: () => parts.groups.names,
    dropped: 0,
    live: { engine, builtin, kafkaHealth, trouble: trouble.read },
  };
  const applyPauses = pauseApplier(engine);
  applyPauses(await readPauses(view));

  const operations = createOperations({
    view,
    spool,
    inbox: workflow.inbox,
    destinations: () => [
      ...scheduler.destinations.health().map(({ name }) => name),
      ...parts.groups.names.flatMap((name) => parts.groups.get(name).stepNames),
    ],
    applyPauses,
    allowLogins: () => siebel.resume(),
    takeSnapshot: (dryRun) => (dryRun ? previewSync(siebel, catalog, parts.timeZone) : workflow.sync()),
  });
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
      trouble.close();
      port?.close();
      // One that is left behind reaches nobody.
      await removeAnnouncement(root).catch(() => {});
    },
  };
}
