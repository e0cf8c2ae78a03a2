import type { Call } from "../base/context.ts";
import type { SiteModule } from "../scheduler/thread/messages.ts";
import { DEFAULT_GROUP } from "../spool/layout.ts";
import { mailboxesIn } from "../task/addresses.ts";
import { ALWAYS_OPEN, createCalendar, type Calendar, type CalendarSettings } from "../task/calendar.ts";
import { groupSettings, type GroupSettings } from "../task/group-settings.ts";
import { ruleMatcher } from "../task/matching.ts";
import type { StepVerdict } from "../task/step-fields.ts";
import type { Task } from "../task/task.ts";

/** The default export of a step module. Returned fields are merged into the task. */
export type Step = (task: Task, call: Call) => Promise<(Partial<Omit<Task, "MediaURL">> & StepVerdict) | void>;

export type Group = Pick<GroupSettings, "name" | "action" | "perSenderHour" | "answerWithin" | "warnBefore"> & {
  scriptSelector: string;
  steps: Map<string, SiteModule & { optionalAfter?: number | undefined }>;
  stepNames: string[];
  calendar: Calendar;
  /** For a task whose clock starts then. Undefined if the group has no time to answer. */
  dueAt(start: number): number | undefined;
};

export type Groups = {
  /** Those in the config, and "default". */
  names: string[];
  modules: SiteModule[];
  /** The first group whose rules match. */
  choose(this: void, task: Task): string;
  /** A folder that is not in the config is treated like "default". */
  get(name: string): Group;
  /** The mailbox that wrote it. Undefined if it has none, or one that many share. */
  customerOf(this: void, task: Task): string | undefined;
  /** So many tasks in an hour from one customer are a flood. */
  floodPerHour: number;
};

export type GroupsConfig = {
  groups: GroupSettings[];
  calendars?: Record<string, CalendarSettings>;
  sharedSenders?: string[];
  alerts?: { floodPerHour: number };
};

export function createGroups({ groups: given, calendars = {}, sharedSenders = [], alerts }: GroupsConfig): Groups {
  const byName = new Map(Object.entries(calendars).map(([name, settings]) => [name, createCalendar(settings)]));
  function groupOf({ name, scriptSelector = name, steps: modules, calendar: named, ...rest }: GroupSettings): Group {
    const steps = new Map(modules.map(({ name: key, ...step }) => [key, { ...step, role: `step of group ${name}` }]));
    const calendar = (named !== undefined && byName.get(named)) || ALWAYS_OPEN;
    const dueAt = (start: number) => rest.answerWithin && calendar.add(start, rest.answerWithin);
    return { ...rest, name, scriptSelector, steps, stepNames: [...steps.keys()], calendar, dueAt };
  }
  const plain = groupOf(groupSettings.parse({ name: DEFAULT_GROUP }));
  const groups = new Map([plain, ...given.map(groupOf)].map((group) => [group.name, group]));
  const firstMatch = ruleMatcher(given);
  const isShared = ruleMatcher([{ match: { Sender: sharedSenders } }]);
  return {
    names: [...groups.keys()],
    modules: [...groups.values()].flatMap(({ steps }) => [...steps.values()]),
    choose: (task) => firstMatch(task)?.name ?? DEFAULT_GROUP,
    get: (name) => groups.get(name) ?? groups.get(DEFAULT_GROUP) ?? plain,
    customerOf: (task) => (isShared(task) ? undefined : mailboxesIn(task.Sender)[0]?.address),
    floodPerHour: alerts?.floodPerHour ?? Infinity,
  };
}
