import { setImmediate } from "node:timers/promises";
import { checkOpening, HEAD, type Decode } from "./text.ts";

/** Bytes. Reading the tasks in them takes a few milliseconds at most. */
const PIECE = 16_384;

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** Bytes as short pieces of text, between which the rest of the process runs. `open` is shown the first chunks. */
export async function* decodePieces(chunks: Chunks, open: (head: Uint8Array) => Decode): AsyncGenerator<string> {
  let decode: Decode | undefined;
  let head: Uint8Array | undefined;
  let sincePause = 0;
  for await (const chunk of chunks) {
    const bytes = head ? Buffer.concat([head, chunk]) : chunk;
    head = !decode && bytes.length < HEAD ? bytes : undefined;
    if (head) continue;
    const isFirst = !decode;
    decode ??= open(bytes);
    for (let at = 0; at < bytes.length; at += PIECE) {
      const piece = bytes.subarray(at, at + PIECE);
      const text = decode(piece, { stream: true });
      yield isFirst && at === 0 ? checkOpening(text) : text;
      if ((sincePause += piece.length) >= PIECE) sincePause = await setImmediate(0);
    }
  }
  const rest = head ? checkOpening(open(head)(head)) : decode?.();
  if (rest) yield rest;
}
