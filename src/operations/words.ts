import { quoted } from "../base/text.ts";
import type { Pause } from "./api-types.ts";

export const resumeCommand = ({ scope, name }: Pause): string =>
  `evtspool resume <spool>${scope === "all" ? "" : ` --${scope} ${quoted(name)}`}`;

export const pauseText = ({ scope, name }: Pause): string =>
  scope === "all" ? "Every group is paused." : `The ${scope} ${name} is paused.`;

/** Makes a remedy fit to paste. */
export const withSpool = (text: string, spool: string): string => text.replaceAll("<spool>", () => quoted(spool));
