import { UserError } from "../base/errors.ts";
import { BuiltinRouter, createBuiltinRouter } from "./builtin/router.ts";
import { createCiscoRouter } from "./cisco/router.ts";
import type { ManagedRouter } from "./managed.ts";
import { createModuleRouter } from "./module.ts";
import type { Router, RouterHost } from "./router.ts";
import type { RouterSettings } from "./settings.ts";

/** Throws UserError. */
export async function createRouter(
  settings: RouterSettings,
  host: Omit<RouterHost, "options">,
): Promise<ManagedRouter> {
  switch (settings.type) {
    case "builtin":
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

/** What agents see and do at their desks. */
export type DeskActions = Pick<
  BuiltinRouter,
  "agents" | "account" | "desk" | "watch" | "setReady" | "accept" | "reject" | "done"
>;

/** Undefined for a router whose agents work in another system. */
export const desksOf = (router: Router): DeskActions | undefined =>
  router instanceof BuiltinRouter ? router : undefined;
