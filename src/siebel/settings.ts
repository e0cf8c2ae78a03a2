import { IANAZone } from "luxon";
import { z } from "zod";
import { clientTlsSettings, proxySetting } from "../http/client.ts";
import { httpUrl, positiveDuration, secret } from "../config/values.ts";
import { FAULT_KINDS } from "./faults.ts";

const faultCode = z.string().regex(/^[A-Z0-9]+(-[A-Z0-9]+)*(-?\*)?$/);

export const siebelSettings = z
  .strictObject({
    url: httpUrl.optional(),
    username: z.string().min(1).optional(),
    password: secret.optional(),
    auth: z.enum(["session", "ws-security", "ws-security-2002", "basic"]).default("session"),
    timeZone: z
      .string()
      .refine((zone) => IANAZone.isValidZone(zone), "name a time zone such as Europe/Zurich or UTC")
      .default(() => {
        const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
        return IANAZone.isValidZone(zone) ? zone : "UTC";
      }),
    timeFormat: z.enum(["siebel", "iso"]).default("siebel"),
    tls: clientTlsSettings,
    proxy: proxySetting,
    timeout: positiveDuration.prefault("30s"),
    snapshotTimeout: positiveDuration.prefault("5m"),
    syncEvery: positiveDuration.prefault("5m"),
    writeAgentId: z.boolean().default(false),
    concurrency: z.int().min(1).max(64).default(4),
    batchSize: z.int().min(1).max(1000).default(100),
    faults: z
      .record(faultCode, z.enum(FAULT_KINDS), {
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
