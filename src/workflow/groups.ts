import type { Call } from "../base/context.ts";
import type { SiteModule } from "../scheduler/thread/messages.ts";
import { DEFAULT_GROUP } from "../spool/layout.ts";
import type { GroupSettings } from "../task/group-settings.ts";
import { ruleMatcher } from "../task/matching.ts";
import type { Task } from "../task/task.ts";

/** The default export of a step module. Returned fields are merged into the task. */
export type Step = (task: Task, call: Call) => Promise<Partial<Omit<Task, "MediaURL">> | void>;

export type Group = { name: string; scriptSelector: string; steps: Map<string, SiteModule>; stepNames: string[] };

export type Groups = {
  /** Those in the config, and "default". */
  names: string[];
  modules: SiteModule[];
  /** The first group whose rules match. */
  choose(task: Task): string;
  /** A folder that is not in the config is treated like "default". */
  get(name: string): Group;
};

export function groupChooser(settings: Pick<GroupSettings, "name" | "match">[]): (task: Task) => string {
  const firstMatch = ruleMatcher(settings);
  return (task) => firstMatch(task)?.name ?? DEFAULT_GROUP;
}

export function createGroups(settings: GroupSettings[]): Groups {
  const fallback: Group = { name: DEFAULT_GROUP, scriptSelector: DEFAULT_GROUP, steps: new Map(), stepNames: [] };
  const groups = new Map([[DEFAULT_GROUP, fallback]]);
  for (const { name, scriptSelector = name, steps: modules } of settings) {
    const steps = new Map(modules.map((step) => [step.name, { path: step.path, role: `step of group ${name}` }]));
    groups.set(name, { name, scriptSelector, steps, stepNames: [...steps.keys()] });
  }
  return {
    names: [...groups.keys()],
    modules: [...groups.values()].flatMap(({ steps }) => [...steps.values()]),
    choose: groupChooser(settings),
    get: (name) => groups.get(name) ?? groups.get(DEFAULT_GROUP) ?? fallback,
  };
}
