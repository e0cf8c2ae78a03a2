// Skills and capacities as people type them, in a form or a spreadsheet. The console's bundle uses this too.

/** In a capacity: all the channels that it does not name, together. */
export const OTHER_CHANNELS = "*";

export const itemsOf = (text: string): string[] => text.split(/[,;|\n]/).flatMap((item) => item.trim() || []);

/** From `2`, or `Email - Inbound: 3; *: 1`. A spreadsheet may write 2 as `2.0` or `2,00`. Unchecked. */
export function capacityIn(text: string): unknown {
  const count = (most = "") => (/^\d+([.,]0{1,2})?$/.test(most.trim()) ? parseInt(most) : most);
  if (!/[:=]/.test(text)) return text === "" ? undefined : count(text);
  const pairs = itemsOf(text).map((item) => /^(.*)[:=](.*)$/.exec(item)?.slice(1) ?? [OTHER_CHANNELS, item]);
  const byChannel = Object.fromEntries(pairs.map(([channel = "", most]) => [channel.trim(), count(most)]));
  return Object.keys(byChannel).length === pairs.length ? byChannel : text;
}

export function capacityText(capacity: Record<string, number>): string {
  const channels = Object.entries(capacity);
  if (channels.every(([channel]) => channel === OTHER_CHANNELS)) return String(capacity[OTHER_CHANNELS] ?? 0);
  return channels.map(([channel, most]) => `${channel}: ${most}`).join("; ");
}
