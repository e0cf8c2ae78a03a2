import type { Hono } from "hono";
import { messageOf } from "../../base/errors.ts";
import type { Problem } from "../../base/notices.ts";
import { printable, shorten } from "../../base/text.ts";
import type { AdminEnv } from "../../http/visitor.ts";
import type { AgentTime, ExplainTicket, FloorFigures, ManagedRouter } from "../managed.ts";
import type { Remover, RouterHost, Ticket } from "../router.ts";
import type { RouterSettings } from "../settings.ts";
import { addAges, addHeldUp, describeOnFloor, describeQueues } from "./describe.ts";
import type { HeldTicket } from "./held-ticket.ts";
import { explainWaits, unservedQueues } from "./explain.ts";
import { Roster } from "./roster.ts";
import { agentRoutes } from "./routes.ts";
import type { AgentSettings, BuiltinSettings } from "./settings.ts";
import { Supervision } from "./supervision.ts";
import { teamRoutes } from "./team-routes.ts";
import { Team, type TeamEdit } from "./team.ts";
import type { AgentOnFloor, Colleague, Departure, QueueView, TeamChange } from "./views.ts";
import { strandedNow, watchForStranded } from "./warnings.ts";

/** How long a start keeps offers back while it reads recent conversations. It then reads on beside them. */
const RECALL_FOR = 1000;

/** The desks, as the workflow and the administrator see them. */
export class BuiltinRouter extends Supervision implements ManagedRouter {
  readonly keepsNothing = true;
  /** As the config has them. */
  #settings: BuiltinSettings;
  #warnIfStranded: (held: HeldTicket) => void;
  /** How far back it has read the history. */
  #recalledMs = 0;
  readonly #stopListening: () => void;

  constructor(settings: BuiltinSettings, team: Team, roster: Roster, host: RouterHost) {
    super(settings, team, roster, host);
    this.#settings = settings;
    this.#warnIfStranded = watchForStranded(this.floor, host);
    // Each desk says whether routing waits for Siebel.
    this.#stopListening = host.notices.listen((notice) => {
      const { type } = notice;
      if (type === "erased") this.floor.conversations.erase(notice.tasks);
      if (type === "outage" || type === "recovered" || type === "pauses")
        for (const agent of roster.all()) roster.changed(agent);
    });
  }

  async submit(ticket: Ticket): Promise<string> {
    if (this.floor.tickets.has(ticket.id)) return ticket.id;
    const held = this.floor.add(ticket);
    this.#warnIfStranded(held);
    await this.#noteUnknownSelector(held);
    return ticket.id;
  }

  async resume(ticket: Ticket): Promise<void> {
    await this.submit(ticket);
  }

  async cancel({ id, removedBy }: Ticket): Promise<"canceled" | "too-late"> {
    const held = this.floor.tickets.get(id);
    if (held && held.state !== "queued" && held.state !== "offered") {
      if (removedBy) this.removalAsked(id, removedBy);
      return "too-late";
    }
    this.#takeAway(id, removedBy === "siebel" ? "withdrawn" : "taken-away");
    return "canceled";
  }

  removalAsked(ticketId: string, by: Remover): void {
    const held = this.floor.tickets.get(ticketId);
    if (held) held.ticket.removedBy ??= by;
    const agent = this.floor.roster.find(held?.agentId);
    if (agent) this.floor.roster.changed(agent);
  }

  release(ticketId: string): void {
    this.#takeAway(ticketId, "taken-away");
  }

  ready(): void {
    this.watchHeldTasks();
    if (this.floor.queues.rememberMs === 0) this.floor.open();
    else {
      const cancel = this.host.clock.after(RECALL_FOR, () => this.floor.open());
      void this.#recall().then(() => (cancel(), this.floor.open()));
    }
    for (const agent of this.floor.roster.all()) if (agent.onPage) this.presence.touch(agent);
  }

  async close(): Promise<void> {
    this.#stopListening();
    this.#recalledMs = Infinity;
    this.stopWatchingHeldTasks();
    this.presence.close();
    this.floor.close();
    const markedDone = [...this.floor.tickets.values()].filter(({ closesAt }) => closesAt !== undefined);
    await Promise.all(markedDone.map((held) => this.closeNow(held)));
  }

  /** Waiting tasks follow the new rules. Agents keep their ready state and what they have accepted. */
  reconfigure(settings: RouterSettings): void {
    if (settings.type !== "builtin") return;
    this.#settings = settings;
    this.floor.reconfigure({ ...settings, agents: this.team.with(settings.agents) });
    this.#warnIfStranded = watchForStranded(this.floor, this.host);
    for (const held of this.floor.tickets.values()) this.#warnIfStranded(held);
    this.watchHeldTasks();
    void this.#recall();
    void this.floor.roster.save();
  }

  /** Throws UserError. One who is removed keeps what they have accepted. */
  async changeTeam(edit: TeamEdit): Promise<TeamChange[]> {
    const changes = await this.team.change(edit, this.#settings.agents);
    if (!edit.dryRun) this.reconfigure(this.#settings);
    return changes;
  }

  problems(): Problem[] {
    return [...strandedNow(this.floor), ...unservedQueues(describeQueues(this.floor)), ...this.keptTooLong()];
  }

  explain(): ExplainTicket {
    return explainWaits(describeQueues(this.floor), this.floor);
  }

  queueFor(scriptSelector: string, groupSelector: string): string {
    return this.floor.queues.chosenBy(scriptSelector, groupSelector).name;
  }

  figures(): FloorFigures {
    return { queues: this.queues(), agents: this.agents() };
  }

  takeAgentTimes(): Map<string, AgentTime> {
    const now = this.host.clock.elapsed();
    return new Map(this.floor.roster.all().map((agent) => [agent.id, agent.takeTime(now)]));
  }

  colleaguesOf(agentId: string): Colleague[] {
    const others = this.floor.roster.all().filter((each) => each.settings && each !== this.agent(agentId));
    return others.map(({ id, settings, ready }) => ({ id, name: settings?.name ?? id, ready }));
  }

  routes(): Hono<AdminEnv> {
    return agentRoutes(this, this.host.clock).route("/", teamRoutes(this));
  }

  agents(): AgentOnFloor[] {
    return this.floor.roster.all().map((agent) => describeOnFloor(agent, this.team));
  }

  queues(): QueueView[] {
    const { heldUp, clock } = this.host;
    const views = describeQueues(this.floor);
    addAges(views, this.floor, clock);
    if (heldUp) addHeldUp(views, this.floor, heldUp, clock.now());
    return views;
  }

  /** With the password: for authentication, never to be shown. */
  account(agentId: string): AgentSettings | undefined {
    return this.floor.roster.find(agentId)?.settings;
  }

  hasPasswords(): boolean {
    return this.#settings.agents.some(({ password }) => password !== undefined);
  }

  signedOut(agentId: string): Promise<void> {
    return this.setReady(agentId, false);
  }

  /** Reads from the history who lately had each customer's mail. */
  async #recall(): Promise<void> {
    const { clock, log, tasks } = this.host;
    const { rememberMs } = this.floor.queues;
    if (rememberMs <= this.#recalledMs || !tasks) return;
    this.#recalledMs = rememberMs;
    try {
      for await (const past of tasks.finishedSince(clock.now() - rememberMs)) {
        if (this.#recalledMs === Infinity) return;
        this.floor.remember(past);
      }
    } catch (error) {
      log.warn(`Cannot read who lately had each customer's mail: ${messageOf(error)}`);
    }
  }

  #takeAway(ticketId: string, reason: Departure["reason"]): void {
    const held = this.floor.tickets.get(ticketId);
    if (!held) return;
    this.floor.roster.find(held.agentId)?.noteDeparture({ ticketId, reason });
    this.floor.remove(held);
  }

  /** A group that has no queue of its own name is meant for the default one, which is worth no note. */
  async #noteUnknownSelector({ ticket: { id, scriptSelector }, queue }: HeldTicket): Promise<void> {
    if (this.floor.queues.named(scriptSelector) || scriptSelector === this.host.groupSelectorOf(id)) return;
    const unknown = printable(shorten(scriptSelector, 100));
    await this.host.note(id, `No queue is named "${unknown}", so the task goes to its group's queue, ${queue.name}.`);
  }
}

export async function createBuiltinRouter(settings: BuiltinSettings, host: RouterHost): Promise<BuiltinRouter> {
  const roster = new Roster(host);
  const router = new BuiltinRouter(settings, await Team.load(host.store), roster, host);
  if (roster.all().length === 0)
    host.log.warn("Tasks will wait, since there is no agent: set router.agents, or add some in the console.");
  await roster.load();
  return router;
}
