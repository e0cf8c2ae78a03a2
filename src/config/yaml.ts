// From the text of a YAML file to checked settings, with errors that name the line, the key and the fix.
import { closest, distance } from "fastest-levenshtein";
import { isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import type { Document, Scalar, YAMLError } from "yaml";
import type { z } from "zod";
import { UserError } from "../base/errors.ts";
import { printable } from "../base/text.ts";

type Issue = z.core.$ZodIssue;
type Problem = { offset: number | undefined; text: string };

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list, with `- ` before each item",
  object: "keys with values, indented below it",
  record: "keys with values, indented below it",
};

const USE_QUOTES = "Put a value with special characters in single quotes";

const keyName = (path: PropertyKey[]) =>
  path.reduce<string>(
    (name, key) => name + (typeof key === "number" ? `[${key}]` : `${name && "."}${String(key)}`),
    "",
  );

/** The node at `path`, or the nearest one above it. */
function nodeAt(document: Document, path: PropertyKey[]) {
  for (let length = path.length; length > 0; length--) {
    const node = document.getIn(path.slice(0, length), true);
    if (isNode(node)) return node;
  }
  return undefined;
}

/** Fills in `${NAME}`, where `$${NAME}` stands for itself, and drops keys that have no value. */
function prepare(document: Document, environment: NodeJS.ProcessEnv, problems: Problem[]): void {
  const complain = (node: unknown, text: string) =>
    void problems.push({ offset: isNode(node) ? node.range?.[0] : undefined, text });
  visit(document, {
    Pair(_, { key, value }) {
      if (value === null) return complain(key, `a key has no colon, or a comma has cut a value. ${USE_QUOTES}`);
      if (!isScalar(value) || value.value !== null) return undefined;
      // Dropping `Subject: #urgent` from a group's rules would give the group every task.
      if (value.anchor) return complain(key, "put a value that starts with & in quotes");
      if (/^\S/.test(value.comment ?? "")) return complain(key, "put a value that starts with # in quotes");
      return visit.REMOVE;
    },
    Alias: (_, node) =>
      node.resolve(document) ? undefined : complain(node, "put a value that starts with * in quotes"),
    Scalar(role, node) {
      if (role === "key" || typeof node.value !== "string") return;
      if (/(?<!\$)\$\{\w+:?[-?]/.test(node.value)) {
        complain(node, "a variable is written ${NAME}, of letters, digits and _, and has no default");
      }
      node.value = node.value.replace(/\$(\$?)\{(\w+)\}/g, (whole, escaped: string, name: string) => {
        const value = escaped ? whole.slice(1) : environment[name];
        const text = `the environment variable ${name} is not set: set it, or write the value in its place`;
        if (value === undefined) complain(node, text);
        return value ?? "";
      });
    },
  });
}

/** YAML guesses types: an id such as 00123 is text where text is wanted, and "${PORT}" a number where that is. */
function retype(node: Scalar, issue: Issue): void {
  const wanted = issue.code === "invalid_type" ? issue.expected : issue.code === "invalid_union" ? "string" : undefined;
  const { value } = node;
  if (typeof value !== "string") node.value = wanted === "string" ? node.source : value;
  else if (wanted === "number" && /^-?\d+(\.\d+)?$/.test(value.trim())) node.value = Number(value);
  else if (wanted === "boolean" && /^(true|yes|on|false|no|off)$/i.test(value)) node.value = /^(t|y|on)/i.test(value);
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type") {
    return `${issue.input === undefined ? "it is missing: give it" : "it must be"} ${KINDS[issue.expected] ?? issue.expected}`;
  }
  if (issue.code === "invalid_value") return `write one of: ${issue.values.join(", ")}`;
  if (issue.code !== "unrecognized_keys") return undefined;
  const schema = issue.inst as { shape?: object; keyType?: { options?: string[] } } | undefined;
  const known = schema?.keyType?.options ?? Object.keys(schema?.shape ?? {});
  const hints = issue.keys.map((key) => {
    const near = closest(key, known) as string | undefined;
    const alike = near !== undefined && distance(key.toLowerCase(), near.toLowerCase()) <= 1 + key.length / 4;
    return `the key ${key} is unknown: ${alike ? `did you mean ${near}?` : `use one of ${known.join(", ")}`}`;
  });
  return hints.join("; ");
}

function describe(document: Document, issue: Issue): Problem {
  const node = issue.path.length > 0 ? nodeAt(document, issue.path) : document.contents;
  const unknown = issue.code === "unrecognized_keys" && isMap(node) ? node.items : [];
  const key = unknown.find((pair) => isScalar(pair.key) && "keys" in issue && pair.key.value === issue.keys[0])?.key;
  const offset = (isNode(key) ? key : node)?.range?.[0];
  return { offset, text: `${keyName(issue.path)}${issue.path.length > 0 ? ": " : ""}${issue.message}` };
}

/** The end of the parser's message may quote the value, which may be a password. */
function describeSyntax({ pos, message }: YAMLError): Problem {
  const cause = message.replace(/(: |(?<=escape sequence) ).*/s, "").replace(/^The !.*/s, "Unresolved tag");
  const aboutValue = cause !== message || /cannot start with/.test(cause);
  return { offset: pos[0], text: `this is not valid YAML: ${cause}${aboutValue ? `. ${USE_QUOTES}` : ""}` };
}

/** `name` is the file's, for messages, which quote no value. Throws UserError. */
export function parseSettings<T>(saved: string, name: string, schema: z.ZodType<T>, environment = process.env): T {
  // The parser does not end a comment at a lone carriage return.
  const text = saved.replace(/\r\n?/g, "\n");
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true });
  // A value that starts with ! is taken for a tag, and lost with only a warning.
  const lost = document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED");
  const problems = [...document.errors, ...lost].slice(0, 1).map(describeSyntax);
  if (problems.length === 0) prepare(document, environment, problems);
  if (problems.length === 0) {
    const check = () => schema.safeParse(toValue(document, name), { error: explain });
    let result = check();
    for (const issue of result.error?.issues ?? []) {
      const node = nodeAt(document, issue.path);
      if (isScalar(node)) retype(node, issue);
    }
    if (!result.success) result = check();
    if (result.success) return result.data;
    problems.push(...result.error.issues.map((issue) => describe(document, issue)));
  }
  const place = ({ offset }: Problem) => (offset === undefined ? name : `${name}, line ${lines.linePos(offset).line}`);
  // Pasting from a web page leaves these, and YAML takes them for part of a word.
  const pasted = /^[^#"'\n]*?\u00a0/m.exec(text);
  if (pasted) {
    problems.unshift({ offset: pasted.index, text: "it has a no-break space: type an ordinary one in its place" });
  }
  throw new UserError(problems.map((problem) => printable(`${place(problem)}: ${problem.text}`)).join("\n"));
}

function toValue(document: Document, name: string): unknown {
  try {
    return document.toJS() ?? {};
  } catch (error) {
    throw new UserError(`${name}: ${(error as Error).message}`);
  }
}
