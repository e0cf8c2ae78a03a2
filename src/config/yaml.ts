// From the text of a YAML file to checked settings, with errors that name the line, the key and the fix.
import { isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import type { Document, YAMLError } from "yaml";
import { z } from "zod";
import { UserError } from "../base/errors.ts";
import { nearest } from "../base/nearest.ts";
import { printable } from "../base/text.ts";
import { outlineOf } from "./outline.ts";
import { CURLY_HELP, isInCurlyQuotes, readWritten, Written } from "./written.ts";

type Issue = z.core.$ZodIssue;
type YamlFault = { offset: number | undefined; text: string };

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

const withKey = (path: PropertyKey[], message: string) => (path.length > 0 ? `${keyName(path)}: ${message}` : message);

/** The node at `path`, or the nearest one above it. */
function nodeAt(document: Document, path: PropertyKey[]) {
  for (let length = path.length; length > 0; length--) {
    const node = document.getIn(path.slice(0, length), true);
    if (isNode(node)) return node;
  }
  return undefined;
}

/** Puts a `Written` in the place of each value, so that the parser resolves aliases and merges around them. */
function markValues(document: Document, text: string, problems: YamlFault[]): void {
  const complain = (node: unknown, message: string) =>
    void problems.push({ offset: isNode(node) ? node.range?.[0] : undefined, text: message });
  const aliases = new Set<string>();
  visit(document, { Alias: (_, { source }) => void aliases.add(source) });
  visit(document, {
    Pair: (_, { key, value }) =>
      value === null ? complain(key, `a key has no colon, or a comma has cut a value. ${USE_QUOTES}`) : undefined,
    Alias(_, node, above) {
      const target = node.resolve(document);
      if (!target) complain(node, "put a value that starts with * in quotes");
      else if (above.includes(target)) complain(node, "an alias cannot stand inside what it refers to");
    },
    Scalar(role, node) {
      if (role !== "key") node.value = new Written(node, text, aliases);
      else if (node.type === "PLAIN" && isInCurlyQuotes(node.source ?? "")) complain(node, `a key's ${CURLY_HELP}`);
    },
  });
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
    const near = nearest(key, known);
    return `the key ${key} is unknown: ${near?.isAlike ? `did you mean ${near.name}?` : `use one of ${known.join(", ")}`}`;
  });
  return hints.join("; ");
}

function describe(document: Document, issue: Issue): YamlFault {
  const node = issue.path.length > 0 ? nodeAt(document, issue.path) : document.contents;
  const unknown = issue.code === "unrecognized_keys" && isMap(node) ? node.items : [];
  const key = unknown.find((pair) => isScalar(pair.key) && "keys" in issue && pair.key.value === issue.keys[0])?.key;
  const offset = (isNode(key) ? key : node)?.range?.[0];
  return { offset, text: withKey(issue.path, issue.message) };
}

/** The end of the parser's message may quote the value, which may be a password. */
function describeSyntax({ code, pos, message }: YAMLError): YamlFault {
  if (code === "NON_STRING_KEY") return { offset: pos[0], text: `a key must be text. ${USE_QUOTES}` };
  const cause = message.replace(/(: |(?<=escape sequence) ).*/s, "").replace(/^The !.*/s, "Unresolved tag");
  const aboutValue = cause !== message || /cannot start with/.test(cause);
  return { offset: pos[0], text: `this is not valid YAML: ${cause}${aboutValue ? `. ${USE_QUOTES}` : ""}` };
}

/** `name` is the file's, for messages, which quote no value. `onPassword` gets the keys that hold one. Throws UserError. */
export function parseSettings<T>(
  saved: string,
  name: string,
  schema: z.ZodType<T> & Pick<z.ZodObject, "shape">,
  environment = process.env,
  onPassword?: (key: string) => void,
): T {
  // The parser does not end a comment at a lone carriage return.
  const text = saved.replace(/\r\n?/g, "\n");
  const lines = new LineCounter();
  const document = parseDocument(text, {
    lineCounter: lines,
    prettyErrors: false,
    merge: true,
    stringKeys: true,
    resolveKnownTags: false,
  });
  // A value that starts with ! is taken for a tag, and lost with only a warning.
  const lost = document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED");
  const problems = [...document.errors, ...lost].slice(0, 1).map(describeSyntax);
  if (problems.length === 0) markValues(document, text, problems);
  if (problems.length === 0) {
    const tree = toTree(document, name);
    // Outlining the sections that the file lacks would only delay the start.
    const sections = Object.entries(schema.shape).filter(([key]) => key in Object(tree));
    const value = readWritten(tree, outlineOf(z.object(Object.fromEntries(sections))), {
      environment,
      onPassword: (path) => onPassword?.(keyName(path)),
      complain: ({ offset }, path, message) => void problems.push({ offset, text: withKey(path, message) }),
    });
    const result = problems.length === 0 ? schema.safeParse(value, { error: explain }) : undefined;
    if (result?.success) return result.data;
    problems.push(...(result?.error.issues ?? []).map((issue) => describe(document, issue)));
  }
  const place = ({ offset }: YamlFault) =>
    offset === undefined ? name : `${name}, line ${lines.linePos(offset).line}`;
  // Pasting from a web page leaves these, and YAML takes them for part of a word.
  const pasted = /^[^#"'\n]*?\u00a0/m.exec(text);
  if (pasted) {
    problems.unshift({ offset: pasted.index, text: "it has a no-break space: type an ordinary one in its place" });
  }
  throw new UserError(problems.map((problem) => printable(`${place(problem)}: ${problem.text}`)).join("\n"));
}

function toTree(document: Document, name: string): unknown {
  try {
    return document.toJS();
  } catch (error) {
    throw new UserError(`${name}: ${(error as Error).message}`);
  }
}
