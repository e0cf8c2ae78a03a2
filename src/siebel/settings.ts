import { z } from "zod";
import { clientTlsSettings, proxySetting } from "../http/client.ts";
import { httpUrl, positiveDuration, secret, timeZone } from "../config/values.ts";
import { FAULT_KINDS } from "./faults.ts";

const faultCode = z.string().regex(/^[A-Z0-9]+(-[A-Z0-9]+)*(-?\*)?$/);

export const siebelSettings = z
  .strictObject({
    url: httpUrl
      .optional()
      .meta({ description: "The whole address of the inbound services", unset: "required, unless you simulate" }),
    username: z.string().min(1).optional().describe("Without one, no credentials are sent"),
    password: secret.optional().describe("That user's password"),
    auth: z
      .enum(["session", "ws-security", "ws-security-2002", "basic"])
      .default("session")
      .describe("How evtspool [logs in](siebel.md#logins)"),
    timeZone: timeZone.meta({
      description: "The zone of Siebel's wall-clock times, such as `Europe/Zurich`",
      unset: "the machine's",
    }),
    dayFirst: z
      .boolean()
      .default(false)
      .describe("Slashed dates are read and written with the day first, as `31/12/2026`"),
    timeFormat: z
      .enum(["siebel", "iso"])
      .default("siebel")
      .describe("How times are written: `12/31/2026 09:30:00` or `2026-12-31T09:30:00`. Both are always read"),
    tls: clientTlsSettings,
    proxy: proxySetting,
    timeout: positiveDuration.prefault("30s").describe("For one whole call"),
    snapshotTimeout: positiveDuration.prefault("5m").describe("The same, for QueryTaskByStatus"),
    syncEvery: positiveDuration
      .prefault("5m")
      .describe("How often the spool is [compared with Siebel](states.md#keeping-siebel-in-line)"),
    writeAgentId: z
      .boolean()
      .default(false)
      .describe("Write the accepting agent to MCA_PreferredAgentID with the 02, and clear it when the task comes back"),
    concurrency: z
      .int()
      .min(1)
      .max(64)
      .default(4)
      .describe("Calls in flight, and so Siebel [sessions](siebel.md#sessions)"),
    batchSize: z.int().min(1).max(1000).default(100).describe("Updates in one message. A lone update goes at once"),
    faults: z
      .record(faultCode, z.enum(FAULT_KINDS).describe("The [kind](siebel.md#faults) of a fault code of your own"), {
        error: (issue) =>
          issue.code === "invalid_key" ? "write a code in capitals, such as SBL-DAT-00523 or ORA-125*" : undefined,
      })
      .default({}),
  })
  .refine(({ username, password }) => username === undefined || password !== undefined, {
    path: ["password"],
    error: 'a username needs a password: write it as "${VARIABLE}" or as { file: path }',
  })
  .refine(({ username, password }) => password === undefined || username !== undefined, {
    path: ["username"],
    error: "a password needs a username",
  })
  .prefault({});

export type SiebelSettings = z.output<typeof siebelSettings>;
export type SiebelTarget = SiebelSettings & { url: string };
