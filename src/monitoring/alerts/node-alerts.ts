import { hostname } from "node:os";
import { within } from "../../base/clock.ts";
import type { Context } from "../../base/context.ts";
import type { Notice } from "../../base/notices.ts";
import { recoveryAlert, troubleAlert, type Alert } from "./alert.ts";
import { LAST_TRY } from "./alerts.ts";
import { channelsOf } from "./channels.ts";
import { Outbox } from "./outbox.ts";
import type { AlertConfig } from "./settings.ts";

function alertOf(notice: Notice): Alert | undefined {
  if (notice.type === "recovered") return recoveryAlert(`The ${notice.destination}`, notice.downMs);
  return notice.type === "trouble" ? troubleAlert(notice) : undefined;
}

/** Sends the alerts of a cluster's node, which has them whether it leads or not. */
export function sendNodeAlerts(config: AlertConfig, place: { spool: string; simulated: boolean }, context: Context) {
  const { clock, notices } = context;
  const outboxes = new Map<string, Outbox>();

  function reconfigure(next: AlertConfig): void {
    const channels = channelsOf(next, clock).filter(({ groups }) => groups === undefined);
    for (const [name, outbox] of outboxes)
      if (!channels.some((channel) => channel.name === name) && outboxes.delete(name)) void outbox.close();
    for (const channel of channels) {
      const route = { channel, digestEvery: next.alerts.digestEvery };
      const known = outboxes.get(channel.name);
      if (known) known.reroute(route);
      else outboxes.set(channel.name, new Outbox(route, { host: hostname(), ...place }, () => {}, context));
    }
  }
  reconfigure(config);

  const stopListening = notices.listen((notice) => {
    const alert = alertOf(notice);
    if (alert) for (const outbox of outboxes.values()) outbox.add(alert);
  });
  return {
    reconfigure,
    async close(): Promise<void> {
      stopListening();
      const sent = Promise.all([...outboxes.values()].map((outbox) => outbox.close()));
      await within(clock, LAST_TRY, "the last alerts", sent).catch(() => {});
    },
  };
}
