import { ciscoRoutes } from "./admin/cisco-routes.ts";
import { startAdmin } from "./admin/server.ts";
import type { Context } from "./base/context.ts";
import { UserError } from "./base/errors.ts";
import type { Config } from "./config.ts";
import { createEngine, type Engine } from "./engine.ts";
import { startIntake } from "./intake/server.ts";
import { BuiltinRouter, createBuiltinRouter } from "./routers/builtin/router.ts";
import { CiscoRouter, createCiscoRouter } from "./routers/cisco/router.ts";
import { createModuleRouter } from "./routers/module.ts";
import type { Router, RouterHost } from "./routers/router.ts";
import { createSiebel } from "./siebel/client.ts";
import type { SiebelTarget } from "./siebel/settings.ts";
import { claimMode } from "./spool/mode.ts";
import { realDisk } from "./spool/real-disk.ts";
import { Spool } from "./spool/spool.ts";
import { watchSpool } from "./spool/watcher.ts";
import { loadGroups } from "./workflow/groups.ts";

export type DaemonOptions = { root: string; config: Config; simulated: boolean };

export type Daemon = {
  engine: Engine;
  intakeUrl: string;
  adminUrl: string;
  /** Stops taking tasks, drains, and leaves no strike. */
  stop(): Promise<void>;
};

/** Throws UserError. */
export function siebelTarget({ siebel }: Config): SiebelTarget {
  if (siebel.url !== undefined) return { ...siebel, url: siebel.url };
  throw new UserError(
    "There is no Siebel to talk to. Give --siebel-url URL (or siebel.url in the config), or try evtspool with --simulate.",
  );
}

function createRouter(settings: Config["router"], host: Omit<RouterHost, "options">): Router | Promise<Router> {
  switch (settings.type) {
    case "builtin":
      if (settings.agents.length === 0) host.log.warn("Tasks will wait, since there is no agent: set router.agents.");
      return createBuiltinRouter(settings, { ...host, options: undefined });
    case "cisco": {
      const { feedUrl } = settings;
      if (!feedUrl) throw new UserError("router.feedUrl is missing: give the URL of Cisco's task feed.");
      return createCiscoRouter({ ...settings, feedUrl }, { ...host, options: undefined });
    }
    case "module":
      return createModuleRouter(settings.module, { ...host, options: settings.options });
  }
}

/** The caller holds the spool's lock. */
export async function startDaemon({ root, config, simulated }: DaemonOptions, context: Context): Promise<Daemon> {
  /** Closed last in, first out. */
  const opened: (() => unknown)[] = [];
  async function stop() {
    for (const close of opened.splice(0).reverse()) await close();
  }

  try {
    const groups = await loadGroups(config.groups);
    const spool = await Spool.open({ root, disk: realDisk, settings: config.spool, simulated }, context);
    await claimMode(spool);
    const siebel = createSiebel(siebelTarget(config), spool.store, context);
    opened.push(() => siebel.close());

    const { timeZone } = config.siebel;
    const engine = await createEngine(
      {
        spool,
        siebel,
        groups,
        timeZone,
        settings: config.worker,
        createRouter: (host) => createRouter(config.router, host),
      },
      context,
    );
    opened.push(() => engine.stop());
    const { router, inbox } = engine.workflow;

    const builtin = router instanceof BuiltinRouter ? router : undefined;
    const routes = router instanceof CiscoRouter ? [ciscoRoutes(router)] : [];
    const admin = await startAdmin(config.admin, { builtin, routes }, context);
    opened.push(() => admin.close());
    const intake = await startIntake(config.intake, { inbox, timeZone }, context);
    opened.push(() => intake.close());

    await engine.start();
    const watcher = watchSpool(spool, engine.reconciler, config.spool.rescanEvery, context);
    opened.push(() => watcher.close());
    return { engine, intakeUrl: intake.url, adminUrl: admin.url, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
