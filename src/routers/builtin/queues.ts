import { foldName } from "../../task/mail-text.ts";
import type { Task } from "../../task/task.ts";
import { DEFAULT_QUEUE, queue as queueSettings, type BuiltinSettings, type QueueSettings } from "./settings.ts";
import { OTHER_CHANNELS } from "./words.ts";

/** A queue from `after` ms of waiting on. An agent needs all the skills of any one of `skillSets`. */
export type Stage = { queue: string; after: number; priority: number; skillSets: string[][] };
export type SkillQueue = QueueSettings & { name: string; first: Stage; stages: Stage[] };

function buildQueue(name: string, settings: QueueSettings): SkillQueue {
  const first: Stage = { queue: name, after: 0, priority: settings.priority, skillSets: [settings.skills] };
  const stages = [first];
  for (const { after, skills, priority } of settings.escalate) {
    const before = stages.at(-1) ?? first;
    const skillSets = skills ? [...before.skillSets, skills] : before.skillSets;
    stages.push({ queue: name, after, priority: priority ?? before.priority, skillSets });
  }
  return { ...settings, name, first, stages };
}

/** Sorts tickets into the config's queues and channels, of which there are few, whatever Siebel sends. */
export class Queues {
  readonly #byName: Map<string, SkillQueue>;
  readonly #default: SkillQueue;
  readonly #channels: Set<string>;

  constructor({ queues, agents }: BuiltinSettings) {
    this.#byName = new Map(Object.entries(queues).map(([name, queue]) => [foldName(name), buildQueue(name, queue)]));
    this.#default = this.named(DEFAULT_QUEUE) ?? buildQueue(DEFAULT_QUEUE, queueSettings.parse({}));
    this.#byName.set(DEFAULT_QUEUE, this.#default);
    this.#channels = new Set(agents.flatMap(({ capacity }) => Object.keys(capacity).map(foldName)));
  }

  /** The longest that any queue remembers a conversation; 0 if none keeps them. */
  get rememberMs(): number {
    return Math.max(0, ...this.all().map(({ conversations }) => conversations?.remember ?? 0));
  }

  all(): SkillQueue[] {
    return [...this.#byName.values()];
  }

  named(name: string): SkillQueue | undefined {
    return this.#byName.get(foldName(name));
  }

  /** A selector that names no queue yields to the group's, so that a slip in Siebel does not give the task to anyone. */
  chosenBy(scriptSelector: string, groupSelector = DEFAULT_QUEUE): SkillQueue {
    return this.named(scriptSelector) ?? this.named(groupSelector) ?? this.#default;
  }

  classify(
    { scriptSelector, task }: { scriptSelector: string; task: Pick<Task, "ChannelType"> },
    groupSelector?: string,
  ): {
    queue: SkillQueue;
    channel: string;
  } {
    const channel = foldName(task.ChannelType);
    return {
      queue: this.chosenBy(scriptSelector, groupSelector),
      channel: this.#channels.has(channel) ? channel : OTHER_CHANNELS,
    };
  }
}
