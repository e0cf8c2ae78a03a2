import { z } from "zod";
import { messageOf, UserError } from "../base/errors.ts";
import { loadFunction } from "../base/modules.ts";
import { filePath } from "../config/values.ts";
import type { Router, RouterHost, RouterModule } from "./router.ts";

export const moduleSettings = z.strictObject({
  type: z.literal("module").describe("Chooses a [router of your own](modules.md#routers)"),
  module: filePath.describe("The module's file"),
  options: z.unknown().default({}).describe("The module gets it unchecked"),
});

const MEMBERS: Record<Exclude<keyof Router, "isSiteCode">, true> = {
  limits: true,
  submit: true,
  cancel: true,
  resume: true,
  find: true,
  release: true,
  ready: true,
  probe: true,
  close: true,
};

/**
 * Hides the module's other properties, so that its own `routes` or `problems` is not taken for a ManagedRouter's.
 * Each member is read when it is used, since a module may change its `limits` or its `find` as it runs.
 */
function onlyTheInterface(router: Router): Router {
  const shown = { isSiteCode: true };
  for (const name of Object.keys(MEMBERS)) {
    const get = (): unknown => {
      const member: unknown = Reflect.get(router, name);
      return typeof member === "function" ? member.bind(router) : member;
    };
    Object.defineProperty(shown, name, { get, enumerable: true });
  }
  return shown as Router;
}

export async function createModuleRouter(path: string, host: RouterHost): Promise<Router> {
  const create = await loadFunction<RouterModule>(path, "router module");
  let router: Partial<Router> | undefined;
  try {
    router = await create(host);
  } catch (error) {
    throw new UserError(`The router module ${path} failed to start: ${messageOf(error)}`);
  }
  if (typeof router?.submit === "function" && typeof router.cancel === "function")
    return onlyTheInterface(router as Router);
  throw new UserError(`The router module ${path} must return an object with the functions submit and cancel.`);
}
