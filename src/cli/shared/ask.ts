import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { UserError } from "../../base/errors.ts";
import { decodeText } from "../../base/text.ts";
import { readInput } from "./command.ts";

export async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const ended = new Promise<string>((resolve) => terminal.on("close", () => resolve("")));
  const reply = await Promise.race([terminal.question(question), ended]);
  terminal.close();
  return /^y(es)?$/i.test(reply.trim());
}

async function typedTwice(): Promise<string> {
  const output = new Writable({ write: (_chunk, _encoding, next) => next() });
  const terminal = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  const lines = terminal[Symbol.asyncIterator]();
  const typed: unknown[] = [];
  for (const prompt of ["Password: ", "Once more: "]) {
    process.stderr.write(prompt);
    const { value, done } = await lines.next();
    process.stderr.write("\n");
    if (done) throw new UserError("Nothing was changed.");
    typed.push(value);
  }
  terminal.close();
  if (typed[0] !== typed[1]) throw new UserError("The two differ, so nothing was changed.");
  return String(typed[0]);
}

/** Unseen on a terminal, or else from standard input: an argument would show in `ps`. */
export async function askPassword(): Promise<string> {
  if (process.stdin.isTTY) return typedTwice();
  const [line = "", ...more] = decodeText(await readInput("-", 2 ** 20))
    .split(/[\r\n]/)
    .filter((each) => each.trim() !== "");
  if (more.length > 0) throw new UserError("Standard input has several lines: give only the one with the password.");
  return line;
}
