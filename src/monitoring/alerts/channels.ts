import type { Clock } from "../../base/clock.ts";
import { createHttpClient } from "../../http/client.ts";
import type { Digest } from "./digest.ts";
import { sendMail } from "./mail.ts";
import type { AlertConfig, WebhookSettings } from "./settings.ts";

/** One mail address, or the webhook. */
export type Channel = {
  /** Fit for the log: an address, or "the webhook", whose URL is a secret. */
  name: string;
  /** The groups that it hears of; undefined for everything. */
  groups: string[] | undefined;
  send(digest: Digest): Promise<void>;
};

const WEBHOOK_TIMEOUT = 15_000;

/** Chat services show `text` with these as markup, which an id or a peer's error could abuse to ping or link. */
const withoutMarkup = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

async function callWebhook({ url, tls, proxy }: WebhookSettings, digest: Digest, clock: Clock): Promise<void> {
  const http = createHttpClient({ tls, proxy, clock, timeout: WEBHOOK_TIMEOUT });
  try {
    const { status } = await http.post(url, { ...digest, text: withoutMarkup(`${digest.subject}\n\n${digest.text}`) });
    if (status < 200 || status > 299) throw new Error(`it answered with HTTP status ${status}`);
  } finally {
    http.close();
  }
}

/** Each address gets mails of its own, so that one which is refused holds up no other. */
export function channelsOf({ alerts: { to, from, smtp, webhook }, groups }: AlertConfig, clock: Clock): Channel[] {
  const channels: Channel[] = [];
  if (webhook) {
    channels.push({ name: "the webhook", groups: undefined, send: (digest) => callWebhook(webhook, digest, clock) });
  }
  if (!smtp) return channels;
  for (const address of new Set([...to, ...groups.flatMap(({ alertTo }) => alertTo)])) {
    const own = groups.filter(({ alertTo }) => alertTo.includes(address)).map(({ name }) => name);
    channels.push({
      name: address,
      groups: to.includes(address) ? undefined : own,
      send: ({ subject, text }) => sendMail(smtp, { from, to: address, subject, text }),
    });
  }
  return channels;
}
