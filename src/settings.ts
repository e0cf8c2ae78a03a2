import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import fs from "fs-extra";
import { z } from "zod";
import { addresses, alertSettings, wholeMailSetup } from "./monitoring/alerts/settings.ts";
import { reportSettings } from "./monitoring/report-settings.ts";
import { adminSettings } from "./api/settings.ts";
import type { Role } from "./base/actor.ts";
import { messageOf, UserError } from "./base/errors.ts";
import { logSettings } from "./base/log.ts";
import { clusterSettings } from "./cluster/settings.ts";
import { relativeTo } from "./config/values.ts";
import { decodeText, quoted } from "./base/text.ts";
import { parseSettings } from "./config/yaml.ts";
import { intakeSettings } from "./intake/settings.ts";
import { kafkaSettings } from "./kafka/settings.ts";
import { agentsWithPassword, knownSelectors, routerReloads, routerSettings } from "./routers/settings.ts";
import { siebelSettings, type SiebelTarget } from "./siebel/settings.ts";
import { spoolSettings } from "./spool/settings.ts";
import { workerSettings } from "./scheduler/settings.ts";
import { calendarsSettings, knownCalendars } from "./task/calendar-settings.ts";
import { distinctNames, groupSettings, sharedSenders } from "./task/group-settings.ts";

export const configSchema = z
  .strictObject({
    intake: intakeSettings.describe(
      "The port on which [tasks come in](interface.md). Any host but loopback needs a login, an allow-list or a CA",
    ),
    admin: adminSettings
      .prefault({})
      .describe("The [admin port](admin-port.md): the console, the agent page, the API and metrics"),
    siebel: siebelSettings.describe("The [Siebel](siebel.md) that evtspool tells of each task"),
    router: routerSettings.prefault({}).describe("Who finds an agent. Its keys depend on `router.type`"),
    groups: z
      .array(
        groupSettings.extend({
          alertTo: addresses.describe("Who else is told of this group's trouble: one address or a list"),
        }),
      )
      .superRefine(distinctNames)
      .default([])
      .describe(
        "The [groups](configuration.md#groups), each a folder of the spool. The first that matches takes a task",
      ),
    calendars: calendarsSettings.describe("[Open hours](service-levels.md#calendars), by name"),
    sharedSenders: sharedSenders.describe(
      "Addresses that many customers share, such as a web form's: one pattern or a list. They make no conversation and no flood",
    ),
    reports: reportSettings.describe("[Reports](service-levels.md#reports)"),
    worker: workerSettings
      .prefault({})
      .describe("How events run, and how those that fail are [tried again](states.md)"),
    spool: spoolSettings.prefault({}).describe("The folder of events. No setting turns syncing off"),
    log: logSettings.describe("The [log](service.md#logs), which always goes to standard output"),
    alerts: alertSettings.describe("[Alerts](alerts.md) by mail and by webhook"),
    kafka: kafkaSettings.optional().describe("[Kafka](kafka.md), in and out. It is not used without this section"),
    cluster: clusterSettings
      .optional()
      .describe("A [cluster](cluster.md) on PostgreSQL. Without it, this is a single node"),
  })
  .superRefine(wholeMailSetup, { when: ({ issues }) => issues.length === 0 })
  .superRefine(knownCalendars, { when: ({ issues }) => issues.length === 0 })
  .superRefine(knownSelectors, { when: ({ issues }) => issues.length === 0 });
export type Config = z.output<typeof configSchema>;

const OTHERS_MAY_READ = 0o004;

/** Without a file, every key has its default. `onExposed` hears if anyone can read a password in it. Throws UserError. */
export async function loadConfig(file?: string, onExposed?: (message: string) => void): Promise<Config> {
  if (file === undefined) return configSchema.parse({});
  let text: string;
  try {
    text = decodeText(await fs.readFile(file));
  } catch (error) {
    throw new UserError(`Cannot read the config ${file}: ${messageOf(error)}`);
  }
  const keys: string[] = [];
  const parse = () => parseSettings(text, file, configSchema, process.env, (key) => keys.push(key));
  const config = relativeTo(dirname(resolve(file)), parse);
  // Windows has no such bit, and shows it as set.
  if (keys.length > 0 && process.platform !== "win32" && (await fs.stat(file)).mode & OTHERS_MAY_READ) {
    const which = keys.length > 1 ? `${keys[0]} and ${keys.length - 1} more` : keys[0];
    onExposed?.(
      `Every user of this machine can read the password in ${file} (${which}). Run: chmod o-r ${quoted(file)}`,
    );
  }
  return config;
}

/** The keys that a running daemon takes from a reloaded config, each with all that is below it. */
function isReloadable(key: string, { router }: Config): boolean {
  if (key === "siebel.timeZone" || key === "siebel.dayFirst") return false;
  if (key.startsWith("router.")) return routerReloads(router, key.slice("router.".length));
  return /^(groups|calendars|sharedSenders|reports|alerts|log|siebel)\b|^intake\.(username|password|allow)$|^admin\.(username|password|url|oidc)$/.test(
    key,
  );
}

export const changedSections = (before: Config, after: Config): (keyof Config)[] =>
  (Object.keys(configSchema.shape) as (keyof Config)[]).filter((each) => !isDeepStrictEqual(before[each], after[each]));

/** The keys that differ and take effect only at a start. */
export function keysNeedingRestart(running: Config, next: Config): string[] {
  if (running.router.type !== next.router.type) {
    return ["router.type", ...keysNeedingRestart(running, { ...next, router: running.router })];
  }
  const changed = changedSections(running, next).flatMap((section) => {
    const [before, after] = [running[section], next[section]] as (Record<string, unknown> | undefined)[];
    if (!before || !after) return [section];
    const keys = Object.keys({ ...before, ...after });
    return keys.filter((key) => !isDeepStrictEqual(before[key], after[key])).map((key) => `${section}.${key}`);
  });
  return changed.filter((key) => !isReloadable(key, running));
}

/** Those whose passwords are in the config. */
export const accountsIn = ({ admin, router }: Config): { name: string; role: Role }[] => [
  ...(admin.password === undefined ? [] : [{ name: admin.username, role: "administrator" as const }]),
  ...agentsWithPassword(router).map((name) => ({ name, role: "agent" as const })),
];

/** Throws UserError. */
export function siebelTarget({ siebel }: Config): SiebelTarget {
  if (siebel.url !== undefined) return { ...siebel, url: siebel.url };
  throw new UserError(
    "There is no Siebel to talk to. Give --siebel-url URL (or siebel.url in the config), or try evtspool with --simulate.",
  );
}
