import { BadInput, messageOf } from "../base/errors.ts";
import { MOST_HELD } from "../soap/xml-stream.ts";
import { DEEPEST_NESTING } from "../soap/xml.ts";

const USUAL_CAUSES = "look for a missing quote or bracket, a comment, or a comma before a closing bracket";

const malformed = (cause: string) =>
  new BadInput(`the JSON is malformed or cut short: ${cause}; send one task or one array of them`);

const breaksIn = (text: string) => text.split("\n").length - 1;

/** `line` is the one on which `text` starts. */
function parseRecord(text: string, line: number): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // Some of V8's messages quote the input, which may be a subject. Those that give a position do not.
    const [, cause, position] = /^([^"]*?)(?: in JSON)? at position (\d+)/.exec(messageOf(error)) ?? [];
    throw malformed(cause ? `line ${line + breaksIn(text.slice(0, Number(position)))}: ${cause}` : USUAL_CAUSES);
  }
}

/** Finds where the items of an outermost array begin and end. Whether they are JSON is for JSON.parse to say. */
class ItemFinder {
  #depth = 0;
  #inString = false;
  #escaped = false;

  /** The places of the outermost brackets, and of the commas directly within them. */
  boundariesIn(piece: string): number[] {
    const found = [];
    for (let at = 0; at < piece.length; at++) {
      const character = piece[at];
      if (this.#escaped) this.#escaped = false;
      else if (character === '"') this.#inString = !this.#inString;
      else if (this.#inString) this.#escaped = character === "\\";
      else if (character === "," && this.#depth === 1) found.push(at);
      else if ((character === "[" || character === "{") && ++this.#depth === 1) found.push(at);
      else if ((character === "]" || character === "}") && --this.#depth === 0) found.push(at);
      if (this.#depth > DEEPEST_NESTING) throw new BadInput(`the JSON is nested deeper than ${DEEPEST_NESTING} levels`);
    }
    return found;
  }
}

/**
 * Gives `take` the unchecked records of one task or an array of them, as they come. JSON Lines is refused, because a
 * half-written file of it looks whole. Throws BadInput.
 */
export async function readJsonRecords(pieces: AsyncIterable<string>, take: (record: unknown) => void): Promise<void> {
  const finder = new ItemFinder();
  let place = "start" as "start" | "lone task" | "first item" | "later item" | "end";
  let [held, line] = ["", 1];

  /** `held` is the text since the last boundary. */
  function pass(boundary: string): void {
    if (place === "later item" || (place === "first item" && (boundary !== "]" || held.trim()))) {
      take(parseRecord(held, line));
    }
    [held, line] = ["", line + breaksIn(held)];
    if (boundary === "}") throw malformed(`line ${line}: the array is closed by }`);
    place = boundary === "[" ? "first item" : boundary === "," ? "later item" : "end";
  }

  for await (const piece of pieces) {
    let from = 0;
    for (const at of finder.boundariesIn(piece)) {
      if (place === "start" && (held + piece.slice(0, at + 1)).trim() !== "[") place = "lone task";
      if (place === "lone task" || place === "end") break;
      held += piece.slice(from, at);
      from = at + 1;
      pass(piece.charAt(at));
    }
    held += piece.slice(from);
    if (held.length > MOST_HELD) throw new BadInput(`the JSON has over ${MOST_HELD} characters in one task`);
  }
  if (place === "start" || place === "lone task") return take(parseRecord(held, line));
  if (place !== "end") throw malformed(`line ${line + breaksIn(held)}: the array has no end`);
  if (held.trim()) throw malformed(`line ${line + breaksIn(held.slice(0, held.search(/\S/)))}: text follows the array`);
}
