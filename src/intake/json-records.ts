import { BadInput, messageOf } from "../base/errors.ts";
import { DEEPEST_NESTING, MOST_NODES } from "../soap/xml.ts";

/** Measures the text before JSON.parse spends memory on it. */
function checkLimits(text: string): void {
  let [depth, values, inString] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === ",") values += 1;
    else if (character === "{" || character === "[") [depth, values] = [depth + 1, values + 1];
    else if (character === "}" || character === "]") depth -= 1;
    if (depth > DEEPEST_NESTING) throw new BadInput(`the JSON is nested deeper than ${DEEPEST_NESTING} levels`);
    if (values > MOST_NODES) throw new BadInput(`the JSON has more than ${MOST_NODES} values: send less at a time`);
  }
}

/** Some of V8's messages quote the input, which may be a subject. Those that give a position do not. */
function causeOf(error: unknown, text: string): string {
  const [, cause, position] = /^([^"]*?)(?: in JSON)? at position (\d+)/.exec(messageOf(error)) ?? [];
  if (!cause) return "look for a missing quote or bracket, a comment, or a comma before a closing bracket";
  return `line ${text.slice(0, Number(position)).replace(/[^\n]+/g, "").length + 1}: ${cause}`;
}

/**
 * Unchecked records from one task or an array of them. JSON Lines is refused, because a half-written file of it looks
 * whole. Throws BadInput.
 */
export function readJsonRecords(text: string): unknown[] {
  checkLimits(text);
  try {
    return [JSON.parse(text) as unknown].flat();
  } catch (error) {
    throw new BadInput(
      `the JSON is malformed or cut short: ${causeOf(error, text)}; send one task or one array of them`,
    );
  }
}
