import { httpUrl } from "../../config/values.ts";
import { TASK_FIELDS, type Task, type TaskField } from "../../task/task.ts";

const PLACEHOLDER = /\{([^{}]*)\}/g;

function namesFields(template: string): boolean {
  return [...template.matchAll(PLACEHOLDER)].every(([, name]) => TASK_FIELDS.some((field) => field === name));
}

export const activityUrl = httpUrl
  .refine(namesFields, "between { and }, write a field of the task, such as {MediaURL}")
  // A customer's mail must not choose the site that an agent is sent to.
  .regex(/^https?:\/\/[^/?#{]+([/?#]|$)/i, "a field may stand only after the host name");

export function fillActivityUrl(template: string, task: Task): string {
  // encodeURIComponent throws on half a character.
  const encode = (value = "") => encodeURIComponent(value.replace(/\p{Cs}/gu, "\ufffd"));
  return template.replace(PLACEHOLDER, (_, field: TaskField) => encode(task[field]));
}
