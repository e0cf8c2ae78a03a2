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
    type: z.literal("cisco").describe("Chooses [Cisco CCE](cisco.md)"),
    feedUrl: feedUrl.optional().meta({
      description: "The task feed, ending in `/ccp/task/feed/<id>` or `/ccp/rest/task/feed/<id>`",
      unset: "required, unless you simulate",
    }),
    username: z.string().min(1).optional().describe("CCP's administrator"),
    password: secret.optional().describe("The administrator's password"),
    tls: clientTlsSettings,
    proxy: proxySetting,
    timeout: positiveDuration.prefault("15s").describe("For one request"),
    mediaUrlVariables: z
      .array(variable)
      .default(["pv10", "ECC.user.MediaURL"])
      .describe("The variables that carry the MediaURL"),
    variables: z
      .record(variable, z.enum(TASK_FIELDS).describe("The task's field that goes into that variable"), {
        error: (issue) => (issue.code === "invalid_key" ? VARIABLE_HELP : undefined),
      })
      .default({}),
    perSecond: z.number().positive().default(5).describe("Cisco's limit on new tasks. evtspool keeps 10% below it"),
    requestsPerHour: z
      .int()
      .min(100)
      .default(15_000)
      .describe("Cisco's limit on requests of all kinds. Lower it if other programs use the same CCP"),
    inFlight: z.int().min(1).optional().meta({
      description: "Tasks at Cisco at once, those in agents' hands included. It can only be lowered",
      unset: "`requestsPerHour` / 30, at most 10,000",
    }),
    pollInterval: positiveDuration
      .refine((ms) => ms <= 60_000, "it must be 1m or less, or a task's URL could lapse between two polls")
      .prefault("5s")
      .describe("Between two polls of a task, while the budget allows; 1m at most"),
    noAnswerTime: positiveDuration
      .prefault("30s")
      .describe("Set it to CCE's no-answer time for the media routing domain"),
    reservedTooLong: positiveDuration
      .prefault("2h")
      .describe("A task that stays reserved this long raises an alert. A restart begins the count anew"),
    searchDelay: duration.prefault("2m").describe("The longest that CCP's search takes to show a new task"),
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
