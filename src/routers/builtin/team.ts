// The agents whom a supervisor keeps, beside those of the config.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Store } from "../../base/context.ts";
import { UserError } from "../../base/errors.ts";
import { KeyedLock } from "../../base/keyed-lock.ts";
import { foldName } from "../../task/mail-text.ts";
import { agent, type AgentSettings } from "./settings.ts";
import type { TeamChange } from "./views.ts";

const STORE_NAME = "team";
export const LARGEST_TEAM = 5000;

const stored = z.array(agent.omit({ password: true })).default([]);

/** What is left out stays as it is, and an empty name is none. `line` is its row's in a file. */
export type AgentEdit = Pick<AgentSettings, "id"> &
  Partial<Pick<AgentSettings, "name" | "skills" | "capacity">> & { line?: number };
export type TeamEdit = { put?: AgentEdit[]; remove?: string[] | "others"; dryRun?: boolean | undefined };

const byId = (agents: AgentSettings[]) => new Map(agents.map((each) => [foldName(each.id), each]));
const configs = (id: string) => `"${id}" is in the config's router.agents, and can be changed only there`;

function edited(
  before: AgentSettings | undefined,
  { id, name = before?.name, skills, capacity }: AgentEdit,
): AgentSettings {
  const base = before ?? agent.parse({ id });
  return {
    ...base,
    name: name || undefined,
    skills: [...new Set(skills ?? base.skills)],
    capacity: capacity ?? base.capacity,
  };
}

const comparable = ({ id, name = id, skills, capacity }: AgentSettings) => [name, new Set(skills), capacity];

export class Team {
  readonly #store: Store;
  readonly #lock = new KeyedLock();
  #agents: Map<string, AgentSettings>;

  /** Throws UserError. */
  static async load(store: Store): Promise<Team> {
    const { data } = stored.safeParse(await store.read(STORE_NAME));
    if (!data) throw new UserError("The spool's .evtspool/team.json is damaged: restore it, or delete it.");
    return new Team(store, data);
  }

  private constructor(store: Store, agents: AgentSettings[]) {
    this.#store = store;
    this.#agents = byId(agents);
  }

  /** The config's agents, and those of the team whose ids it does not have. */
  with(inConfig: AgentSettings[]): AgentSettings[] {
    const taken = byId(inConfig);
    return [...inConfig, ...[...this.#agents].flatMap(([key, each]) => (taken.has(key) ? [] : each))];
  }

  keeps(settings: AgentSettings | undefined): boolean {
    return settings !== undefined && this.#agents.get(foldName(settings.id)) === settings;
  }

  /** All of it or none, and on disk when it resolves. Throws UserError. */
  change({ put = [], remove = [], dryRun }: TeamEdit, inConfig: AgentSettings[]): Promise<TeamChange[]> {
    return this.#lock.run("", async () => {
      const [next, fixed] = [new Map(this.#agents), byId(inConfig)];
      const changes: TeamChange[] = [];
      const problems: string[] = [];
      for (const edit of put) {
        const key = foldName(edit.id);
        const before = fixed.get(key) ?? next.get(key);
        const after = edited(before, edit);
        const isSame = before !== undefined && isDeepStrictEqual(comparable(before), comparable(after));
        if (!isSame && fixed.has(key)) problems.push(`${edit.line ? `Line ${edit.line}: ` : ""}${configs(edit.id)}.`);
        else if (!isSame) next.set(key, after);
        const { id, name, skills, capacity } = after;
        changes.push({ id, name, skills, capacity, effect: isSame ? "unchanged" : before ? "changed" : "added" });
      }
      const named = new Set(put.map(({ id }) => foldName(id)));
      const others = () => [...next.keys()].filter((key) => !named.has(key) && !fixed.has(key));
      for (const id of remove === "others" ? others() : remove) {
        const gone = next.get(foldName(id));
        if (fixed.has(foldName(id))) problems.push(`${configs(id)}.`);
        else if (gone) changes.push({ ...gone, effect: "removed" });
        next.delete(foldName(id));
      }
      if (next.size > LARGEST_TEAM) problems.push(`The team may have ${LARGEST_TEAM} agents at most.`);
      if (problems.length > 0) throw new UserError(problems.slice(0, 10).join("\n"));
      if (dryRun || changes.every(({ effect }) => effect === "unchanged")) return changes;
      await this.#store.write(STORE_NAME, [...next.values()]);
      this.#agents = next;
      return changes;
    });
  }
}
