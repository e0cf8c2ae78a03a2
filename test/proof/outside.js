// Siebel and a router as models that outlive the daemon. Neither makes up for a loss: Siebel's snapshot is empty, and
// the router forgets a ticket once its last outcome is acknowledged.
import { Unavailable } from "../../src/base/errors.ts";

export class ModelSiebel {
  status = new Map();
  /** MediaURL to the updates written to it, each with the status that it replaced. */
  written = new Map();
  down = false;
  readOnly = false;
  /** This many of the next updates take effect, and then time out. */
  repliesToLose = 0;

  /** `reach()` never resolves once the calling process is dead. */
  connect(reach) {
    const call = async (action) => {
      await reach();
      if (this.down) throw new Unavailable("Siebel is down");
      const reply = action();
      await reach();
      return reply;
    };
    return {
      update: ({ MediaURL: id, MCA_RoutingStatus: to, MCA_RerouteReason: reason }) =>
        call(() => {
          if (this.readOnly) throw new Unavailable("Siebel takes no updates");
          this.written.set(id, [...(this.written.get(id) ?? []), { from: this.status.get(id), to, reason }]);
          this.status.set(id, to);
          if (this.repliesToLose > 0 && this.repliesToLose--) throw new Unavailable("Siebel's reply was lost");
        }),
      queryById: (MediaURL) => call(() => ({ MediaURL, MCA_RouteStatus: this.status.get(MediaURL) })),
      queryByStatus: () => call(() => []),
      probe: () => call(() => {}),
    };
  }
}

export class ModelRouter {
  /** One for each submit: { id, task, state: "queued" | "held" | "over", unreported: outcomes }. */
  contacts = [];
  /** The MediaURL of each task that an agent took and did not give back. */
  answered = [];
  violations = [];
  down = false;
  repliesToLose = 0;
  /** An agent takes each task before `submit` returns. */
  instant = false;
  canFind = true;
  #link;

  live(task) {
    return this.contacts.find((contact) => contact.task === task && contact.state !== "over");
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
    const find = ({ id }) =>
      call(() => {
        const index = this.contacts.findIndex((contact) => contact.id === id && remembered(contact));
        return index < 0 ? undefined : String(index);
      });
    return {
      submit: ({ id, task: { MediaURL: task } }) =>
        call(async () => {
          if (this.live(task) && this.canFind) this.violations.push(`${task} is at the router twice`);
          const contact = { id, task, state: "queued", unreported: [] };
          const reference = String(this.contacts.push(contact) - 1);
          if (this.repliesToLose > 0 && this.repliesToLose--) throw new Error("the router's reply was lost");
          link.knows.add(contact);
          if (this.instant) await this.act(contact, { type: "routed", agentId: "agent-1" });
          return reference;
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
