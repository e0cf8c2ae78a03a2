// Siebel's property sets: in the notation of its manual, or as JSON.
import { BadInput } from "../base/errors.ts";
import { checkDepth, checkSize, isObject, lineAt, OPENS_AS_JSON, parseJson } from "./json.ts";

export type PropertySet = { properties?: Record<string, string | number | boolean>; children?: PropertySet[] };
export type CheckedSet = { properties: Record<string, string>; children: CheckedSet[] };

const QUOTED = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const TOKEN = new RegExp(String.raw`([{}])|p\s*\[\s*(${QUOTED})\s*\]\s*=\s*(${QUOTED})(?:\s*;)?`, "y");
const SPACE = /\s*/y;

function readNotation(text: string): CheckedSet {
  const top: CheckedSet = { properties: {}, children: [] };
  const open = [top];
  let at = 0;
  const refuse = (cause: string) => new BadInput(`line ${lineAt(text, at)}: ${cause}`);
  const unquote = (quoted: string) => {
    try {
      return JSON.parse(quoted.replace(/\r?\n/g, "\\n").replaceAll("\t", "\\t")) as string;
    } catch {
      throw refuse(String.raw`a text has a control character or an unknown escape; write a backslash as \\`);
    }
  };
  for (; ; at = TOKEN.lastIndex) {
    SPACE.lastIndex = at;
    SPACE.test(text);
    if ((TOKEN.lastIndex = at = SPACE.lastIndex) === text.length) break;
    const [, brace, name, value = ""] = TOKEN.exec(text) ?? [];
    const current = open.at(-1) as CheckedSet;
    if (current === top && (brace !== "{" || top.children.length > 0)) throw refuse("give one set, from { to }");
    if (brace === "{") {
      const child: CheckedSet = { properties: Object.create(null), children: [] };
      current.children.push(child);
      checkDepth(open.push(child));
    } else if (brace) open.pop();
    else if (!name) throw refuse('expected p["name"] = "value"; or a brace, with straight quotes');
    else if (unquote(name) in current.properties) throw refuse("this property is set twice");
    else current.properties[unquote(name)] = unquote(value);
  }
  if (open.length > 1) throw refuse("a closing } is missing");
  return top.children[0] ?? top;
}

function readObject(given: unknown, depth = 1): CheckedSet {
  checkDepth(depth);
  const { properties = {}, children = [], ...unknown } = isObject(given) ? given : { given };
  if (!isObject(properties) || !Array.isArray(children) || Object.keys(unknown).length > 0) {
    throw new BadInput('each set must have the form { "properties": { "name": "value" }, "children": [sets] }');
  }
  const entries = Object.entries(properties).filter(([, value]) => value !== undefined);
  if (entries.some(([, value]) => typeof value === "object" && value !== null)) {
    throw new BadInput("a property's value must be text; put nested sets into children");
  }
  return {
    properties: Object.fromEntries(entries.map(([name, value]) => [name, String((value as string | null) ?? "")])),
    children: children.map((child) => readObject(child, depth + 1)),
  };
}

/** Throws BadInput. */
export function readPropertySet(given: PropertySet | string): CheckedSet {
  if (typeof given !== "string") return readObject(given);
  checkSize(given.length);
  if (!given.trim()) throw new BadInput("it is empty");
  return OPENS_AS_JSON.test(given) ? readObject(parseJson(given)) : readNotation(given);
}
