import stringWidth from "string-width";
import { printable, shorten } from "../../base/text.ts";

const widthOf = (text: string) => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text));

/** At most `width` columns of a terminal. */
export function fit(text: string, width: number): string {
  let shown = printable(text);
  if (widthOf(shown) <= width) return shown;
  shown = shorten(shown, width - 3);
  while (widthOf(shown) > width - 3) shown = shorten(shown, shown.length - 1);
  return `${shown}...`;
}

/** Lines of aligned cells. Columns from `numbersFrom` on are aligned right. */
export function table(given: string[][], numbersFrom = Infinity): string[] {
  const rows = given.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, widthOf(cell))));
  function align(cell: string, at: number, row: string[]): string {
    if (at < numbersFrom && at === row.length - 1) return cell;
    const gap = " ".repeat((widths[at] ?? 0) - widthOf(cell));
    return at < numbersFrom ? cell + gap : gap + cell;
  }
  return rows.map((row) => row.map(align).join("  "));
}
