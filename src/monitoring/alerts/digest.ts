// From the alerts that have gathered to one message.
import { withoutAddresses } from "../../base/redact.ts";
import { printable, quoted, withSpool } from "../../base/text.ts";
import type { Alert } from "./alert.ts";

/** The alerts of one kind: how many there were, and the first few. */
export type AlertsOfKind = { count: number; samples: Alert[] };

export type AlertOrigin = { host: string; spool: string; simulated: boolean };

/** A webhook gets it as JSON, and a mail has its subject and text. */
export type Digest = AlertOrigin & {
  subject: string;
  text: string;
  counts: Record<string, number>;
  alerts: Alert[];
};

const LINES = /\r?\n/;

function paragraph({ message, cause, remedy }: Alert): string {
  const below = [...(cause ? [`Cause: ${cause}`] : []), ...remedy.split(LINES)];
  return [message, ...below].map(printable).join("\n  ");
}

export function writeDigest(byKind: Map<string, AlertsOfKind>, origin: AlertOrigin): Digest {
  const { host, spool, simulated } = origin;
  const filled = ({ message, cause, remedy, task, ...rest }: Alert): Alert => ({
    ...rest,
    message: withoutAddresses(message),
    cause: cause && withoutAddresses(cause),
    remedy: withSpool(withoutAddresses(remedy), spool),
    task: task && withoutAddresses(task),
  });
  const alerts: Alert[] = [];
  const titles: string[] = [];
  const paragraphs = simulated ? ["This comes from a simulated run. No real task is affected."] : [];
  for (const { count, samples } of byKind.values()) {
    const shown = samples.map(filled);
    alerts.push(...shown);
    titles.push([...new Set(shown.map(({ title }) => title))].join(", ") + (count > 1 ? ` (${count} alerts)` : ""));
    paragraphs.push(...shown.map(paragraph));
    if (count > shown.length) paragraphs.push(`And ${count - shown.length} more like these.`);
  }
  paragraphs.push(`For the whole picture, run on ${host}: evtspool status ${printable(quoted(spool))}`);
  return {
    ...origin,
    subject: printable(`[evtspool${simulated ? ", simulated," : ""} on ${host}] ${titles.join("; ")}`),
    text: `${paragraphs.join("\n\n")}\n`,
    counts: Object.fromEntries([...byKind].map(([kind, { count }]) => [kind, count])),
    alerts,
  };
}
