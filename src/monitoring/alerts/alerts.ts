import { hostname } from "node:os";
import { sleep } from "../../base/clock.ts";
import type { Context } from "../../base/context.ts";
import { messageOf } from "../../base/errors.ts";
import type { Notice } from "../../base/notices.ts";
import { refOf, type Entry } from "../../spool/catalog.ts";
import { encodeKey, TASK } from "../../spool/names.ts";
import type { Spool } from "../../spool/spool.ts";
import type { Health } from "../../scheduler/destination.ts";
import { eventAlert, parkedNotice, troubleAlert, type Alert, type EventTrouble } from "./alert.ts";
import { channelsOf } from "./channels.ts";
import { outageWatch } from "./outages.ts";
import { Outbox } from "./outbox.ts";
import { overdueSearch, warningTime, type OverdueParts } from "./overdue.ts";
import type { AlertConfig, AlertSettings } from "./settings.ts";
import { SentAlerts } from "./sent-alerts.ts";

/** An event that stays in `.error` is told of again after this long. */
const REMIND_AFTER = 24 * 3_600_000;
const LOOK_AT_DESTINATIONS = 1000;
const LOOK_AT_DISK = 10_000;
const LOOK_FOR_OVERDUE = 60_000;
/** How long a stop waits for the last alerts. */
export const LAST_TRY = 1500;

/** Tells the administrators of trouble. Nothing waits for it: it only listens, and sends in the background. */
export class Alerts {
  readonly #spool: Spool;
  readonly #context: Context;
  readonly #sent: SentAlerts;
  readonly #outboxes = new Map<string, Outbox>();
  readonly #errorAlertedAt = new WeakMap<Entry, number>();
  readonly #stopping = new AbortController();
  #settings: AlertSettings;
  #saving: Promise<void> | undefined;

  private constructor(settings: AlertSettings, spool: Spool, context: Context) {
    this.#settings = settings;
    this.#spool = spool;
    this.#context = context;
    this.#sent = new SentAlerts(spool.store, context.log);
  }

  /** Call it before the scheduler starts, and before anything else that may emit a notice. */
  static async open(config: AlertConfig, spool: Spool, context: Context): Promise<Alerts> {
    const alerts = new Alerts(config.alerts, spool, context);
    const sent = alerts.#sent;
    await sent.load();
    // A requeued event that is about to become .crash again must count as untold, on disk, before it does.
    await sent.forget(sent.all().filter((id) => !alerts.#isParked(id)));
    alerts.reconfigure(config);
    const stopListening = context.notices.listen((notice) => alerts.#hear(notice));
    alerts.#stopping.signal.addEventListener("abort", stopListening);
    if (!config.alerts.smtp && !spool.simulated) {
      const where = config.alerts.webhook ? "the webhook and the log" : "the log";
      context.log.warn(`No mail is configured, so trouble shows only in ${where}: set alerts.to and alerts.smtp.host.`);
    }
    return alerts;
  }

  /** A channel that stays keeps what it has yet to be told. */
  reconfigure(config: AlertConfig): void {
    this.#settings = config.alerts;
    const channels = channelsOf(config, this.#context.clock);
    for (const [name, outbox] of this.#outboxes) {
      if (channels.some((channel) => channel.name === name)) continue;
      this.#outboxes.delete(name);
      void outbox.close();
    }
    const origin = { host: hostname(), spool: this.#spool.root, simulated: this.#spool.simulated };
    for (const channel of channels) {
      const { name } = channel;
      const route = { channel, digestEvery: config.alerts.digestEvery };
      const known = this.#outboxes.get(name);
      known?.reroute(route);
      if (known) continue;
      const onDelivered = (ids: Set<string>) => {
        this.#saving = this.#sent.add(
          name,
          [...ids].filter((id) => this.#isParked(id)),
        );
      };
      const outbox = new Outbox(route, origin, onDelivered, this.#context);
      this.#outboxes.set(name, outbox);
      this.#alertOnParked(name, outbox);
    }
  }

  /** Starts to look for the trouble that only time brings: lasting outages, long waits and a disk that fills. */
  watch(destinations: () => Health[], parts: OverdueParts): void {
    const { clock } = this.#context;
    const raise = (alert: Alert) => this.#raise(alert);
    const outages = outageWatch(clock);
    const findOverdue = overdueSearch(parts);
    void this.#repeat(
      () => LOOK_AT_DESTINATIONS,
      () => outages(destinations(), this.#settings.outageAfter).forEach(raise),
    );
    // The reserve gives its own notice, but measures only when it is asked.
    void this.#repeat(
      () => LOOK_AT_DISK,
      () => this.#spool.reserve.isLow(),
    );
    const warnings = () => parts.groups.names.map((name) => warningTime(parts.groups.get(name)) / 2 || Infinity);
    void this.#repeat(
      () => Math.min(LOOK_FOR_OVERDUE, this.#settings.waitedTooLong, ...warnings()),
      () => findOverdue(this.#settings.waitedTooLong, raise, this.#stopping.signal),
    );
  }

  async close(): Promise<void> {
    this.#stopping.abort();
    const closed = new AbortController();
    void Promise.all([...this.#outboxes.values()].map((outbox) => outbox.close())).then(() => closed.abort());
    await sleep(this.#context.clock, LAST_TRY, closed.signal);
    await this.#saving;
  }

  async #repeat(pause: () => number, look: () => unknown): Promise<void> {
    const { clock, log } = this.#context;
    const { signal } = this.#stopping;
    for (;;) {
      await sleep(clock, pause(), signal);
      if (signal.aborted) return;
      try {
        if (this.#outboxes.size > 0) await look();
      } catch (error) {
        log.warn(`Cannot look for trouble to alert on: ${messageOf(error)}`);
      }
    }
  }

  #isParked(id: string): boolean {
    const state = this.#spool.catalog.get(id)?.state;
    return state === "crash" || state === "failed";
  }

  /** A router names a task but does not know its group, whose address must hear of it too. */
  #groupOf(task: string | undefined): string | undefined {
    return task === undefined ? undefined : this.#spool.catalog.byKey(encodeKey(TASK, task))[0]?.group;
  }

  #alertOnParked(name: string, outbox: Outbox): void {
    for (const entry of this.#spool.catalog.all()) {
      const { id, state, group } = entry;
      if ((state !== "crash" && state !== "failed") || !outbox.hears(group) || this.#sent.has(name, id)) continue;
      outbox.add(eventAlert(parkedNotice(state, refOf(entry))), id);
    }
  }

  #hear(notice: Notice): void {
    if (notice.type === "trouble")
      this.#raise(troubleAlert({ ...notice, group: notice.group ?? this.#groupOf(notice.task) }));
    else if (notice.type === "error") this.#hearOfError(notice);
    else if (notice.type === "crash" || notice.type === "failed") {
      void this.#sent.forget([notice.event.id]);
      this.#raise(eventAlert(notice), notice.event.id);
    }
  }

  #hearOfError(notice: EventTrouble): void {
    const entry = this.#spool.catalog.get(notice.event.id);
    const now = this.#context.clock.elapsed();
    if (!entry || this.#outboxes.size === 0 || now - (this.#errorAlertedAt.get(entry) ?? -Infinity) < REMIND_AFTER)
      return;
    this.#errorAlertedAt.set(entry, now);
    this.#raise(eventAlert(notice));
  }

  #raise(alert: Alert, eventId?: string): void {
    for (const outbox of this.#outboxes.values()) if (outbox.hears(alert.group)) outbox.add(alert, eventId);
  }
}
