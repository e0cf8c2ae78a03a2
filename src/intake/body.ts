import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { BadInput } from "../base/errors.ts";
import { decodePieces } from "../base/pieces.ts";
import { lenientDecoder } from "../base/text.ts";
import { checkSize } from "./request.ts";

/** Receives at the sender's pace, however slowly `chunks` is read: the time limit of a request is for the sender. */
function receive(request: IncomingMessage): { chunks: Readable; received: Promise<void> } {
  const chunks = new Readable({ objectMode: true, read() {} });
  const received = new Promise<void>((resolve, reject) => {
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      try {
        checkSize((size += chunk.length));
        chunks.push(chunk);
      } catch (error) {
        reject(error);
      }
    });
    request.on("end", () => (size > 0 ? resolve() : reject(new BadInput("the request has no body"))));
    request.on("error", () => reject(new BadInput("the connection ended before the request did")));
  });
  received.then(
    () => chunks.push(null),
    (error: Error) => chunks.destroy(error),
  );
  return { chunks, received };
}

/** Lets `read` go through the body's text as it arrives. Throws BadInput. */
export async function readBody<T>(
  request: IncomingMessage,
  read: (text: AsyncIterable<string>) => Promise<T>,
): Promise<T> {
  const { "content-encoding": compression = "identity", "content-type": type = "" } = request.headers;
  if (compression !== "identity") throw new BadInput("the request has a Content-Encoding: send it uncompressed");
  checkSize(Number(request.headers["content-length"] ?? 0));
  const charset = /;\s*charset\s*=\s*["']?([^\s;"']+)/i.exec(type)?.[1];
  const { chunks, received } = receive(request);
  try {
    return await read(decodePieces(chunks, (head) => lenientDecoder(head, charset)));
  } finally {
    // Refused while it is still writing, a sender would see a broken connection and not the cause.
    await received;
  }
}
