import { z } from "zod";
import type { Clock } from "../../base/clock.ts";
import type { Store } from "../../base/context.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import type { Log } from "../../base/log.ts";
import { foldName } from "../../task/mail-text.ts";
import { Agent } from "./agent.ts";
import type { AgentSettings } from "./settings.ts";

export class UnknownAgent extends UserError {}

type RosterHost = { store: Store; log: Log; clock: Clock };

const STORE_NAME = "agents";
const ids = z.array(z.string()).catch([]);
const states = z
  .array(z.object({ id: z.string(), since: z.number().optional(), note: z.string().optional() }))
  .catch([]);
const stored = z.object({ ready: ids, onPage: ids, noAnswer: ids, pageClosed: ids, heldTooLong: ids, states });

/** The agents, which of them could take a task, and who wants to hear of changes. */
export class Roster {
  readonly free = new Set<Agent>();
  readonly #agents = new Map<string, Agent>();
  /** The same by their own ids, which spares matching the folding. */
  readonly #asSpelt = new Map<string, Agent>();
  readonly #watchers = new Map<string | undefined, Set<(agentId: string) => void>>();
  readonly #host: RosterHost;
  #rank = 0;

  constructor(host: RosterHost) {
    this.#host = host;
  }

  all(): Agent[] {
    return [...this.#agents.values()];
  }

  /** Whatever the case, since Siebel writes logins in capitals. */
  find(id: string | undefined): Agent | undefined {
    return id === undefined ? undefined : (this.#asSpelt.get(id) ?? this.#agents.get(foldName(id)));
  }

  findOrAdd(id: string): Agent {
    const agent = this.find(id) ?? new Agent(id);
    this.#agents.set(agent.key, agent);
    this.#asSpelt.set(agent.id, agent);
    return agent;
  }

  configure(list: AgentSettings[]): void {
    const configured = new Map(list.map((settings) => [this.findOrAdd(settings.id), settings]));
    for (const agent of this.all()) agent.configure(configured.get(agent));
  }

  restartIdleTime(agent: Agent): void {
    agent.idleRank = ++this.#rank;
    this.changed(agent);
  }

  changed(agent: Agent): void {
    agent.countTime(this.#host.clock.elapsed());
    if (agent.isFree()) this.free.add(agent);
    else this.free.delete(agent);
    if (!agent.settings && agent.work.size === 0) {
      this.#agents.delete(agent.key);
      this.#asSpelt.delete(agent.id);
    }
    for (const key of [undefined, agent.key]) {
      for (const listener of this.#watchers.get(key) ?? []) queueMicrotask(() => listener(agent.id));
    }
  }

  watch(listener: (agentId: string) => void, agentId?: string): () => void {
    const key = agentId === undefined ? undefined : foldName(agentId);
    const listeners = this.#watchers.get(key) ?? new Set();
    this.#watchers.set(key, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  async load(): Promise<void> {
    const saved = stored.safeParse(await this.#host.store.read(STORE_NAME)).data;
    if (!saved) return;
    const among = (list: string[]) => list.flatMap((id) => this.find(id) ?? []);
    for (const agent of among(saved.onPage)) agent.onPage = true;
    for (const agent of among(saved.noAnswer)) agent.reason = "no-answer";
    for (const agent of among(saved.pageClosed)) agent.reason = "page-closed";
    for (const agent of among(saved.heldTooLong)) agent.reason = "held-too-long";
    for (const { id, ...state } of saved.states) Object.assign(this.find(id) ?? {}, state);
    for (const agent of among(saved.ready)) {
      agent.ready = true;
      this.restartIdleTime(agent);
    }
  }

  /** A full disk must not stop agents from draining it, so a failure is only logged. */
  async save(): Promise<void> {
    const agents = this.all().toSorted((a, b) => a.idleRank - b.idleRank);
    const those = (test: (agent: Agent) => boolean) => agents.filter(test).map(({ id }) => id);
    try {
      await this.#host.store.write(STORE_NAME, {
        ready: those(({ ready }) => ready),
        onPage: those(({ onPage }) => onPage),
        noAnswer: those(({ reason }) => reason === "no-answer"),
        pageClosed: those(({ reason }) => reason === "page-closed"),
        heldTooLong: those(({ reason }) => reason === "held-too-long"),
        states: agents.map(({ id, since, note }) => ({ id, since, note })),
      } satisfies z.infer<typeof stored>);
    } catch (error) {
      this.#host.log.warn(`Cannot save which agents are ready, so a restart may forget it: ${messageOf(error)}`);
    }
  }
}
