import { z } from "zod";
import { clientTlsSettings, proxySetting } from "../../http/client.ts";
import { duration, httpUrl, oneOrMore, positiveDuration, secret } from "../../config/values.ts";

const ADDRESS_HELP = "write one plain address, such as ops@example.org, and several as a list";
const address = z.email({ pattern: z.regexes.html5Email, error: ADDRESS_HELP }).meta({ takes: "address" });

/** One address or a list in the config; a list in the result. */
export const addresses = oneOrMore(z.array(address)).default([]);

const smtp = z
  .strictObject({
    host: z.string().trim().min(1, "name the mail server").describe("The mail server, which any address needs"),
    port: z.int().min(1).max(65_535).optional().meta({ description: "Its port", unset: "25, or 465 with `tls`" }),
    security: z
      .enum(["auto", "starttls", "tls", "none"])
      .default("auto")
      .describe("`auto` is TLS on port 465; elsewhere it uses STARTTLS if offered, and demands it with a password"),
    username: z.string().min(1).optional().describe("The login at the mail server"),
    password: secret.optional().describe("Its password"),
    tls: clientTlsSettings,
  })
  .refine(({ username, password }) => !username === !password, "set both username and password, or neither");

const webhook = z.strictObject({
  url: secret.pipe(httpUrl).describe("The URL to which each alert is posted"),
  tls: clientTlsSettings,
  proxy: proxySetting,
});

export const alertSettings = z
  .strictObject({
    to: addresses.describe("Who is told: one address or a list. Each address gets its own mail"),
    from: address.optional().meta({ description: "The sender", unset: "`evtspool@` and the host's name" }),
    smtp: smtp.optional(),
    webhook: webhook.optional(),
    digestEvery: positiveDuration.prefault("5m").describe("The shortest gap between two messages about one kind"),
    outageAfter: duration.prefault("2m").describe("Shorter outages are only logged"),
    waitedTooLong: positiveDuration
      .prefault("1h")
      .describe("A task that waits longer, in its group's open hours, raises an alert"),
    floodPerHour: z
      .int()
      .min(1)
      .max(100_000)
      .default(100)
      .describe("More tasks than this in an hour, from one sender to a group with no `perSenderHour`, raise an alert"),
  })
  .prefault({});

export type AlertSettings = z.output<typeof alertSettings>;
export type SmtpSettings = z.output<typeof smtp>;
export type WebhookSettings = z.output<typeof webhook>;

/** The part of the config that says who is told of what. */
export type AlertConfig = { alerts: AlertSettings; groups: { name: string; alertTo: string[] }[] };

/** Half a mail setup would look complete and tell nobody. */
export function wholeMailSetup(
  { alerts, groups, reports }: AlertConfig & { reports: { to: string[] } },
  context: z.RefinementCtx,
): void {
  const addressed = alerts.to.length + reports.to.length > 0 || groups.some(({ alertTo }) => alertTo.length > 0);
  const complain = (key: string, message: string) =>
    context.addIssue({ code: "custom", path: ["alerts", key], message });
  if (addressed && !alerts.smtp) complain("smtp", "an address needs a mail server: set alerts.smtp.host");
  if (!addressed && alerts.smtp) complain("to", "a mail server needs an address to send to, such as ops@example.org");
}
