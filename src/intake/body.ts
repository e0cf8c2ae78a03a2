import type { IncomingMessage } from "node:http";
import { pipeline, Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { createUnzip } from "node:zlib";
import pLimit from "p-limit";
import { BadInput, codeOf, messageOf } from "../base/errors.ts";
import { decodePieces } from "../base/pieces.ts";
import { lenientDecoder, printable, shorten } from "../base/text.ts";
import { charsetOf, parseMediaType } from "../http/media-type.ts";
import { isMtom, unpackMtom } from "../soap/mtom.ts";
import type { XmlSource } from "../soap/xml-stream.ts";
import { checkSize } from "./request.ts";

/** An MTOM message is held whole, and a few kilobytes of gzip can unpack to the largest one. */
const fewAtOnce = pLimit(3);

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
  // The error is thrown by `received`, also when nothing reads `chunks` yet.
  chunks.on("error", () => {});
  received.then(
    () => chunks.push(null),
    (error: Error) => chunks.destroy(error),
  );
  return { chunks, received };
}

function isCompressed({ headers }: IncomingMessage): boolean {
  const coding = headers["content-encoding"]?.toLowerCase() || "identity";
  if (coding === "identity") return false;
  if (["gzip", "x-gzip", "deflate"].includes(coding)) return true;
  throw new BadInput(`the Content-Encoding ${printable(shorten(coding, 40))} is unknown: use gzip, or none`);
}

/** Unpacks only as fast as it is read, and no further than the limit. */
async function* unzip(chunks: Readable): AsyncGenerator<Buffer> {
  let size = 0;
  try {
    for await (const chunk of pipeline(chunks, createUnzip(), () => {}) as AsyncIterable<Buffer>) {
      checkSize((size += chunk.length));
      yield chunk;
    }
  } catch (error) {
    if (!String(codeOf(error)).startsWith("Z_")) throw error;
    throw new BadInput(`the request is not what its Content-Encoding says, or is cut short: ${messageOf(error)}`);
  }
}

/** Lets `read` go through the body's text as it arrives. Throws BadInput. */
export async function readBody<T>(request: IncomingMessage, read: (source: XmlSource) => Promise<T>): Promise<T> {
  const compressed = isCompressed(request);
  const type = parseMediaType(request.headers["content-type"]);
  checkSize(Number(request.headers["content-length"] ?? 0));
  const { chunks, received } = receive(request);
  const body = compressed ? Readable.from(unzip(chunks), { highWaterMark: 1 }) : chunks;
  const bytes = body.iterator({ destroyOnReturn: false });
  try {
    if (!isMtom(type))
      return await read({ text: decodePieces(bytes, (head) => lenientDecoder(head, charsetOf(type))) });
    const readPackage = async () => read(await unpackMtom(bytes, type));
    return await (compressed ? received.then(() => fewAtOnce(readPackage)) : readPackage());
  } finally {
    // Refused while it is still writing, a sender would see a broken connection and not the cause. A flaw of the whole
    // body, such as its size, also says more than what it did to the text.
    await Promise.all([received, finished(body.resume())]);
  }
}
