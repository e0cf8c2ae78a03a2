// A team from a spreadsheet: a row for each agent, below a row of headings.
import { isBlank, readRows, SEPARATORS, topRows, type CsvRow } from "../../base/csv-rows.ts";
import { BadInput } from "../../base/errors.ts";
import { nearest } from "../../base/nearest.ts";
import { lenientDecoder, printable, shorten } from "../../base/text.ts";
import { foldName, foldText } from "../../task/mail-text.ts";
import { agent } from "./settings.ts";
import { LARGEST_TEAM, type AgentEdit } from "./team.ts";
import { capacityIn, itemsOf } from "./words.ts";

const SOURCE = "the file";
const MOST_PROBLEMS_NAMED = 20;
const HEADINGS = {
  id: ["id", "agentid", "login", "siebellogin", "userid", "username"],
  name: ["name", "fullname", "displayname", "agentname"],
  skills: ["skills", "skill"],
  capacity: ["capacity"],
};
const TOTAL = /^((grand |sub)?totals?|sum|summe|gesamt):?$/i;
const FORMULA_ERROR = /^#(N\/?[AV]|[A-Z/0]+[!?])$/;
type Field = keyof typeof HEADINGS;

const headingOf = (cell: string) => foldText(cell).replace(/[ _.:*-]/g, "");
const fieldOf = (cell: string) =>
  (Object.keys(HEADINGS) as Field[]).find((field) => HEADINGS[field].includes(headingOf(cell)));
const shown = (text: string) => `"${printable(shorten(text, 40))}"`;

/** The row above the data with the most headings, under the separator that shows them. */
function findHeader(text: string): { separator: string; header: CsvRow } {
  const known = ({ cells }: CsvRow) => cells.filter(fieldOf).length;
  const [best] = SEPARATORS.flatMap((separator) =>
    topRows(text, separator, SOURCE).map((header) => ({ separator, header })),
  )
    .filter(({ header }) => header.cells.some((cell) => fieldOf(cell) === "id"))
    .sort(
      (a, b) =>
        known(b.header) - known(a.header) ||
        a.header.line - b.header.line ||
        b.header.cells.length - a.header.cells.length,
    );
  if (best) return best;
  throw new BadInput(
    'No column has the heading "id". Put a row with the headings id, name, skills and capacity first.',
  );
}

/** A misspelt heading would silently leave everyone without skills. */
function checkHeadings({ line, cells }: CsvRow): void {
  const fields = cells.map(fieldOf);
  for (const [column, cell] of cells.entries()) {
    const [field, near] = [fields[column], nearest(headingOf(cell).replace(/\d+$/, ""), ["skills", "capacity"])];
    if (field && fields.indexOf(field) < column)
      throw new BadInput(`Line ${line}: two columns give the ${field}. Keep one.`);
    if (!field && near?.isAlike)
      throw new BadInput(`Line ${line}: the heading ${shown(cell)} is unknown. Have one column ${near.name}.`);
  }
}

/** Throws BadInput. */
function readAgent({ line, cells }: CsvRow, headings: string[]): AgentEdit {
  const fields = headings.map(fieldOf);
  const cell = (field: Field) => (fields.includes(field) ? (cells[fields.indexOf(field)] ?? "") : undefined);
  const [id = "", name, skills, capacity] = [cell("id"), cell("name"), cell("skills"), cell("capacity")];
  if (cells.some((each, column) => each && !headings[column] && (column > 0 || !/^\d+$/.test(each))))
    throw new BadInput("it has more cells than there are headings: put a list in double quotes");
  if (TOTAL.test(id)) throw new BadInput("it looks like a total: delete that row");
  const failed = [id, name, skills].find((each) => FORMULA_ERROR.test(each ?? ""));
  if (failed) throw new BadInput(`it has ${shown(failed)}, which a formula gives when it fails`);
  if ([id, name, skills, capacity].join().includes("\ufffd"))
    throw new BadInput('it has a letter that cannot be read: save the file as "CSV UTF-8"');
  if (/^\d[.,]\d+E\+\d+$/.test(id)) throw new BadInput("its id is a rounded number: format that column as text");
  const given = { id, name: name || undefined, skills: itemsOf(skills ?? ""), capacity: capacityIn(capacity ?? "") };
  const { data, error } = agent.safeParse(given);
  if (!data) {
    const { path, message } = error.issues[0] ?? {};
    const field = path?.[0] as Field;
    const help =
      field === "capacity"
        ? "write a number from 0 to 100, or one for each channel, as in Email - Inbound: 3; *: 1"
        : message;
    throw new BadInput(`its ${field} is ${shown(cell(field) ?? "")}: ${help}`);
  }
  const ifGiven = <T>(text: string | undefined, value: T) => (text === undefined ? undefined : value);
  return { line, id: data.id, name, skills: ifGiven(skills, data.skills), capacity: ifGiven(capacity, data.capacity) };
}

/** `ignored` are the headings of the columns that it does not read. Throws BadInput, which names each bad row. */
export function readTeam(bytes: Uint8Array): { agents: AgentEdit[]; ignored: string[] } {
  const text = lenientDecoder(bytes)(bytes).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) throw new BadInput('The file is not text. Save it as "CSV UTF-8".');
  const { separator, header } = findHeader(text);
  checkHeadings(header);
  const isData = (row: CsvRow) => row.line > header.line && !isBlank(row) && row.cells.join() !== header.cells.join();
  const rows = readRows(text, [separator], SOURCE).filter(isData);
  if (rows.length === 0) throw new BadInput(`The file has no agent below its headings in line ${header.line}.`);
  if (rows.length > LARGEST_TEAM) throw new BadInput(`The file has ${rows.length} rows; the limit is ${LARGEST_TEAM}.`);

  const agents = new Map<string, AgentEdit>();
  const problems: string[] = [];
  for (const row of rows) {
    try {
      const read = readAgent(row, header.cells);
      const twin = agents.get(foldName(read.id));
      if (twin) throw new BadInput(`the id ${shown(read.id)} is in line ${twin.line} too (case does not count)`);
      agents.set(foldName(read.id), read);
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      problems.push(`Line ${row.line}: ${error.message}.`);
    }
  }
  const more = problems.length > MOST_PROBLEMS_NAMED ? [`And ${problems.length - MOST_PROBLEMS_NAMED} more.`] : [];
  if (problems.length > 0) throw new BadInput([...problems.slice(0, MOST_PROBLEMS_NAMED), ...more].join("\n"));
  return { agents: [...agents.values()], ignored: header.cells.filter((cell) => cell !== "" && !fieldOf(cell)) };
}
