// Did a submit get through? CCP's search index lags by an unknown time, so "not found" needs more than one search.
import { LRUCache } from "lru-cache";
import type { RouterHost, Ticket } from "../router.ts";
import { raise } from "../managed.ts";
import type { CcpClient } from "./client.ts";
import { isLive } from "./replies.ts";
import { mediaTag, ticketTag } from "./task-request.ts";

/** The workflow lets the file wait until `retryAt`. */
class TooEarly extends Error {
  readonly code = "TOO_EARLY";
  readonly retryAt: number;

  constructor(retryAt: number) {
    super("CCP's search may not show the task yet");
    this.retryAt = retryAt;
  }
}

/** A task that CCP certainly has. Once the search shows it, the index has got as far as `at`. */
type Witness = { tag: string; at: number };

const INDEX_STUCK_AFTER = 15 * 60_000;
const SEARCH_BEHIND = {
  code: "cisco-search-behind",
  message: "CCP's search does not show a task created over 15 minutes ago, so tasks that may be at Cisco wait",
  remedy: "Check CCP's indexer. To submit them unchecked, remove router.username and router.password.",
};
/** A task that was told to come back, and has not within this time, waits no longer. */
const COMES_BACK_WITHIN = 60_000;

/** A ticket can end before its submit without the router being told. Forgetting a live one only costs a search. */
export const MOST_TICKETS_KEPT = 1000;

export class Finder {
  readonly #client: CcpClient;
  readonly #host: RouterHost;
  readonly #searchDelay: number;
  /** By ticket id: when a miss starts to count. */
  readonly #conclusiveAt = new LRUCache<string, number>({ max: MOST_TICKETS_KEPT });
  /** The index stands still while CCP is down, so the delay runs from here at the earliest. */
  #searchingSince: number | undefined;
  #latest: Witness | undefined;
  #witness: Witness | undefined;
  #indexedUpTo = -Infinity;
  #stuckAlerted = false;
  #nextAskedAt = 0;

  constructor(client: CcpClient, host: RouterHost, searchDelay: number) {
    this.#client = client;
    this.#host = host;
    this.#searchDelay = searchDelay;
    const isAwaited = () => host.clock.now() < this.#nextAskedAt + COMES_BACK_WITHIN;
    host.notices.addSource(() => [this.#stuckAlerted && isAwaited() && { level: "notice", ...SEARCH_BEHIND }]);
  }

  created(ticket: Ticket): void {
    this.#latest = { tag: ticketTag(ticket), at: this.#host.clock.now() };
  }

  forget(ticketId: string): void {
    this.#conclusiveAt.delete(ticketId);
  }

  ccpFailed(): void {
    this.#searchingSince = undefined;
  }

  async find(ticket: Ticket, signal: AbortSignal): Promise<string | undefined> {
    const { clock } = this.#host;
    const askedAt = clock.now();
    const knownDue = this.#conclusiveAt.get(ticket.id);
    this.#conclusiveAt.delete(ticket.id);
    const submittedBy = Math.max(ticket.maybeSubmittedAt ?? 0, ticket.recovered ? ticket.receivedAt : 0);
    try {
      const due = knownDue ?? Math.max(submittedBy, (this.#searchingSince ??= askedAt)) + this.#searchDelay;
      // The witness comes first: the index could move on between the two searches.
      const conclusive = askedAt >= due && (await this.#indexHasReached(submittedBy, signal));
      const id = await this.#search(ticket, conclusive, signal);
      if (id !== undefined || conclusive) return id;
      this.#conclusiveAt.set(ticket.id, due);
      this.#nextAskedAt = askedAt < due ? due : clock.now() + Math.max(1000, this.#searchDelay / 4);
      throw new TooEarly(this.#nextAskedAt);
    } catch (error) {
      if (!(error instanceof TooEarly)) this.ccpFailed();
      throw error;
    }
  }

  /** With no later task to look for, there is only the delay to go by. */
  async #indexHasReached(time: number, signal: AbortSignal): Promise<boolean> {
    while (this.#indexedUpTo < time && this.#latest && this.#latest.at >= time) {
      const witness = this.#witness && this.#witness.at >= time ? this.#witness : this.#latest;
      if ((await this.#client.search(witness.tag, signal)).length === 0) {
        const stuck = this.#host.clock.now() - witness.at > INDEX_STUCK_AFTER;
        if (stuck) this.#alertStuck();
        this.#witness = stuck ? undefined : witness;
        return false;
      }
      this.#indexedUpTo = Math.max(this.#indexedUpTo, witness.at);
      this.#stuckAlerted = false;
    }
    return true;
  }

  #alertStuck(): void {
    if (this.#stuckAlerted) return;
    this.#stuckAlerted = true;
    raise(this.#host, SEARCH_BEHIND);
  }

  async #search(ticket: Ticket, conclusive: boolean, signal: AbortSignal): Promise<string | undefined> {
    const [own] = await this.#client.search(ticketTag(ticket), signal);
    if (own !== undefined || !ticket.recovered) return own;
    let handled = false;
    for (const id of await this.#client.search(mediaTag(ticket), signal)) {
      // The status in the search results is as old as the index.
      const sighting = await this.#client.lookUp(id, { kind: "call", signal });
      if (sighting && isLive(sighting)) return id;
      handled ||= sighting?.status === "handled";
    }
    if (handled && conclusive) {
      // Nothing tells a task finished during the takeover from an earlier round of the same activity.
      raise(this.#host, {
        code: "cisco-maybe-doubled",
        task: ticket.task.MediaURL,
        until: "finished",
        message: `Siebel has the task ${ticket.task.MediaURL} at 01, but an agent at Cisco has finished it before; it is routed again`,
        remedy: "If the activity has been answered, remove the task in Siebel.",
      });
    }
    return undefined;
  }
}
