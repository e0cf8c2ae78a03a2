import { hostname } from "node:os";
import { messageOf, UserError } from "../../base/errors.ts";
import type { AlertSettings, SmtpSettings } from "./settings.ts";

const PATIENCE = 15_000;

function portOf({ port, security }: SmtpSettings): number {
  return port ?? (security === "tls" ? 465 : 25);
}

/** nodemailer is loaded at the first mail, which keeps it out of the way of a start. */
async function mailTransport(smtp: SmtpSettings) {
  const { createTransport } = await import("nodemailer");
  const { host, security, username: user, password: pass, tls } = smtp;
  const port = portOf(smtp);
  return createTransport({
    host,
    port,
    tls,
    secure: security === "tls" || (security === "auto" && port === 465),
    // A password goes out unencrypted only where the config says "none".
    requireTLS: security === "starttls" || (security === "auto" && pass !== undefined),
    ignoreTLS: security === "none",
    auth: user === undefined ? undefined : { user, pass },
    dnsTimeout: PATIENCE,
    connectionTimeout: PATIENCE,
    greetingTimeout: PATIENCE,
    socketTimeout: 4 * PATIENCE,
  });
}

type Mail = {
  from: string | undefined;
  to: string;
  subject: string;
  text: string;
  attachments?: { filename: string; content: string }[];
};

export async function sendMail(smtp: SmtpSettings, { from = `evtspool@${hostname()}`, ...mail }: Mail): Promise<void> {
  // An out-of-office reply could come back through Siebel as a task.
  const headers = { "Auto-Submitted": "auto-generated", "X-Auto-Response-Suppress": "All" };
  await (await mailTransport(smtp)).sendMail({ ...mail, from: { name: "evtspool", address: from }, headers });
}

/** Connects and logs in, and sends nothing. Gives a finding in one line, or throws UserError. */
export async function checkMail({ smtp }: AlertSettings): Promise<string> {
  if (!smtp) return "no mail is configured: set alerts.to and alerts.smtp.host to be told of trouble";
  const server = `${smtp.host} port ${portOf(smtp)}`;
  try {
    await (await mailTransport(smtp)).verify();
  } catch (error) {
    throw new UserError(`Cannot use the mail server ${server}: ${messageOf(error)}. Check alerts.smtp.`);
  }
  return smtp.username ? `${server} accepts the login of ${smtp.username}` : `${server} answers`;
}
