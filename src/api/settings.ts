import { z } from "zod";
import { isLoopback, listenerSettings } from "../http/listener.ts";
import { secret } from "../config/values.ts";

export const adminSettings = z
  .strictObject({
    ...listenerSettings(8081),
    username: z
      .string()
      .regex(/^[^:]+$/, "write a name with no colon")
      .default("admin")
      .describe("The administrator's name. No colon"),
    password: secret.optional().describe("The administrator's password. Any host but loopback needs one"),
  })
  .refine(({ host, password }) => isLoopback(host) || password !== undefined, {
    path: ["password"],
    message: 'other machines can reach admin.host, so set a password, such as "${ADMIN_PASSWORD}", or use 127.0.0.1',
  });

export type AdminSettings = z.output<typeof adminSettings>;
