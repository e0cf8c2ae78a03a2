import { isAscii, isUtf8 } from "node:buffer";
import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { getEncoding } from "encoding-sniffer/sniffer";
import { BadInput } from "./errors.ts";

/** The sniffer is shown the XML declaration alone, or it would obey a `<meta charset>` in a customer's subject. */
function declaredEncoding(bytes: Uint8Array): string | undefined {
  const declaration = /^\s*(<\?xml[^<>]+encoding[^<>]+>)/.exec(Buffer.from(bytes.subarray(0, 200)).toString())?.[1];
  return declaration && getEncoding(Buffer.from(declaration), { defaultEncoding: "utf-8" }).toLowerCase();
}

function encodingOf(bytes: Uint8Array, charset = ""): string {
  const marked = getBOMEncoding(bytes);
  if (marked) return marked;
  // XML and JSON start with an ASCII character, so a zero byte shows UTF-16 and its order. Labels often get both wrong.
  if (bytes[0] === 0) return "utf-16be";
  if (bytes[1] === 0) return "utf-16le";
  const labels = [normalizeEncoding(charset), declaredEncoding(bytes)].filter((label) => typeof label === "string");
  const legacy = labels.find((label) => !label.startsWith("utf-"));
  if (!legacy) return "utf-8";
  if (isAscii(bytes) || !isUtf8(bytes)) return legacy;
  if (labels.includes("utf-8")) return "utf-8";
  throw new BadInput(`the text is labelled ${legacy}, but its bytes are UTF-8: label it UTF-8`);
}

/** Bytes to text, by byte-order mark, `charset` (from a Content-Type) or XML declaration; otherwise UTF-8. */
export function decodeText(bytes: Uint8Array, charset?: string): string {
  const encoding = encodingOf(bytes, charset);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const remedy = "send or save it as UTF-8, or declare the encoding it has";
    throw new BadInput(`the text is not valid ${encoding.toUpperCase()}: ${remedy}`);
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

/** One word of a command line that is safe to paste into a shell. */
export function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** Makes a remedy fit to paste. */
export const withSpool = (text: string, spool: string): string => text.replaceAll("<spool>", () => quoted(spool));
