import type { IncomingMessage } from "node:http";
import { BadInput } from "../base/errors.ts";
import { decodePieces } from "../base/pieces.ts";
import { lenientDecoder } from "../base/text.ts";
import { checkSize } from "./request.ts";

/** The chunks that are still to come. `seen` counts the bytes of all of them. */
async function* chunksOf(request: IncomingMessage, seen: { bytes: number }): AsyncGenerator<Buffer> {
  try {
    // Destroying the request would close the connection before the sender has heard why.
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      checkSize((seen.bytes += chunk.length));
      yield chunk;
    }
  } catch (error) {
    throw error instanceof BadInput ? error : new BadInput("the connection ended before the request did");
  }
  if (seen.bytes === 0) throw new BadInput("the request has no body");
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
  const seen = { bytes: 0 };
  try {
    return await read(decodePieces(chunksOf(request, seen), (head) => lenientDecoder(head, charset)));
  } catch (error) {
    // A sender that is still writing would see a broken connection, and not the cause.
    checkSize(seen.bytes);
    if (!request.readableEnded) for await (const _ of chunksOf(request, seen));
    throw error;
  }
}
