import { createBuiltinRouter } from "../../src/routers/builtin/router.ts";
import { builtinSettings } from "../../src/routers/builtin/settings.ts";
import { Broken, ROUTED_TWICE } from "./invariants.js";

/** The real built-in router as a World's router, with agents who are always ready and use its own methods. */
export class BuiltinFloor {
  #world;
  #agents;
  #settings;
  #router;
  #process;
  /** What the daemon has acknowledged: who holds each accepted ticket, and the tickets that have ended. */
  #accepted = new Map();
  #ended = new Set();
  #finished = new Set();

  /** Call it before the first await. */
  constructor(world, agents, queues = {}) {
    this.#world = world;
    this.#agents = agents;
    this.#settings = builtinSettings.parse({ type: "builtin", agents: agents.map((id) => ({ id })), queues });
    world.router = this;
    void world.until(() => this.#check());
  }

  async connect(_, host) {
    const { process } = this.#world;
    const router = await createBuiltinRouter(this.#settings, host);
    [this.#router, this.#process] = [router, process];
    for (const agent of this.#agents) await router.setReady(agent, true);
    return router;
  }

  /** What is on the desks: { agent, task, ticketId, state }. */
  cards() {
    const onDesk = (agent) =>
      this.#router
        .desk(agent)
        .tasks.map(({ task, ticketId, state }) => ({ agent, task: task.MediaURL, ticketId, state }));
    return this.#process?.dead === false ? this.#agents.flatMap(onDesk) : [];
  }

  /** Whoever has the task calls `method`, and again after each crash, until it is acknowledged or has left its mark. */
  async act(task, method) {
    const world = this.#world;
    const needs = method === "accept" || method === "reject" ? "offered" : "accepted";
    const find = () => this.cards().find((card) => card.task === task);
    const isGone = () => !world.files().some((name) => name.includes(`_${task}.`));
    let card = await world.until(() => find()?.state === needs && find());
    const { ticketId } = card;
    while (card.ticketId === ticketId && card.state === needs && !(await this.#call(method, card))) {
      card = await world.until(() => find() ?? (isGone() && {}));
    }
    if (method === "accept") this.#accepted.set(ticketId, card.agent);
    else this.#ended.add(ticketId);
    if (method === "done") this.#finished.add(task);
  }

  /** False if the daemon died before it answered. */
  async #call(method, { agent, ticketId }) {
    const process = this.#process;
    let answer;
    const settle = (outcome) => process.dead || (answer = outcome);
    this.#router[method](agent, ticketId).then(
      () => settle({}),
      (error) => settle({ error }),
    );
    await this.#world.until(() => answer || process.dead);
    if (answer?.error) throw answer.error;
    return answer !== undefined;
  }

  /** Runs at every turn, and never gives a result. */
  #check() {
    const cards = this.cards();
    for (const card of cards) {
      const { agent, task, ticketId, state } = card;
      const broken = (invariant, detail) => new Broken(invariant, `${task} is ${state} at ${agent}'s desk, ${detail}`);
      if (cards.some((other) => other !== card && other.task === task)) throw broken(ROUTED_TWICE, "and at another");
      if (this.#finished.has(task)) throw broken(ROUTED_TWICE, "though it is done");
      if (this.#ended.has(ticketId)) throw broken(ROUTED_TWICE, "on a ticket that was given back");
      const holder = this.#accepted.get(ticketId);
      if (holder && (holder !== agent || state !== "accepted")) throw broken(ROUTED_TWICE, `though ${holder} has it`);
    }
  }
}
