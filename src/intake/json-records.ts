import { BadInput, messageOf } from "../base/errors.ts";
import { DEEPEST_NESTING, MOST_NODES } from "../soap/xml.ts";

/** Measures the text before JSON.parse builds it, and gives the offset after each outermost object or array. */
function endsOfValues(text: string): number[] {
  const ends: number[] = [];
  let [depth, values, inString] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === ",") values += 1;
    else if (character === "{" || character === "[") [depth, values] = [depth + 1, values + 1];
    else if ((character === "}" || character === "]") && --depth === 0) ends.push(at + 1);
    if (depth > DEEPEST_NESTING) throw new BadInput(`the JSON is nested deeper than ${DEEPEST_NESTING} levels`);
    if (values > MOST_NODES) throw new BadInput(`the JSON has more than ${MOST_NODES} values: send less at a time`);
  }
  return ends;
}

function parseBetween(text: string, start: number, end: number | undefined): unknown {
  try {
    return JSON.parse(text.slice(start, end));
  } catch (error) {
    // Some of V8's messages quote the input, which may be a subject. Those with a position do not.
    const [, cause, position] = /^([^"]*?)(?: in JSON)? at position (\d+)/.exec(messageOf(error)) ?? [];
    const line = () => text.slice(0, start + Number(position)).replace(/[^\n]+/g, "").length + 1;
    throw new BadInput(`the JSON is malformed or cut short${cause ? `: line ${line()}: ${cause}` : ""}`);
  }
}

/** Unchecked records from one task, an array of tasks, or several of either in a row (JSON Lines). Throws BadInput. */
export function readJsonRecords(text: string): unknown[] {
  const starts = [0, ...endsOfValues(text).slice(0, -1)];
  return starts.flatMap((start, index) => parseBetween(text, start, starts[index + 1]));
}
