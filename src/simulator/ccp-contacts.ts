// The simulated CCP's tasks ("contacts"), and what CCE and its agents do with them.
import { randomBytes } from "node:crypto";
import type { Clock } from "../base/clock.ts";

export type NewContact = {
  name: string;
  title: string;
  scriptSelector: string;
  requeueOnRecovery: boolean;
  tags: string[];
  variables: Record<string, string>;
};

export type Contact = NewContact & {
  id: string;
  status: "unread" | "queued" | "reserved" | "handled" | "discarded";
  reason: string;
  agentId?: string;
  taskId?: string;
  createdAt: number;
  changedAt: number;
  /** -Infinity once its URL is gone. */
  polledAt: number;
};

export type ContactRules = {
  /** The script selectors that CCE knows; any, if left out. */
  selectors?: string[];
  /** The ECC variables that CCE knows; any, if left out. */
  eccVariables?: string[];
  /** Further tasks within one second are discarded. Default 5. */
  perSecond?: number;
  /** After this many milliseconds an offer goes back to the queue. Default 30,000. */
  noAnswerTime?: number;
  /** The milliseconds that CCE takes over a cancel, in which an agent can still get the task. Default 300. */
  cancelTime?: number;
};

const BACKLOG = 10_000;

function fitsCce(variables: Record<string, string>): boolean {
  const all = Object.entries(variables);
  const eccBytes = all.reduce((sum, [name, value]) => sum + (name.startsWith("user_") ? value.length : 0), 0);
  const fits = ([name, value]: [string, string]) =>
    value.length <= (name.startsWith("cv_") ? 40 : 210) && !/[\u0100-\uffff]/.test(value);
  return eccBytes <= 2000 && all.every(fits);
}

export class Contacts {
  readonly all = new Map<string, Contact>();
  /** Unread or queued, oldest first. */
  readonly waiting = new Set<Contact>();
  readonly #clock: Clock;
  readonly #rules: ContactRules;
  readonly #offers = new Map<Contact, () => void>();
  readonly #cancels = new Map<Contact, () => void>();
  #lastSecond: number[] = [];
  #offersMade = 0;

  constructor(rules: ContactRules, clock: Clock) {
    this.#rules = rules;
    this.#clock = clock;
  }

  /** CCP stores whatever is well formed. What CCE makes of it shows only in a later poll. */
  create(request: NewContact): Contact {
    const now = this.#clock.now();
    const { selectors, eccVariables, perSecond = 5 } = this.#rules;
    const isKnown = ([name]: [string, string]) =>
      /^cv_(10|[1-9])$/.test(name) ||
      (/^user_user\.[^[\]]{1,27}$/.test(name) && (eccVariables?.includes(name.slice(5)) ?? true));
    const variables = Object.fromEntries(Object.entries(request.variables).filter(isKnown));
    const id = randomBytes(16).toString("hex").toUpperCase();
    const times = { createdAt: now, changedAt: now, polledAt: now };
    const contact: Contact = { ...request, variables, id, status: "unread", reason: "UNKNOWN", ...times };
    this.all.set(id, contact);
    this.waiting.add(contact);
    this.#lastSecond = [...this.#lastSecond.filter((time) => time > now - 1000), now];
    if (this.#lastSecond.length > perSecond || this.waiting.size > BACKLOG) {
      this.discard(contact, "NOTIFICATION_RATE_LIMITED");
    } else if (!fitsCce(variables)) {
      this.discard(contact, "NOTIFICATION_INVALID_NEW_TASK_MESSAGE");
    } else if (!request.scriptSelector || selectors?.includes(request.scriptSelector) === false) {
      this.discard(contact, "NOTIFICATION_INVALID_SCRIPT_SELECTOR");
    }
    return contact;
  }

  /** Unless it is accepted within the no-answer time, it goes back to the queue. */
  offer(contact: Contact, agentId: string): void {
    this.#move(contact, "reserved");
    Object.assign(contact, { agentId, taskId: `150000_${++this.#offersMade}_1` });
    const cancel = this.#clock.after(this.#rules.noAnswerTime ?? 30_000, () => this.requeue(contact));
    this.#offers.set(contact, cancel);
  }

  /** Nothing that CCP shows changes. */
  accept(contact: Contact): void {
    this.#offers.get(contact)?.();
    this.#offers.delete(contact);
  }

  /** What Finesse does on no answer and on a transfer. */
  requeue(contact: Contact): void {
    this.#move(contact, "queued");
    Object.assign(contact, { agentId: undefined, taskId: undefined });
    this.waiting.add(contact);
  }

  finish(contact: Contact): void {
    this.#move(contact, "handled");
  }

  /** It comes to nothing if the task moves meanwhile. A canceled task's URL is gone. */
  requestCancel(contact: Contact): void {
    if (this.#cancels.has(contact)) return;
    Object.assign(contact, { status: "unread", reason: "NOTIFICATION_CCE_TASK_CANCEL_REQUESTED" });
    const timer = this.#clock.after(this.#rules.cancelTime ?? 300, () => {
      this.discard(contact, "EXTERNALLY_CANCELLED");
      contact.polledAt = -Infinity;
    });
    this.#cancels.set(contact, timer);
  }

  discard(contact: Contact, reason: string): void {
    this.#move(contact, "discarded");
    contact.reason = reason;
  }

  close(): void {
    for (const cancel of [...this.#offers.values(), ...this.#cancels.values()]) cancel();
  }

  #move(contact: Contact, status: Contact["status"]): void {
    this.accept(contact);
    this.#cancels.get(contact)?.();
    this.#cancels.delete(contact);
    this.waiting.delete(contact);
    contact.status = status;
    contact.changedAt = this.#clock.now();
  }
}
