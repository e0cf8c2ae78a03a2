// Ids from an editor, `ls` or a spreadsheet. `cancel` acts on whatever this gives, so a doubt is a refusal.
import { isBlank, readRows, SEPARATORS, topRows, type CsvRow } from "../../base/csv-rows.ts";
import { BadInput } from "../../base/errors.ts";
import { lenientDecoder, shorten } from "../../base/text.ts";
import { eventIdIn } from "../../operations/find.ts";
import { foldText } from "../../task/mail-text.ts";

const SOURCE = "the ids";
const NAME_THE_COLUMN = "Name the ids' column with --column, by its heading or its number";

const ID_HEADING = /^(mediaurl|id|rowid|eventid|activity(#|id|uid|rowid|no|number))$/;
const SIEBEL_ROW_ID = /^\d[\da-z]{0,2}-[\da-z]+$/i;
const DATE = /^\d+([./-])\d+\1\d+$/;

const isPath = (cell: string) => eventIdIn(cell) !== undefined && !/[\t,;|]/.test(cell);
/** Not every id does, but no usual heading, title or total. */
const looksLikeId = (cell = "") => (/\d/.test(cell) && !/[\s,;|]/.test(cell) && !DATE.test(cell)) || isPath(cell);
const headingOf = (cell: string) => foldText(cell).replace(/[ _.:-]/g, "");
const isComment = ({ text }: CsvRow) => /^(#(?![\t;,|])|```|"?sep=)/.test(text);

function refusal({ line, text }: CsvRow, problem: string, remedy: string): BadInput {
  return new BadInput(`Line ${line} of the ids ${problem}: ${shorten(text, 60)}. ${remedy}.`);
}

/** The columns that a row would give as the ids', if it were the header. */
function idColumnsOf(row: CsvRow, named: string | undefined): number[] {
  const headings = row.cells.map(headingOf);
  const where = (test: (heading: string) => boolean) => headings.flatMap((heading, at) => (test(heading) ? at : []));
  if (isComment(row)) return [];
  if (named !== undefined) return where((heading) => heading === headingOf(named));
  // In a row of data, ID is Indonesia or Idaho.
  if (row.cells.some((cell) => SIEBEL_ROW_ID.test(cell))) return [];
  return where(
    headings.includes("mediaurl") ? (heading) => heading === "mediaurl" : (heading) => ID_HEADING.test(heading),
  );
}

type IdHeader = { separator: string; row: CsvRow; columns: number[] };

function findHeader(text: string, named: string | undefined): IdHeader | undefined {
  const headers = SEPARATORS.flatMap((separator) =>
    topRows(text, separator, SOURCE).map((row) => ({ separator, row, columns: idColumnsOf(row, named) })),
  );
  return headers
    .filter(({ columns }) => columns.length > 0)
    .sort((a, b) => a.row.line - b.row.line || b.row.cells.length - a.row.cells.length)[0];
}

function checked(id: string, row: CsvRow): string {
  if (/[\p{Cc}\ufffd]/u.test(id)) throw refusal(row, "has an id that cannot be read", "Save the list as CSV in UTF-8");
  if (/^\d[.,]\d+E\+\d+$/.test(id)) throw refusal(row, "has a rounded number", "Export the ids' column as text");
  return id;
}

/** One id a line. Above `firstLine`, whatever does not look like an id is a title. */
function readList(text: string, firstLine: number, named?: string): string[] {
  return readRows(text, [",", ";"], SOURCE).flatMap((row) => {
    const [id = "", ...others] = row.cells;
    const isAlone = others.every((cell) => cell === "");
    if (isBlank(row) || isComment(row)) return [];
    if (row.line < firstLine && !looksLikeId(id)) return [];
    if (isAlone && idColumnsOf(row, named).length > 0) return [];
    if (isAlone && (!/[\s"]/.test(id) || isPath(id) || /^"(?:[^"]|"")*"[\s,;]*$/.test(row.text)))
      return checked(id, row);
    const quote = "put an id in double quotes if it has a space, a comma or a semicolon";
    throw refusal(row, "holds more than an id", `${NAME_THE_COLUMN}, or ${quote}`);
  });
}

/** The ids in `columns` of the rows, which must all give the same. A row has `width` cells. */
function readColumn(rows: CsvRow[], columns: number[], width: number): string[] {
  const [column = 0] = columns;
  const data = rows.filter(
    (row) => !isBlank(row) && !(isComment(row) && !(column > 0 && looksLikeId(row.cells[column]))),
  );
  const usualLook = data.some(({ cells }) => looksLikeId(cells[column]));
  return data.map((row) => {
    const id = row.cells[column] ?? "";
    if (column > 0 && row.cells.slice(width).some((cell) => cell !== "" || !SIEBEL_ROW_ID.test(id))) {
      throw refusal(row, `has more than ${width} cells`, "Put a cell that holds the separator in double quotes");
    }
    if (columns.some((other) => row.cells[other] !== id)) {
      throw refusal(row, `has two ids, in columns ${columns.map((at) => at + 1).join(" and ")}`, NAME_THE_COLUMN);
    }
    if (id === "" || (usualLook && !looksLikeId(id) && !row.text.includes(`"${id}"`))) {
      throw refusal(row, `has no id in column ${column + 1}`, "Delete the line, or put its id in double quotes");
    }
    return checked(id, row);
  });
}

function readTable(text: string, { separator, row: header, columns }: IdHeader, named: string | undefined): string[] {
  const [column = 0] = columns;
  // Each page of a report may repeat the header.
  const rows = readRows(text, [separator], SOURCE).filter(({ cells }) => cells.join() !== header.cells.join());
  for (const row of rows) {
    const cell = row.cells[column] ?? "";
    if (row.line < header.line && SIEBEL_ROW_ID.test(cell)) {
      throw refusal(row, `has an id above the header in line ${header.line}`, "Give one table, with its header first");
    }
    if (row.line > header.line && !looksLikeId(cell) && idColumnsOf(row, named).length > 0) {
      throw refusal(row, `is a second header, after line ${header.line}`, "Delete what does not belong to the table");
    }
  }
  const below = rows.filter(({ line }) => line > header.line);
  return readColumn(below, columns, header.cells.length);
}

/** With no heading to go by, the table begins at the first id, and its separator is the one that shows the most. */
function readByNumber(text: string, column: number): string[] {
  const hasId = (row: CsvRow) => !isComment(row) && looksLikeId(row.cells[column]);
  const [best] = SEPARATORS.map((separator) => ({
    separator,
    rows: topRows(text, separator, SOURCE).filter(hasId),
  })).sort((a, b) => b.rows.length - a.rows.length);
  const first = best?.rows[0];
  if (!best || !first) {
    throw new BadInput(`Column ${column + 1} of the ids holds no id. Check its number, or name its heading.`);
  }
  const rows = readRows(text, [best.separator], SOURCE).filter(({ line }) => line >= first.line);
  return readColumn(rows, [column], first.cells.length);
}

/** `column` is a heading, or a number from 1. Throws BadInput. */
export function readIdList(bytes: Uint8Array, column?: string): string[] {
  // A spreadsheet's plain CSV is not UTF-8, which matters only if an id is not ASCII.
  const text = lenientDecoder(bytes)(bytes).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) throw new BadInput("The ids are not text. Save the list as CSV in UTF-8.");
  if (column !== undefined && /^[1-9]\d*$/.test(column)) return readByNumber(text, Number(column) - 1);
  const header = findHeader(text, column);
  if (!header && column !== undefined) {
    throw new BadInput(`No column of the ids has the heading "${column}". Check its spelling, or give its number.`);
  }
  if (header && header.row.cells.length > 1) return readTable(text, header, column);
  return readList(text, header?.row.line ?? 0, column);
}
