import { addressesOf, foldAddress, mailboxesIn, namedForms } from "./addresses.ts";
import { foldLetters, foldName, foldText, readable } from "./mail-text.ts";
import type { Task, TaskField } from "./task.ts";

/** `*` stands for any text. Takes linear time, which a regular expression would not promise. */
export function globMatches(parts: string[], text: string): boolean {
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

/** The ways to read a field. A pattern is folded as the texts of its way are. */
const FORMS = {
  text: (value: string) => [foldText(value)],
  name: (value: string) => [foldName(value)],
  addresses: (value: string) => addressesOf(mailboxesIn(value)),
  namedAddresses: (value: string) => namedForms(value, mailboxesIn(value)),
};
type Glob = { form: keyof typeof FORMS; parts: string[] };

const NAME_FIELDS: TaskField[] = ["ChannelType", "MCA_PreferredAgentID", "MCA_RerouteScript"];

/** Split before it is folded, or a full-width ＊ would stand for any text. */
function textParts(pattern: string): string[] {
  const parts = pattern.split("*").map((part) => foldLetters(readable(part)));
  return parts
    .with(0, parts[0]?.trimStart() ?? "")
    .map((part, at) => (at === parts.length - 1 ? part.trimEnd() : part));
}

function globsOf(field: TaskField, pattern: string): Glob[] {
  if (NAME_FIELDS.includes(field)) return [{ form: "name", parts: foldName(pattern).split("*") }];
  if (field !== "Sender" && field !== "Destination") return [{ form: "text", parts: textParts(pattern) }];
  const address = foldAddress(pattern);
  const byAddress: Glob = { form: "addresses", parts: address.split("*") };
  // Tried on the whole field, the stars of `sales*@example.com` could span a name, or two addresses.
  if (/^[^@\s<>]*@[^@\s<>]*$/.test(address)) return [byAddress];
  return [byAddress, { form: "namedAddresses", parts: textParts(pattern) }];
}

/** Gives a search for the first rule in which every field matches one of its patterns. */
export function ruleMatcher<Rule extends { match?: Partial<Record<TaskField, string[]>> | undefined }>(given: Rule[]) {
  const rules = given.flatMap((rule) => {
    const tests = (Object.entries(rule.match ?? {}) as [TaskField, string[]][]).map(([field, patterns]) => ({
      field,
      globs: patterns.flatMap((pattern) => globsOf(field, pattern)),
    }));
    return rule.match ? [{ rule, tests }] : [];
  });
  return (task: Task): Rule | undefined => {
    const known: Partial<Record<TaskField, Partial<Record<Glob["form"], string[]>>>> = {};
    const matches = (field: TaskField, { form, parts }: Glob) =>
      ((known[field] ??= {})[form] ??= FORMS[form](task[field] ?? "")).some((text) => globMatches(parts, text));
    return rules.find(({ tests }) => tests.every(({ field, globs }) => globs.some((glob) => matches(field, glob))))
      ?.rule;
  };
}
