// Plays the workflow's part towards the router that the contract checks.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { sleep, systemClock, type Clock } from "../../base/clock.ts";
import type { Call } from "../../base/context.ts";
import { codeOf } from "../../base/errors.ts";
import { silentLog } from "../../base/log.ts";
import { Notices } from "../../base/notices.ts";
import type { Outcome, Router, RouterHost, Ticket } from "../router.ts";

/** The world behind a router. Each check gets a new one. */
export type RouterDriver = {
  /** Gives a router on `host`. It is called again for a restart, after the router before it was closed. */
  start(host: RouterHost): Router | Promise<Router>;
  /** Has an agent accept the ticket, and gives that agent's id. No ticket may be accepted without this. */
  accept(ticket: Ticket): string | Promise<string>;
  /** Has that agent finish it. */
  finish?(ticket: Ticket): unknown;
  /** Makes the router give up a ticket that waits, so that it reports `returned`. */
  giveBack?(ticket: Ticket): unknown;
  /** Takes the router's destination down, or brings it back. */
  outage?(down: boolean): unknown;
  /** How many times the destination has been given this task. */
  count?(mediaUrl: string): number | Promise<number>;
  stop?(): unknown;
  /** For `host.options`. */
  options?: unknown;
  /** For `host.clock`. */
  clock?: Clock;
  /** Default "contract". */
  scriptSelector?: string;
  /** Milliseconds to wait for an outcome before a check fails. Default 20,000. */
  patience?: number;
};

const PAUSE = 10;

export class Rig {
  readonly driver: RouterDriver;
  readonly call: Call = { signal: new AbortController().signal };
  readonly #reports: { ticketId: string; outcome: Outcome }[] = [];
  readonly #stored = new Map<string, string>();
  #running: { router: Router; open: boolean } | undefined;

  constructor(driver: RouterDriver) {
    this.driver = driver;
  }

  get router(): Router {
    assert(this.#running, "the router has not started");
    return this.#running.router;
  }

  get #clock(): Clock {
    return this.driver.clock ?? systemClock;
  }

  ticket(fields: Partial<Ticket["task"]> = {}): Ticket {
    const id = randomUUID();
    const mail = { Sender: "customer@example.org", Destination: "support@example.com", Subject: "A question" };
    return {
      id,
      task: { MediaURL: `1-${id.slice(0, 8)}`, ChannelType: "Email - Inbound", ...mail, ...fields },
      scriptSelector: this.driver.scriptSelector ?? "contract",
      receivedAt: this.#clock.now(),
      outcomes: [],
      recovered: false,
    };
  }

  /** Starts a router, in place of any that runs, and resumes the tickets that it holds. */
  async start(held: [Ticket, string][] = []): Promise<void> {
    await this.close();
    const life = { open: true };
    const router = await this.driver.start({
      clock: this.#clock,
      log: silentLog,
      notices: new Notices(),
      options: this.driver.options ?? {},
      // What a router says after its close is lost, as it is when the process has ended.
      report: async (ticketId, outcome) => {
        if (life.open) this.#reports.push({ ticketId, outcome });
      },
      note: async () => {},
      groupSelectorOf: () => this.driver.scriptSelector ?? "contract",
      store: {
        read: async (name) => JSON.parse(this.#stored.get(name) ?? "{}").value,
        write: async (name, value) => void this.#stored.set(name, JSON.stringify({ value })),
      },
    });
    this.#running = Object.assign(life, { router });
    await Promise.all(held.map(async ([ticket, reference]) => router.resume?.(this.current(ticket), reference)));
    router.ready?.();
  }

  async close(): Promise<void> {
    const running = this.#running;
    if (!running) return;
    this.#running = undefined;
    await running.router.close?.();
    running.open = false;
  }

  async submit(ticket: Ticket): Promise<string> {
    const reference = await this.router.submit(ticket, this.call);
    assert(typeof reference === "string" && reference !== "", "submit must give a reference, as text");
    return reference;
  }

  cancel(ticket: Ticket, reference: string): Promise<string> {
    return this.router.cancel(this.current(ticket), reference, this.call);
  }

  /** Asks again for as long as it is too early. */
  async find(ticket: Ticket): Promise<string | undefined> {
    const asked = { ...ticket, maybeSubmittedAt: this.#clock.now() };
    const answer = await this.#until("an answer from find", async () => {
      try {
        return { reference: await this.router.find?.(asked, this.call) };
      } catch (error) {
        if (codeOf(error) !== "TOO_EARLY") throw error;
        assert(Number.isFinite((error as { retryAt?: number }).retryAt), "a TOO_EARLY error must have retryAt");
        return undefined;
      }
    });
    return answer.reference;
  }

  /** Repeats, which the workflow ignores, are left out. */
  outcomes({ id }: Ticket): Outcome[] {
    const all = this.#reports.filter(({ ticketId }) => ticketId === id).map(({ outcome }) => outcome);
    return all.filter(({ type }, index) => type !== all[index - 1]?.type);
  }

  /** As the workflow would read it from its file now. */
  current(ticket: Ticket): Ticket {
    return structuredClone({ ...ticket, outcomes: [...ticket.outcomes, ...this.outcomes(ticket)] });
  }

  reported<Type extends Outcome["type"]>(ticket: Ticket, type: Type): Promise<Extract<Outcome, { type: Type }>> {
    const wanted = (outcome: Outcome): outcome is Extract<Outcome, { type: Type }> => outcome.type === type;
    return this.#until(`the outcome "${type}"`, async () => this.outcomes(ticket).find(wanted));
  }

  /** Has an agent accept it, and waits for `routed`. */
  async route(ticket: Ticket): Promise<Extract<Outcome, { type: "routed" }>> {
    const agentId = await this.driver.accept(ticket);
    const routed = await this.reported(ticket, "routed");
    assert.equal(routed.agentId, agentId, "routed must name the agent who accepted");
    return routed;
  }

  /** Has the agent finish it. An open ticket must then close, and any other must have ended already. */
  async finish(ticket: Ticket): Promise<void> {
    const { open } = await this.reported(ticket, "routed");
    assert(!open || "finish" in this.driver, "the router reports open tickets, so the driver needs finish");
    await this.driver.finish?.(ticket);
    if (open) await this.reported(ticket, "closed");
    const types = this.outcomes(ticket).map(({ type }) => type);
    assert.deepEqual(types, open ? ["routed", "closed"] : ["routed"]);
  }

  async complete(ticket: Ticket): Promise<void> {
    await this.route(ticket);
    await this.finish(ticket);
  }

  async assertGivenOnce({ task }: Ticket): Promise<void> {
    const count = (await this.driver.count?.(task.MediaURL)) ?? 1;
    assert.equal(count, 1, `the destination was given the task ${count} times`);
  }

  async #until<T>(what: string, check: () => Promise<T | undefined>): Promise<T> {
    const end = systemClock.elapsed() + (this.driver.patience ?? 20_000);
    for (;;) {
      const result = await check();
      if (result !== undefined) return result;
      assert(systemClock.elapsed() < end, `gave up waiting for ${what}`);
      await sleep(systemClock, PAUSE);
    }
  }
}
