import { z } from "zod";
import { messageOf, UserError } from "../base/errors.ts";
import { loadFunction } from "../base/modules.ts";
import { filePath } from "../config/values.ts";
import type { Router, RouterHost, RouterModule } from "./router.ts";

export const moduleSettings = z.strictObject({
  type: z.literal("module"),
  module: filePath,
  options: z.unknown().default({}),
});

export async function createModuleRouter(path: string, host: RouterHost): Promise<Router> {
  const create = await loadFunction<RouterModule>(path, "router module");
  let router: Partial<Router> | undefined;
  try {
    router = await create(host);
  } catch (error) {
    throw new UserError(`The router module ${path} failed to start: ${messageOf(error)}`);
  }
  if (typeof router?.submit === "function" && typeof router.cancel === "function") return router as Router;
  throw new UserError(`The router module ${path} must return an object with the functions submit and cancel.`);
}
