import { eventIdIn } from "../../operations/find.ts";
import { BadInput } from "../../base/errors.ts";
import { decodeText, shorten } from "../../base/text.ts";

const HEADING = /^[\s"]*(media[ _]?url|(row[ _]?)?id)[\s",;]*$/i;
/** A comment, a Markdown fence, or Excel's note of its separator. */
const NOT_DATA = /^\s*(#|```|"?sep=)/;

function readLine(line: string, number: number): string {
  // A spreadsheet pads its rows with empty cells.
  const text = line.replace(/(?<![\s,;])[\s,;]+$/, "").trim();
  const inQuotes = /^"((?:[^"]|"")*)"$/.exec(text)?.[1];
  if (inQuotes !== undefined) return inQuotes.replaceAll('""', '"').trim();
  if (!/[\s,;"]/.test(text) || (eventIdIn(text) && !/[\t,;]/.test(text))) return text;
  throw new BadInput(
    `Line ${number} of the ids holds more than an id: ${shorten(text, 60)}. ` +
      "Give one column alone, and put an id in double quotes if it has a space, a comma or a semicolon.",
  );
}

/** One id a line, as an editor, a spreadsheet or `ls` writes them. Throws BadInput. */
export function readIdList(bytes: Uint8Array): string[] {
  const lines = decodeText(bytes).split(/\r\n|[\r\n]/);
  return lines.flatMap((line, index) =>
    NOT_DATA.test(line) || HEADING.test(line) ? [] : readLine(line, index + 1) || [],
  );
}
