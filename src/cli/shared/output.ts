// All that the commands print passes through here, so that a customer's text cannot steer the terminal.
import { codeOf } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";

// `| head` has seen enough.
process.stdout.on("error", (error) => {
  if (codeOf(error) !== "EPIPE") throw error;
  process.exit();
});

export function print(lines: string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line).trimEnd()}\n`).join(""));
}

/** For what a script that reads the output should not get. */
export function remark(line: string): void {
  console.error(printable(line));
}

/** JSON reads the escapes of `printable` as the characters themselves. */
export function answer(options: { json?: true }, result: object, lines: () => string[]): void {
  print(options.json ? JSON.stringify(result, undefined, 2).split("\n") : lines());
}

/** In this machine's time zone. */
export function timeText(iso: string): string {
  const time = new Date(iso);
  // A file that was edited by hand may hold anything.
  if (Number.isNaN(time.getTime())) return String(iso);
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace("T", " ");
}

export const ACTS_AT_START = "No daemon is running: it acts on this when it starts.";
