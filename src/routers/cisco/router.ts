// Routes through Cisco CCE, by the Task API of its Customer Collaboration Platform (CCP).
import type { Hono } from "hono";
import { LRUCache } from "lru-cache";
import { sleep } from "../../base/clock.ts";
import type { Call } from "../../base/context.ts";
import { counted } from "../../base/counts.ts";
import { isUnavailable } from "../../base/errors.ts";
import type { Problem } from "../../base/notices.ts";
import type { AdminEnv } from "../../http/visitor.ts";
import { raise, type ManagedRouter } from "../managed.ts";
import type { Router, RouterHost, Ticket } from "../router.ts";
import type { RouterSettings } from "../settings.ts";
import { Budget, mostInFlight } from "./budget.ts";
import { CcpClient, NotSent, TaskRefused } from "./client.ts";
import { Finder, MOST_TICKETS_KEPT } from "./finder.ts";
import { Follower, type Followed } from "./follower.ts";
import type { Sighting } from "./replies.ts";
import { ciscoRoutes } from "./routes.ts";
import type { CiscoSettings } from "./settings.ts";
import { LONGEST_SELECTOR, taskRequest } from "./task-request.ts";
import type { CiscoTask } from "./views.ts";

/** The reference of a ticket for which nothing was created. */
const REFUSED = "refused";

/** The network can bunch requests up, so that an exact pace would exceed Cisco's rate. */
const PACE = 0.9;

/** The pauses before each look at a task whose cancel CCP has taken. The polls see to one that takes longer. */
const CANCEL_LOOKS = [500, 1000, 2000];

type Settings = CiscoSettings & { feedUrl: string };

export class CiscoRouter implements ManagedRouter {
  readonly #settings: Settings;
  readonly #host: RouterHost;
  readonly #budget: Budget;
  readonly #client: CcpClient;
  readonly #finder: Finder;
  readonly #follower: Follower;
  /** Tickets whose last submit certainly did not reach CCP. */
  readonly #notSent = new LRUCache<string, true>({ max: MOST_TICKETS_KEPT });

  constructor(settings: Settings, host: RouterHost) {
    const { clock } = host;
    this.#settings = settings;
    this.#host = host;
    this.#budget = new Budget(settings.requestsPerHour, clock);
    this.#client = new CcpClient(
      { ...settings, clock, submitsPerSecond: settings.perSecond * PACE },
      this.#budget,
      host,
    );
    this.#finder = new Finder(this.#client, host, settings.searchDelay);
    this.#follower = new Follower(this.#client, host, { ...settings, pollsPerSecond: this.#budget.pollsPerSecond });
    if (!settings.username) {
      host.log.warn("Without router.username and router.password, a crash or an outage can double a task at Cisco");
    }
  }

  get limits(): { perSecond: number; inFlight: number } {
    const { perSecond, requestsPerHour, inFlight = mostInFlight(requestsPerHour) } = this.#settings;
    return {
      perSecond: Math.min(perSecond * PACE, this.#budget.callsPerSecond),
      inFlight: inFlight + this.#follower.unseen,
    };
  }

  async submit(ticket: Ticket, { signal }: Call): Promise<string> {
    if (ticket.scriptSelector.length > LONGEST_SELECTOR) {
      // Cut short, it could name another script.
      return this.#refuse(ticket, `the script selector is longer than Cisco's ${LONGEST_SELECTOR} characters`);
    }
    const { xml, notes } = taskRequest(ticket, this.#settings);
    if (notes.length > 0) await this.#host.note(ticket.id, `Fitted for Cisco: ${notes.join("; ")}`);
    const unsure = !this.#notSent.delete(ticket.id) && (ticket.recovered || ticket.maybeSubmittedAt !== undefined);
    if (unsure && !this.#client.login.configured) this.#alertUnchecked(ticket);
    try {
      const reference = await this.#client.create(xml, signal);
      this.#finder.created(ticket);
      this.#follower.created(ticket, reference);
      return reference;
    } catch (error) {
      if (error instanceof TaskRefused) return this.#refuse(ticket, error.message);
      if (error instanceof NotSent) this.#notSent.set(ticket.id, true);
      if (isUnavailable(error)) this.#finder.ccpFailed();
      throw error;
    }
  }

  async cancel(ticket: Ticket, reference: string, { signal }: Call): Promise<"canceled" | "too-late"> {
    if (reference === REFUSED) return "canceled";
    const task = this.#follower.follow(ticket, reference);
    task.canceling += 1;
    try {
      // A 200 says only that CCP will ask CCE, and an agent may still get the task.
      const taken = await this.#client.delete(reference, signal);
      if (taken) task.cancelPendingAt = this.#host.clock.elapsed();
      for (const pause of taken ? CANCEL_LOOKS : [0]) {
        if (pause > 0) await sleep(this.#host.clock, pause, signal);
        const status = await this.#statusOf(task, signal);
        if (status === "queued") continue;
        if (status !== "discarded") break;
        this.release(ticket.id);
        return "canceled";
      }
      return "too-late";
    } finally {
      task.canceling -= 1;
    }
  }

  resume(ticket: Ticket, reference: string): Promise<void> {
    return this.#follower.resume(ticket, reference);
  }

  /** Only CCP's administrator may search. */
  get find(): Router["find"] {
    if (!this.#client.login.configured) return undefined;
    return async (ticket, { signal }) =>
      this.#notSent.delete(ticket.id) ? undefined : this.#finder.find(ticket, signal);
  }

  release(ticketId: string): void {
    this.#follower.forget(ticketId);
    this.#finder.forget(ticketId);
    this.#notSent.delete(ticketId);
  }

  probe({ signal }: Call): Promise<void> {
    return this.#client.probe(signal);
  }

  /** Takes new credentials. Other settings need a restart. */
  reconfigure(settings: RouterSettings): void {
    if (settings.type !== "cisco") return;
    this.#client.login.change(settings);
    this.#follower.retryUnseen();
  }

  problems(): Problem[] {
    const count = this.#follower.tasks.filter(({ doubt }) => doubt).length;
    if (count === 0) return [];
    const message = `Cisco does not say what became of ${counted(count, "task")}.`;
    const remedy =
      "Look each up in CCP, and settle it as answered or not. The console and GET /api/cisco/tasks list them.";
    return [{ level: "problem", code: "cisco-doubt", message, remedy }];
  }

  routes(): Hono<AdminEnv> {
    return ciscoRoutes(this);
  }

  tasks(): CiscoTask[] {
    return this.#follower.tasks.map(({ mediaUrl, reference, progress, doubt }) => ({
      MediaURL: mediaUrl,
      reference,
      state: progress.routed ? "routed" : progress.offer ? "reserved" : "queued",
      agentId: progress.agentId || undefined,
      doubt,
    }));
  }

  /** A desktop says that an agent accepted the task. */
  async accepted(mediaUrl: string, agentId: string, by?: string): Promise<"done" | "unknown"> {
    const task = this.#taskOf(mediaUrl);
    if (!task) return "unknown";
    if (!task.progress.routed) await this.#follower.report(task, { type: "routed", agentId, open: true, by });
    return "done";
  }

  /** A supervisor says what became of a task in doubt. A dropped one is submitted again. */
  async settle(
    mediaUrl: string,
    fate: "handled" | "dropped",
    reference?: string,
    by?: string,
  ): Promise<"done" | "unknown" | "not-in-doubt"> {
    const task = this.#taskOf(mediaUrl);
    if (!task) return "unknown";
    if (!task.doubt || task.reference !== (reference ?? task.reference)) return "not-in-doubt";
    const { routed, agentId } = task.progress;
    await this.#host.note(task.ticketId, `${by ?? "Someone"} said that it was ${fate} at Cisco`);
    if (fate === "dropped") await this.#follower.report(task, { type: "returned", reason: "REROUTE", by });
    else await this.#follower.report(task, routed ? { type: "closed", by } : { type: "routed", agentId, by });
    return "done";
  }

  async close(): Promise<void> {
    await this.#follower.close();
    this.#client.close();
  }

  #taskOf(mediaUrl: string): Followed | undefined {
    return this.#follower.tasks.findLast((task) => task.mediaUrl === mediaUrl);
  }

  /** A fate that cannot be learnt is left to the polls, which alert. */
  async #statusOf(task: Followed, signal: AbortSignal): Promise<Sighting["status"] | undefined> {
    try {
      return (await this.#follower.fetchSighting(task, { kind: "call", signal }))?.status;
    } catch (error) {
      if (isUnavailable(error)) throw error;
      return undefined;
    }
  }

  async #refuse(ticket: Ticket, reason: string): Promise<string> {
    await this.#host.report(ticket.id, { type: "failed", reason });
    return REFUSED;
  }

  #alertUnchecked({ task }: Ticket): void {
    raise(this.#host, {
      code: "cisco-maybe-doubled",
      task: task.MediaURL,
      until: "finished",
      message: `The task ${task.MediaURL} may already be at Cisco; that cannot be checked, so it is submitted again`,
      remedy: "Look for two tasks with this title in CCP. Set router.username and router.password to have it checked.",
    });
  }
}

export function createCiscoRouter(settings: Settings, host: RouterHost): CiscoRouter {
  return new CiscoRouter(settings, host);
}
