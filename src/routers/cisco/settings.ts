import { z } from "zod";
import { clientTlsSettings, proxySetting } from "../../http/client.ts";
import { duration, httpUrl, positiveDuration, secret } from "../../config/values.ts";
import { TASK_FIELDS } from "../../task/task.ts";
import { mostInFlight } from "./budget.ts";
import { FEED_URL } from "./client.ts";
import { ciscoName } from "./task-request.ts";

const VARIABLE_HELP = "name a variable: pv1 to pv10, or ECC. and its full name, such as ECC.user.subject";
const variable = z.string().refine((name) => ciscoName(name) !== undefined, VARIABLE_HELP);

const feedUrl = httpUrl.regex(
  FEED_URL,
  "give the task feed's whole URL, such as https://ccp.example.org/ccp/task/feed/100000, with no login or query in it",
);

export const ciscoSettings = z
  .strictObject({
    type: z.literal("cisco"),
    feedUrl: feedUrl.optional(),
    username: z.string().min(1).optional(),
    password: secret.optional(),
    tls: clientTlsSettings,
    proxy: proxySetting,
    timeout: positiveDuration.prefault("15s"),
    mediaUrlVariables: z.array(variable).default(["pv10", "ECC.user.MediaURL"]),
    variables: z
      .record(variable, z.enum(TASK_FIELDS), {
        error: (issue) => (issue.code === "invalid_key" ? VARIABLE_HELP : undefined),
      })
      .default({}),
    perSecond: z.number().positive().default(5),
    requestsPerHour: z.int().min(100).default(15_000),
    inFlight: z.int().min(1).optional(),
    pollInterval: positiveDuration
      .refine((ms) => ms <= 60_000, "it must be 1m or less, or a task's URL could lapse between two polls")
      .prefault("5s"),
    noAnswerTime: positiveDuration.prefault("30s"),
    reservedTooLong: positiveDuration.prefault("2h"),
    searchDelay: duration.prefault("2m"),
  })
  .superRefine((settings, context) => {
    const refuse = (message: string, ...path: string[]) => context.addIssue({ code: "custom", path, message });
    if (!settings.username !== !settings.password) {
      refuse("the CCP administrator needs both username and password", settings.username ? "password" : "username");
    }
    const most = mostInFlight(settings.requestsPerHour);
    if (settings.inFlight !== undefined && settings.inFlight > most) {
      refuse(`at most ${most} tasks can be polled in time: lower it, or raise requestsPerHour`, "inFlight");
    }
    const taken = new Set(settings.mediaUrlVariables.map(ciscoName));
    for (const name of Object.keys(settings.variables).filter((each) => taken.has(ciscoName(each)))) {
      refuse("it carries the MediaURL: choose another variable, or change mediaUrlVariables", "variables", name);
    }
  });

export type CiscoSettings = z.output<typeof ciscoSettings>;
