import { parse } from "lossless-json";
import { BadInput, messageOf } from "../base/errors.ts";

export const LARGEST_PAYLOAD = 4 * 2 ** 20;
export const DEEPEST_NESTING = 32;
export const OPENS_AS_JSON = /^\s*\{\s*"/;

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function checkSize(length: number): void {
  if (length > LARGEST_PAYLOAD) throw new BadInput(`it is larger than ${LARGEST_PAYLOAD / 2 ** 20} MiB`);
}

export function checkDepth(depth: number): void {
  if (depth > DEEPEST_NESTING) throw new BadInput(`it is nested deeper than ${DEEPEST_NESTING} levels`);
}

export function lineAt(text: string, position: number): number {
  return text.slice(0, position).replace(/[^\n]+/g, "").length + 1;
}

/** The parser's own message quotes the text, so only its position is used. */
function causeOf(error: unknown, text: string): string {
  if (error instanceof RangeError) return "it is nested too deep";
  const position = Number(/at position (\d+)$/.exec(messageOf(error))?.[1] ?? 0);
  const line = `line ${lineAt(text, position)}`;
  if (messageOf(error).startsWith("Duplicate key")) return `${line} gives a name a second, different value`;
  if (position >= text.trimEnd().length) return "it is cut short";
  const trailingComma = "}]".includes(text.charAt(position)) && text.slice(0, position).trimEnd().endsWith(",");
  if (trailingComma) return `a trailing comma comes before the closing bracket in ${line}`;
  return `${line} has an unexpected character, number ${position + 1} of the text`;
}

/** Numbers come back as the text they were written in, so that an id keeps every digit. Throws BadInput. */
export function parseJson(text: string): unknown {
  if (!text.trim()) throw new BadInput("it is empty");
  try {
    return parse(text, null, (digits) => digits);
  } catch (error) {
    throw new BadInput(`it is not JSON: ${causeOf(error, text)}`);
  }
}
