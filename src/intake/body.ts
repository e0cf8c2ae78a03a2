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

/**
 * Receives at the sender's pace, however slowly `chunks` is read: the time limit of a request is for the sender.
 * It is no stream, since setting one up costs as much as parsing a task.
 */
function receive(request: IncomingMessage) {
  const unread: Buffer[] = [];
  let [isOver, isWanted, wake] = [false, true, () => {}];
  const received = new Promise<void>((resolve, reject) => {
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      try {
        checkSize((size += chunk.length));
        if (isWanted) unread.push(chunk);
        wake();
      } catch (error) {
        unread.length = 0;
        reject(error);
      }
    });
    request.on("end", () => (size > 0 ? resolve() : reject(new BadInput("the request has no body"))));
    request.on("error", () => reject(new BadInput("the connection ended before the request did")));
  });
  const end = () => ((isOver = true), wake());
  received.then(end, end);
  async function* chunks(): AsyncGenerator<Buffer> {
    while (unread.length > 0 || !isOver) {
      if (unread.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      for (const chunk of unread.splice(0)) yield chunk;
    }
    await received;
  }
  const discardRest = () => ((isWanted = false), (unread.length = 0));
  return { chunks: chunks(), received, discardRest };
}

function isCompressed({ headers }: IncomingMessage): boolean {
  const coding = headers["content-encoding"]?.toLowerCase() || "identity";
  if (coding === "identity") return false;
  if (["gzip", "x-gzip", "deflate"].includes(coding)) return true;
  throw new BadInput(`the Content-Encoding ${printable(shorten(coding, 40))} is unknown: use gzip, or none`);
}

/** Unpacks only as fast as it is read, and no further than the limit. */
async function* unzip(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  try {
    for await (const chunk of pipeline(Readable.from(chunks), createUnzip(), () => {}) as AsyncIterable<Buffer>) {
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
  const { chunks, received, discardRest } = receive(request);
  const unzipped = compressed ? Readable.from(unzip(chunks), { highWaterMark: 1 }) : undefined;
  const bytes = unzipped?.iterator({ destroyOnReturn: false }) ?? chunks;
  try {
    if (!isMtom(type))
      return await read({ text: decodePieces(bytes, (head) => lenientDecoder(head, charsetOf(type))) });
    const readPackage = async () => read(await unpackMtom(bytes, type));
    return await (compressed ? received.then(() => fewAtOnce(readPackage)) : readPackage());
  } finally {
    // Refused while it is still writing, a sender would see a broken connection and not the cause. A flaw of the whole
    // body, such as its size, also says more than what it did to the text.
    if (!unzipped) discardRest();
    await (unzipped ? Promise.all([received, finished(unzipped.resume())]) : received);
  }
}
