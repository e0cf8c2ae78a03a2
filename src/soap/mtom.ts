// MTOM: a SOAP message as the root of a MIME package, whose other parts stand for some of its elements' content.
import { unescape } from "node:querystring";
import { Readable } from "node:stream";
import type { MIMEType } from "node:util";
import type { MessageChunk, SplitterChunk } from "@zone-eu/mailsplit";
import { BadInput, codeOf } from "../base/errors.ts";
import { decodePieces, type Chunks } from "../base/pieces.ts";
import { lenientDecoder, printable, shorten } from "../base/text.ts";
import type { XmlSource } from "./xml-stream.ts";

const MOST_PARTS = 1000;
/** The splitter takes what it is given in one turn of the event loop. */
const SLICE = 2 ** 18;

type PartHead = MessageChunk["node"];
/** The bytes stay outside the heap. */
type MimePart = { id: string; isText: boolean; charset: string | undefined; chunks: Buffer[] };

const flawed = (cause: string) => new BadInput(`the MTOM message ${cause}`);
const withoutBrackets = (id: string) => id.trim().replace(/^<(.*)>$/s, "$1");

export const isMtom = (type: MIMEType | undefined): type is MIMEType => type?.essence === "multipart/related";

/** The splitter reads mail, whose Content-Type comes first. */
async function* asMail(chunks: Chunks, boundary: string): AsyncGenerator<Uint8Array> {
  yield Buffer.from(`Content-Type: multipart/related; boundary=${JSON.stringify(boundary)}\r\n\r\n`);
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += SLICE) yield chunk.subarray(at, at + SLICE);
  }
}

async function split(chunks: Chunks, boundary: string): Promise<Map<PartHead, Buffer[]>> {
  const { Splitter } = await import("@zone-eu/mailsplit");
  const splitter = new Splitter({ ignoreEmbedded: true, maxChildNodes: MOST_PARTS + 1, maxHeadSize: 16_384 });
  const bodies = new Map<PartHead, Buffer[]>();
  let closed = false;
  try {
    for await (const item of Readable.from(asMail(chunks, boundary)).compose(
      splitter,
    ) as AsyncIterable<SplitterChunk>) {
      if (item.type === "node" && !item.root) bodies.set(item, []);
      else if (item.type === "body") bodies.get(item.node)?.push(item.value);
      else if (item.type === "data") closed ||= item.value.includes(`--${boundary}--`);
    }
  } catch (error) {
    throw codeOf(error) === "EMAXLEN"
      ? flawed(`has over ${MOST_PARTS} parts, or a part with too long a header`)
      : error;
  }
  if (!closed) throw flawed("is cut short, or its boundary is not the one in its Content-Type");
  return bodies;
}

async function decodePart(head: PartHead, body: Buffer[]): Promise<MimePart> {
  return {
    id: withoutBrackets(head.headers ? head.headers.getFirst("content-id") : ""),
    isText: String(head.contentType).startsWith("text/"),
    charset: head.charset || undefined,
    chunks: await Readable.from(body).pipe(head.getDecoder()).toArray(),
  };
}

/** XOP puts a part back as base64, but a task's fields are text, so a part that says it is text stays so. */
function contentOf({ isText, charset, chunks }: MimePart): string {
  const bytes = Buffer.concat(chunks);
  return isText ? lenientDecoder(bytes, charset)(bytes) : bytes.toString("base64");
}

/** Reads the whole package, since the message may refer to parts that follow it. Throws BadInput. */
export async function unpackMtom(chunks: Chunks, { params }: MIMEType): Promise<XmlSource> {
  const [boundary, start] = [params.get("boundary"), params.get("start")];
  if (!boundary) throw flawed("has no boundary in its Content-Type");
  const parts: MimePart[] = [];
  for (const [head, body] of await split(chunks, boundary)) parts.push(await decodePart(head, body));
  const root = start ? parts.find(({ id }) => id === withoutBrackets(start)) : parts[0];
  if (!root) throw flawed("lacks the part that its Content-Type names as its start");
  const unused = new Map(parts.filter((part) => part !== root).map((part) => [part.id, part]));
  return {
    text: decodePieces(root.chunks, (head) => lenientDecoder(head, root.charset)),
    include(href) {
      const id = unescape(href.replace(/^cid:/i, ""));
      const part = unused.get(id);
      // MTOM allows one reference to a part. With more, a small request could stand for a huge one.
      if (!part) throw flawed(`has no part for "${printable(shorten(href, 100))}", or includes it twice`);
      unused.delete(id);
      return contentOf(part);
    },
  };
}
