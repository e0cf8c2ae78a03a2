// The RoutingAdapterTask element, which requests from Siebel and its replies to our queries share.
import { TASK_FIELDS, type Task } from "../task/task.ts";
import { textElement, type XmlElement } from "./xml.ts";

export const TASK_NAMESPACE = "http://bucher-suter.ch/SiebelRoutingAdapter";

export const isTaskRecord = ({ name }: XmlElement) => name === "RoutingAdapterTask";

/** An unchecked record for `readTask`, which refuses the non-text that a repeated or nested field becomes here. */
export function toRecord({ children }: XmlElement): Record<string, unknown> {
  // With no prototype, any name is a field like the others.
  const record: Record<string, unknown> = Object.create(null);
  for (const field of children) {
    const plain = field.children.length === 0 && (record[field.name] ?? field.text) === field.text;
    record[field.name] = plain ? field.text : field;
  }
  return record;
}

/** A NewTask or RemoveTask element. */
export function writeTaskRecords(operation: "NewTask" | "RemoveTask", tasks: Partial<Task>[]): string {
  const records = tasks.map((task) => {
    const fields = TASK_FIELDS.map((field) => (task[field] === undefined ? "" : textElement(field, task[field])));
    return `<RoutingAdapterTask>${fields.join("")}</RoutingAdapterTask>`;
  });
  return `<${operation} xmlns="${TASK_NAMESPACE}"><tasks>${records.join("")}</tasks></${operation}>`;
}
