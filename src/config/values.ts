// Building blocks for the config schemas that the parts export.
import { resolve } from "node:path";
import fs from "fs-extra";
import { IANAZone } from "luxon";
import { z } from "zod";
import { messageOf } from "../base/errors.ts";
import { decodeText } from "../base/text.ts";

declare module "zod/v4/core" {
  interface GlobalMeta {
    /** The kind of value, where its type does not tell it. */
    takes?: "address" | "duration" | "path" | "pattern" | "secret" | "URL" | "value";
    /** Without it, more gets through, so the key is refused if it is there with no value. */
    guards?: true;
    /** What holds without the key, in words, where that is no fixed value. */
    unset?: string;
  }
}

let baseFolder = ".";

/** Runs a (synchronous) parse with paths taken as relative to `folder`. */
export function relativeTo<T>(folder: string, parse: () => T): T {
  baseFolder = folder;
  try {
    return parse();
  } finally {
    baseFolder = ".";
  }
}

/** A path relative to the config file, made absolute. */
export const filePath = z
  .string()
  .min(1)
  .transform((path) => resolve(baseFolder, path))
  .meta({ takes: "path" });

function readText(path: string, context: z.RefinementCtx): string {
  try {
    return decodeText(fs.readFileSync(resolve(baseFolder, path)));
  } catch (error) {
    context.addIssue({ code: "custom", message: `cannot read the file: ${messageOf(error)}` });
    return z.NEVER;
  }
}

/** A path in the config, and the file's text in the result: for certificates and keys. */
export const fileText = z.string().min(1).transform(readText).meta({ takes: "path" });

/** Editors, `echo` and secret stores add line ends and blank lines. Spaces on the secret's own line are part of it. */
function onlyLine(text: string, context: z.RefinementCtx): string {
  const [line, ...more] = text.split(/[\r\n]/).filter((each) => each.trim() !== "");
  if (line !== undefined && more.length === 0) return line;
  const message = line
    ? "it has several lines: keep only the one with the secret"
    : "it is empty: give it a value or leave the key out";
  context.addIssue({ code: "custom", message });
  return z.NEVER;
}

/** Text (usually "${VARIABLE}") or `{ file: path }`; a string in the result. */
export const secret = z
  .union([z.string(), z.strictObject({ file: z.string() })], {
    error: 'write it as "${VARIABLE}", as text in quotes, or as { file: path }',
  })
  .transform((value, context) => (typeof value === "string" ? value : readText(value.file, context)))
  .transform(onlyLine)
  .meta({ takes: "secret" });

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/;
const DURATION_HELP = "write a number and a unit, such as 500ms, 30s, 5m, 2h or 1d";

/** "30s" in the config, milliseconds in the result. Give a default with `.prefault("30s")`. */
export const duration = z
  .string({ error: DURATION_HELP })
  .regex(DURATION, DURATION_HELP)
  .transform((text) => {
    const [, amount, unit = ""] = DURATION.exec(text) ?? [];
    return Number(amount) * (UNITS[unit] ?? 0);
  })
  .meta({ takes: "duration" });

export const positiveDuration = duration.refine((ms) => ms > 0, "it must be longer than 0");

export const httpUrl = z
  .url({ protocol: /^https?$/, error: "write a whole URL, starting with http:// or https://" })
  .meta({ takes: "URL" });

export const zoneName = z
  .string()
  .refine((zone) => IANAZone.isValidZone(zone), "name a time zone such as Europe/Zurich or UTC");

export function machineZone(): string {
  const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return IANAZone.isValidZone(zone) ? zone : "UTC";
}

export const timeZone = zoneName.default(machineZone);

/** One value in the config stands for a list of one. */
export const oneOrMore = <T extends z.ZodType>(list: T) =>
  z.preprocess((value) => (Array.isArray(value) ? value : [value]), list);
