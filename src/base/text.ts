import { getEncoding } from "encoding-sniffer/sniffer";
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { BadInput, messageOf } from "./errors.ts";

/** Bytes to text, by byte-order mark, `charset` (from a Content-Type) or XML declaration; otherwise UTF-8. */
export function decodeText(bytes: Uint8Array, charset?: string): string {
  const encoding = getEncoding(bytes, { defaultEncoding: "utf-8", transportLayerEncodingLabel: charset });
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    const remedy = "send or save it as UTF-8, or declare the encoding it has";
    throw new BadInput(`the text is not valid ${encoding}: ${remedy} (${messageOf(error)})`);
  }
}

/** Spells out the characters that could start a line, move the cursor or reorder text in a terminal or a log. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** At most `length` UTF-16 units, never ending in half a character. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}
