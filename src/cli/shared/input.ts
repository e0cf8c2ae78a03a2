import { createReadStream } from "node:fs";
import { messageOf, UserError } from "../../base/errors.ts";

/** A file, or standard input for "-". Throws UserError, past `largest` bytes too. */
export async function readInput(file: string, largest: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      chunks.push(chunk as Buffer);
      if ((size += (chunk as Buffer).length) > largest) throw new Error(`it is larger than ${largest / 2 ** 20} MiB`);
    }
  } catch (error) {
    throw new UserError(`Cannot read ${file === "-" ? "standard input" : file}: ${messageOf(error)}`);
  }
  return Buffer.concat(chunks);
}
