import { z } from "zod";
import { isLoopback, listenerSettings } from "../http/listener.ts";
import { secret } from "../config/values.ts";

const PATH_HELP = "write a path such as /RoutingAdapter, of letters, digits and . _ - ~";

export const intakeSettings = z
  .strictObject({
    ...listenerSettings(8080),
    path: z
      .string(PATH_HELP)
      .regex(/^(\/[\w~-][\w.~-]*)*\/?$/, PATH_HELP)
      .min(1, PATH_HELP)
      .refine((path) => !/^\/(tasks|healthz)(\/|$)/.test(path), "/tasks and /healthz are taken: choose another path")
      .transform((path) => path.replace(/(?<=.)\/$/, ""))
      .default("/RoutingAdapter")
      .describe("The path of the SOAP service and its WSDL"),
    username: z
      .string()
      .regex(/^[^:]+$/, "write a name with no colon, which Basic authentication cannot carry")
      .optional()
      .describe("The name that senders must give. No colon"),
    password: secret.optional().describe("Their password"),
    allow: z
      .array(
        z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], "write an address or a range, such as 192.0.2.0/24"),
        "write a list, such as [192.0.2.10, 192.0.2.0/24]",
      )
      .min(1, "an empty list would refuse everyone: name an address or leave the key out")
      .optional()
      .meta({
        description: "The IPv4 or IPv6 addresses and CIDR ranges that may send",
        guards: true,
        unset: "everyone",
      }),
  })
  .superRefine(({ host, username, password, allow, tls }, context) => {
    const complain = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
    if (username && !password) complain("password", "intake.username needs a password: set both or neither");
    if (password && !username) complain("username", "intake.password needs a username: set both or neither");
    if (!isLoopback(host) && !password && !allow && !tls?.ca) {
      const fix = "set intake.username and intake.password, intake.allow, or intake.tls.ca";
      complain("host", `anyone who can reach ${host} could post and remove tasks: ${fix}`);
    }
  })
  .prefault({});

export type IntakeSettings = z.output<typeof intakeSettings>;
