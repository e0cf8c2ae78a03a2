import { CsvError, parse } from "csv-parse/sync";
import { BadInput } from "./errors.ts";

/** `line` is where it begins, and `text` is how it was written. */
export type CsvRow = { line: number; cells: string[]; text: string };

const BLANK = String.raw`[\s\p{Default_Ignorable_Code_Point}]`;
const EDGES = new RegExp(`^${BLANK}+|(?<!${BLANK})${BLANK}+$`, "gu");

/** Reports write `="007"` to keep a spreadsheet from dropping the zeros. */
const clean = (cell: string) => cell.replace(EDGES, "").replace(/^=?"([^"]*)"$/, "$1");

/** Each row up to `most`, empty ones too. Lines must end in \n. `source` names the text in the BadInput that it throws. */
export function readRows(text: string, separators: string[], source: string, most = -1): CsvRow[] {
  const rows: CsvRow[] = [];
  let line = 1;
  const unclosed = () => new BadInput(`Line ${line} of ${source} opens a double quote and does not close it.`);
  function add({ record, raw }: { record: string[]; raw: string }): null {
    // The parser forgives a quote that a later cell's quote ends, though the rows between them are lost.
    if (record.some((cell) => cell.startsWith('"') && cell.includes("\n")) && !raw.includes('"""')) throw unclosed();
    rows.push({ line, cells: record.map(clean), text: raw.trim() });
    line += raw.split("\n").length - 1;
    return null;
  }
  const leniency = { relax_column_count: true, relax_quotes: true, ltrim: true };
  try {
    parse(text, {
      ...leniency,
      delimiter: separators,
      record_delimiter: "\n",
      raw: true,
      to: most,
      on_record: add as never,
    });
  } catch (error) {
    throw error instanceof CsvError ? unclosed() : error;
  }
  return rows;
}

export const SEPARATORS = ["\t", ";", ",", "|"];
/** Rows in which a header is sought. */
const TOP = 100;

export function topRows(text: string, separator: string, source: string): CsvRow[] {
  try {
    return readRows(text, [separator], source, TOP);
  } catch {
    // Quotes pair up wrongly around the wrong separator. With the right one, reading it all names the line.
    return readRows(text.replaceAll('"', ""), [separator], source, TOP);
  }
}

/** Also the rule under a header. */
export const isBlank = ({ cells }: CsvRow): boolean => cells.every((cell) => /^[-=:+ ]*$/.test(cell));
