// Who has, or lately had, each customer's mail. It is in memory, and a start reads it from the history.
import { shorten } from "../../base/text.ts";
import { readable } from "../../task/mail-text.ts";
import type { Task } from "../../task/task.ts";
import type { HeldTicket } from "./held-ticket.ts";

const MOST_RECENT = 5;
const MOST_OPEN = 20;
const LONGEST_SUBJECT = 200;
const TIDY_EVERY = 600_000;

/** Its time is that of `Clock.elapsed`. */
export type Owner = { agentId: string; at: number };
export type RecentTask = Owner & { mediaUrl: string; subject: string };

export type Conversation = {
  open: Set<HeldTicket>;
  /** Those of them that are with an agent, the latest last, and since when. */
  taken: Map<HeldTicket, Owner>;
  /** Who last finished one, or was passed one. */
  last: Owner | undefined;
  /** Newest first. */
  recent: RecentTask[];
};

export const subjectOf = ({ Subject }: Task): string =>
  shorten(readable(shorten(Subject, 4 * LONGEST_SUBJECT)), LONGEST_SUBJECT);

/** Such a sender's tasks go to anyone, so that they neither pile up at one desk nor slow matching down. */
export const isFlood = ({ open }: Conversation): boolean => open.size > MOST_OPEN;

export const ownerOf = ({ taken, last }: Conversation): Owner | undefined =>
  taken.size === 0 ? last : [...taken.values()].at(-1);

export class Conversations {
  readonly #byCustomer = new Map<string, Conversation>();
  #tidiedAt = -Infinity;

  of(customer: string): Conversation {
    let found = this.#byCustomer.get(customer);
    if (!found)
      this.#byCustomer.set(customer, (found = { open: new Set(), taken: new Map(), last: undefined, recent: [] }));
    return found;
  }

  /** In any order. */
  addFinished(conversation: Conversation, task: Task, owner: Owner): void {
    const others = conversation.recent.filter(({ mediaUrl }) => mediaUrl !== task.MediaURL);
    // Through JSON, since a part of a string keeps all of it in memory.
    const finished = {
      ...owner,
      mediaUrl: task.MediaURL,
      subject: JSON.parse(JSON.stringify(subjectOf(task))) as string,
    };
    conversation.recent = [finished, ...others].sort((a, b) => b.at - a.at).slice(0, MOST_RECENT);
    if (owner.at >= (conversation.last?.at ?? -Infinity)) conversation.last = owner;
  }

  /** Now and then, forgets those that ended over `rememberMs` ago. */
  tidy(now: number, rememberMs: number): void {
    if (now - this.#tidiedAt < TIDY_EVERY) return;
    this.#tidiedAt = now;
    for (const [customer, { open, last, recent }] of this.#byCustomer) {
      const latest = Math.max(last?.at ?? -Infinity, recent[0]?.at ?? -Infinity);
      if (open.size === 0 && now - latest > rememberMs) this.#byCustomer.delete(customer);
    }
  }

  erase(mediaUrls: ReadonlySet<string>): void {
    for (const [customer, conversation] of this.#byCustomer) {
      if (!conversation.recent.some(({ mediaUrl }) => mediaUrls.has(mediaUrl))) continue;
      Object.assign(conversation, { last: undefined, recent: [] });
      if (conversation.open.size === 0) this.#byCustomer.delete(customer);
    }
  }
}
