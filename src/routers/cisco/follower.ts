// Follows the tasks that Cisco holds until each has ended, and reports what becomes of them.
import { isUnavailable, messageOf } from "../../base/errors.ts";
import type { Outcome, RouterHost, Ticket } from "../router.ts";
import { CiscoAlerts, type CiscoDoubt } from "./alerts.ts";
import type { CcpClient, BudgetedCall } from "./client.ts";
import { PollOrder } from "./poll-order.ts";
import { Poller } from "./poller.ts";
import { advance, holdTime, type TaskProgress } from "./progress.ts";
import type { Sighting } from "./replies.ts";

export type Followed = {
  ticketId: string;
  mediaUrl: string;
  reference: string;
  progress: TaskProgress;
  urlLapsed: boolean;
  /** Cancels under way. What a poll sees meanwhile may be their doing. */
  canceling: number;
  /** When its URL last answered, if CCP has taken a cancel and not yet shown an agent with it. */
  cancelPendingAt?: number;
  failingSince?: number;
  doubt?: CiscoDoubt;
};

type Timing = { pollInterval: number; noAnswerTime: number; reservedTooLong: number; pollsPerSecond: number };

/** With the 3 minutes that a round can take, this stays below the 5 after which a URL lapses. */
const LONGEST_INTERVAL = 60_000;
const LAPSE = 5 * 60_000;
const LONGEST_INTERVAL_IF_UNSEEN = 60 * 60_000;

const CANCELED: Sighting = { status: "discarded", reason: "CANCELED", agentId: "", taskId: "", changedAt: "" };

export class Follower {
  readonly #client: CcpClient;
  readonly #host: RouterHost;
  readonly #timing: Timing;
  readonly #alerts: CiscoAlerts;
  readonly #poller: Poller<Followed>;
  readonly #order: PollOrder;
  readonly #tasks = new Map<string, Followed>();
  readonly #unseen = new Set<Followed>();
  #answeredAt = -Infinity;

  constructor(client: CcpClient, host: RouterHost, timing: Timing) {
    this.#client = client;
    this.#host = host;
    this.#timing = timing;
    this.#alerts = new CiscoAlerts(host);
    host.notices.addSource(() => [this.tasks.length > 0 && this.#alerts.pollProblem]);
    this.#order = new PollOrder(host);
    this.#poller = new Poller(host.clock, (task, signal) => this.#poll(task, signal));
  }

  get tasks(): Followed[] {
    return [...this.#tasks.values()];
  }

  /** How many tasks CCP no longer shows. They are hardly polled, and may stay until an administrator decides. */
  get unseen(): number {
    return this.#unseen.size;
  }

  created(ticket: Ticket, reference: string): void {
    this.follow(ticket, reference);
    this.#order.moveToEnd(reference);
  }

  async resume(ticket: Ticket, reference: string): Promise<void> {
    const place = await this.#order.resume(reference);
    // Twice the usual pace, so that the budget is what holds the round back.
    this.follow(ticket, reference, (place / this.#timing.pollsPerSecond) * 500);
  }

  follow(ticket: Ticket, reference: string, firstPollIn?: number): Followed {
    const known = this.#tasks.get(ticket.id);
    if (known?.reference === reference) return known;
    this.forget(ticket.id);
    const last = ticket.outcomes.at(-1);
    const task: Followed = {
      ticketId: ticket.id,
      mediaUrl: ticket.task.MediaURL,
      reference,
      progress: last?.type === "routed" ? { routed: true, agentId: last.agentId } : { routed: false, agentId: "" },
      urlLapsed: false,
      canceling: 0,
    };
    this.#tasks.set(ticket.id, task);
    this.#poller.schedule(task, firstPollIn ?? this.#interval(task));
    return task;
  }

  forget(ticketId: string): void {
    const task = this.#tasks.get(ticketId);
    if (!task) return;
    this.#tasks.delete(ticketId);
    this.#unseen.delete(task);
    this.#order.forget(task.reference);
    this.#poller.remove(task);
  }

  /** After new credentials, with which they may be seen again. */
  retryUnseen(): void {
    for (const task of this.#unseen) this.#poller.schedule(task, 0);
  }

  async report(task: Followed, outcome: Outcome): Promise<void> {
    await this.#host.report(task.ticketId, outcome);
    if (outcome.type === "routed" && outcome.open) {
      task.progress = { ...task.progress, routed: true, agentId: outcome.agentId };
    } else {
      this.forget(task.ticketId);
    }
  }

  /** Undefined if CCP does not show the task, which does not mean that it is gone. */
  async fetchSighting(task: Followed, call: BudgetedCall): Promise<Sighting | undefined> {
    const sighting = await this.#askCcp(task, call);
    if (task.cancelPendingAt === undefined) return sighting;
    const now = this.#host.clock.elapsed();
    // A URL that goes before it can have lapsed went with the task.
    if (!sighting) return now - task.cancelPendingAt < LAPSE ? CANCELED : undefined;
    if (sighting.status === "reserved") task.cancelPendingAt = undefined;
    else if (!task.urlLapsed) task.cancelPendingAt = now;
    return sighting;
  }

  close(): Promise<void> {
    return this.#poller.close();
  }

  async #askCcp(task: Followed, call: BudgetedCall): Promise<Sighting | undefined> {
    const { login } = this.#client;
    if (!task.urlLapsed || !login.configured || this.#unseen.has(task)) {
      const sighting = await this.#client.poll(task.reference, call);
      task.urlLapsed = !sighting;
      if (sighting || !login.configured) return sighting;
    }
    return this.#client.lookUp(task.reference, call);
  }

  #follows(task: Followed): boolean {
    return this.#tasks.get(task.ticketId) === task;
  }

  async #poll(task: Followed, signal: AbortSignal): Promise<void> {
    const askedAt = this.#host.clock.elapsed();
    const wanted = () => !signal.aborted && this.#follows(task) && task.canceling === 0;
    try {
      await this.fetchSighting(task, { kind: "poll", signal }).then(
        async (sighting) => {
          if (wanted()) await (sighting ? this.#onSighting(task, sighting, askedAt) : this.#onNotShown(task));
        },
        async (error: unknown) => {
          if (wanted()) await this.#onPollFailed(task, error);
        },
      );
    } catch (error) {
      const fields = { task: task.mediaUrl, cause: messageOf(error) };
      this.#host.log.warn("An outcome from Cisco could not be stored; the next poll tries again", fields);
    }
    if (this.#follows(task)) this.#poller.schedule(task, this.#interval(task));
  }

  async #onSighting(task: Followed, sighting: Sighting, askedAt: number): Promise<void> {
    const { noAnswerTime, reservedTooLong } = this.#timing;
    const answeredAt = this.#host.clock.elapsed();
    this.#onAnswer();
    this.#unseen.delete(task);
    this.#order.moveToEnd(task.reference);
    task.failingSince = undefined;
    const { progress, outcome } = advance(task.progress, sighting, { askedAt, answeredAt, noAnswerTime });
    task.progress = progress;
    if (outcome) await this.report(task, outcome);
    if (answeredAt - (progress.reservedSince ?? answeredAt) < reservedTooLong) task.doubt = undefined;
    else
      await this.#alerts.raiseDoubt(
        task,
        "reserved-too-long",
        `it has been reserved for ${Math.ceil(reservedTooLong / 60_000)} min`,
      );
  }

  async #onNotShown(task: Followed): Promise<void> {
    this.#onAnswer();
    const remedy = this.#client.login.configured ? "does not know it" : "shows it only to its administrator";
    await this.#markUnseen(task, `its URL has lapsed and CCP ${remedy}`);
  }

  async #onPollFailed(task: Followed, error: unknown): Promise<void> {
    const now = this.#host.clock.elapsed();
    if (task.urlLapsed && !isUnavailable(error)) return this.#markUnseen(task, messageOf(error));
    task.failingSince ??= now;
    // While no task at all gets an answer it is an outage, and one alert is enough.
    if (this.#answeredAt <= task.failingSince) return this.#alerts.pollFailed(messageOf(error));
    if (now - task.failingSince > LAPSE && now - this.#answeredAt < LONGEST_INTERVAL) {
      await this.#alerts.raiseDoubt(task, "fate-unknown", messageOf(error));
    }
  }

  #onAnswer(): void {
    this.#answeredAt = this.#host.clock.elapsed();
    this.#alerts.pollAnswered();
  }

  async #markUnseen(task: Followed, cause: string): Promise<void> {
    task.failingSince ??= this.#host.clock.elapsed();
    this.#unseen.add(task);
    await this.#alerts.raiseDoubt(task, "fate-unknown", cause);
  }

  #interval(task: Followed): number {
    const { pollInterval, pollsPerSecond, noAnswerTime } = this.#timing;
    const now = this.#host.clock.elapsed();
    const round = ((this.#tasks.size - this.#unseen.size) / pollsPerSecond) * 1000;
    const usual = Math.min(LONGEST_INTERVAL, Math.max(pollInterval, round));
    if (this.#unseen.has(task)) {
      return Math.min(LONGEST_INTERVAL_IF_UNSEEN, Math.max(usual, now - (task.failingSince ?? now)));
    }
    const { offer, routed } = task.progress;
    const untilHeld = offer && !routed ? Math.ceil(offer.since + holdTime(noAnswerTime) - now) : 0;
    return untilHeld > 0 ? Math.min(usual, untilHeld) : usual;
  }
}
