import type { Context } from "../../base/context.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { mailTransport, portOf } from "./mail.ts";
import type { AlertSettings } from "./settings.ts";

/** Connects and logs in, and sends nothing. Gives a finding in one line, or throws UserError. */
export async function checkMail({ smtp }: AlertSettings, _context?: Context): Promise<string> {
  if (!smtp) return "no mail is configured: set alerts.to and alerts.smtp.host to be told of trouble";
  const server = `${smtp.host} port ${portOf(smtp)}`;
  try {
    await (await mailTransport(smtp)).verify();
  } catch (error) {
    throw new UserError(`Cannot use the mail server ${server}: ${messageOf(error)}. Check alerts.smtp.`);
  }
  return smtp.username ? `${server} accepts the login of ${smtp.username}` : `${server} answers`;
}
