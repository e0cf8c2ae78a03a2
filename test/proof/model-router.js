import { Unavailable } from "../../src/base/errors.ts";

/** A router that outlives the daemon. It makes up for no loss: it forgets a ticket once its last outcome is acknowledged. */
export class ModelRouter {
  /** One for each submit: { id, task, reference, state: "queued" | "held" | "over", unreported: outcomes }. */
  contacts = [];
  /** The MediaURL of each task that an agent took and did not give back. */
  answered = [];
  violations = [];
  down = false;
  repliesToLose = 0;
  /** An agent takes each task before `submit` returns. */
  instant = false;
  canFind = true;
  limits;
  /** Hears of each submit and find that arrives: (name, MediaURL, connection). */
  onCall = () => {};
  #held = [];
  #link;
  #byTask = new Map();

  contactsOf(task) {
    return this.#byTask.get(task) ?? [];
  }

  live(task) {
    return this.contactsOf(task).find(({ state }) => state !== "over");
  }

  /** The next submit of this task takes effect only at `land()`. `arrived` is set once it waits for that. */
  holdSubmit(task) {
    const hold = { task };
    hold.landed = new Promise((resolve) => (hold.land = resolve));
    this.#held.push(hold);
    return hold;
  }

  forgetHolds() {
    this.#held = [];
  }

  /** Queues a ticket, as a submit does. */
  add(id, task) {
    const contact = { id, task, reference: String(this.contacts.length), state: "queued", unreported: [] };
    this.contacts.push(contact);
    this.#byTask.set(task, [...this.contactsOf(task), contact]);
    return contact;
  }

  /** What an agent does. It is reported, again after each restart, until the daemon acknowledges it. */
  act(contact, outcome) {
    if (outcome.type === "routed") this.answered.push(contact.task);
    if (outcome.type === "returned" && contact.state === "held")
      this.answered.splice(this.answered.indexOf(contact.task), 1);
    contact.state = outcome.open ? "held" : "over";
    contact.unreported.push(outcome);
    return this.#report(contact);
  }

  async #report(contact) {
    const link = this.#link;
    if (!link.knows.has(contact) || link.reporting.has(contact)) return;
    link.reporting.add(contact);
    while (contact.unreported.length > 0) {
      await link.report(contact.id, contact.unreported[0]);
      await link.reach();
      contact.unreported.shift();
    }
    link.reporting.delete(contact);
  }

  connect(reach, { report }) {
    const link = (this.#link = { reach, report, knows: new Set(), reporting: new Set() });
    const remembered = ({ state, unreported }) => state !== "over" || unreported.length > 0;
    const byReference = (reference) => [this.contacts[Number(reference)]].find(remembered);
    const call = async (action) => {
      await reach();
      if (this.down) throw new Unavailable("the router is down");
      const reply = await action();
      await reach();
      return reply;
    };
    const find = ({ id, task: { MediaURL: task } }) =>
      call(() => {
        this.onCall("find", task, link);
        return this.contactsOf(task).find((contact) => contact.id === id && remembered(contact))?.reference;
      });
    return {
      limits: this.limits,
      submit: ({ id, task: { MediaURL: task } }) =>
        call(async () => {
          this.onCall("submit", task, link);
          const hold = this.#held.find((each) => each.task === task && !each.arrived);
          // It ignores its deadline, but ends with its process.
          if (hold) await Object.assign(hold, { arrived: true }).landed.then(reach);
          if (this.live(task) && this.canFind) this.violations.push(`${task} is at the router twice`);
          const contact = this.add(id, task);
          contact.replyLost = this.repliesToLose > 0 && this.repliesToLose-- > 0;
          if (contact.replyLost) throw new Error("the router's reply was lost");
          link.knows.add(contact);
          if (this.instant) await this.act(contact, { type: "routed", agentId: "agent-1" });
          return contact.reference;
        }),
      cancel: (_, reference) =>
        call(() => {
          const contact = byReference(reference);
          if (contact && contact.state !== "queued") return "too-late";
          if (contact) Object.assign(contact, { state: "over", canceled: true });
          return "canceled";
        }),
      resume: async ({ id }, reference) => {
        await reach();
        const contact = this.contacts[Number(reference)];
        link.knows.add(contact);
        // Canceled for a hold, by a daemon that died before it wrote that down.
        if (contact.canceled) void report(id, { type: "returned", reason: "CANCELED" });
        void this.#report(contact);
      },
      ...(this.canFind && { find }),
    };
  }
}
