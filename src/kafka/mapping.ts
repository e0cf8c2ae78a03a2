// From an event to NewTask or RemoveTask, by a topic's settings.
import { BadInput } from "../base/errors.ts";
import { foldName } from "../task/mail-text.ts";
import { readMediaUrl, TASK_FIELDS, type TaskField } from "../task/task.ts";
import { idOf, lookUp, type SiebelEvent } from "./event.ts";
import type { Action } from "./message.ts";
import type { TopicSettings } from "./settings.ts";

const NAME = /\{([^{}]+)\}/g;

const namesIn = (template: string) => Array.from(template.matchAll(NAME), ([, name = ""]) => name);
const fill = (template: string, event: SiebelEvent) => template.replace(NAME, (_, name) => lookUp(event, name) ?? "");

/** Throws BadInput. */
export function mediaUrlOf(event: SiebelEvent, { fields, idField }: TopicSettings): string {
  const template = fields?.MediaURL;
  if (template === undefined) {
    const MediaURL = (!idField && lookUp(event, "MediaURL")) || idOf(event, idField);
    if (MediaURL) return readMediaUrl({ MediaURL });
    throw new BadInput(
      `it has no ${idField ?? "MediaURL or Id"}: name the field with the task's id in fields.MediaURL`,
    );
  }
  const names = namesIn(template);
  // An id-only message calls the id by another name than the whole record does.
  const valueOf = (name: string) =>
    lookUp(event, name)?.trim() || (event.idOnly && names.length === 1 ? idOf(event, idField) : undefined);
  const missing = names.find((name) => !valueOf(name));
  if (missing) throw new BadInput(`it has no ${missing}, which fields.MediaURL names`);
  return readMediaUrl({ MediaURL: template.replace(NAME, (_, name) => valueOf(name) ?? "") });
}

export function actionOf(event: SiebelEvent, { action = "NewTask", removeWhen }: TopicSettings): Action {
  const holds = ([name, values]: [string, string[]]) => {
    const value = lookUp(event, name);
    return value !== undefined && values.some((each) => foldName(each) === foldName(value));
  };
  return removeWhen && Object.entries(removeWhen).every(holds) ? "RemoveTask" : action;
}

/** Unchecked. A field that is not mapped is taken from the event's field of the same name. */
export function recordOf(event: SiebelEvent, topic: TopicSettings): Partial<Record<TaskField, string>> {
  const entries = TASK_FIELDS.map((field) => [field, fill(topic.fields?.[field] ?? `{${field}}`, event)]);
  return { ...Object.fromEntries(entries), MediaURL: mediaUrlOf(event, topic) };
}
