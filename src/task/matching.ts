import addressparser from "nodemailer/lib/addressparser";
import { foldText, type Task, type TaskField } from "./task.ts";

/** `*` stands for any text. Takes linear time, which a regular expression would not promise. */
function globMatches(parts: string[], text: string): boolean {
  const [first = "", ...rest] = parts;
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** A field as a whole and, for senders and recipients, each address in it. */
function readings(task: Task, field: TaskField): string[] {
  const value = task[field] ?? "";
  const listed = (field === "Sender" || field === "Destination") && /[<,;(\s]/.test(value);
  const addresses = listed ? addressparser(value, { flatten: true }).map(({ address }) => address) : [];
  return [value, ...addresses.filter(Boolean)].map(foldText);
}

/** Gives a search for the first rule in which every field matches one of its patterns. */
export function ruleMatcher<Rule extends { match?: Partial<Record<TaskField, string[]>> | undefined }>(given: Rule[]) {
  const rules = given.flatMap((rule) => {
    const tests = Object.entries(rule.match ?? {}).map(([field, globs]) => ({
      field: field as TaskField,
      globs: globs.map((glob) => foldText(glob).split("*")),
    }));
    return rule.match ? [{ rule, tests }] : [];
  });
  return (task: Task): Rule | undefined => {
    const known: Partial<Record<TaskField, string[]>> = {};
    const passes = ({ field, globs }: { field: TaskField; globs: string[][] }) =>
      (known[field] ??= readings(task, field)).some((text) => globs.some((parts) => globMatches(parts, text)));
    return rules.find(({ tests }) => tests.every(passes))?.rule;
  };
}
