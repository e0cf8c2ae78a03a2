import { z } from "zod";
import { builtinSettings, faultOfSelector } from "./builtin/settings.ts";
import { ciscoSettings } from "./cisco/settings.ts";
import { moduleSettings } from "./module.ts";

export const routerSettings = z.preprocess(
  (value = {}) => (typeof value === "string" ? { type: value } : { type: "builtin", ...(value as object) }),
  z.discriminatedUnion("type", [builtinSettings, ciscoSettings, moduleSettings], {
    error: "write builtin, cisco or module",
  }),
);

export type RouterSettings = z.output<typeof routerSettings>;

/** Only the built-in router's selectors are known from the config. */
export function knownSelectors(
  { router, groups }: { router: RouterSettings; groups: { scriptSelector?: string }[] },
  context: z.RefinementCtx,
): void {
  if (router.type !== "builtin") return;
  for (const [index, { scriptSelector }] of groups.entries()) {
    const message = scriptSelector && faultOfSelector(router, scriptSelector);
    if (message) context.addIssue({ code: "custom", path: ["groups", index, "scriptSelector"], message });
  }
}

/** Whether a running router takes this key of its settings from a reloaded config. */
export const routerReloads = ({ type }: RouterSettings, key: string): boolean =>
  type === "builtin" || key === "username" || key === "password";

export const isSiteCode = ({ type }: RouterSettings): boolean => type === "module";

/** The ids of the agents whose passwords are in the config. */
export const agentsWithPassword = (router: RouterSettings): string[] =>
  router.type === "builtin" ? router.agents.flatMap(({ id, password }) => (password === undefined ? [] : id)) : [];
