import { z } from "zod";
import { builtinSettings } from "./builtin/settings.ts";
import { ciscoSettings } from "./cisco/settings.ts";
import { moduleSettings } from "./module.ts";

export const routerSettings = z.preprocess(
  (value = {}) => (typeof value === "string" ? { type: value } : { type: "builtin", ...(value as object) }),
  z.discriminatedUnion("type", [builtinSettings, ciscoSettings, moduleSettings], {
    error: "write builtin, cisco or module",
  }),
);

export type RouterSettings = z.output<typeof routerSettings>;

/** Whether a running router takes this key of its settings from a reloaded config. */
export const routerReloads = ({ type }: RouterSettings, key: string): boolean =>
  type === "builtin" || key === "username" || key === "password";
