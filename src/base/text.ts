import { isAscii, isUtf8 } from "node:buffer";
import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { getEncoding } from "encoding-sniffer/sniffer";
import { BadInput } from "./errors.ts";

/** The bytes at the start of a text that can name its encoding. */
export const HEAD = 200;

/** The sniffer is shown the XML declaration alone, or it would obey a `<meta charset>` in a customer's subject. */
function declaredEncoding(bytes: Uint8Array): string | undefined {
  const declaration = /^\s*(<\?xml[^<>]+encoding[^<>]+>)/.exec(Buffer.from(bytes.subarray(0, HEAD)).toString())?.[1];
  return declaration && getEncoding(Buffer.from(declaration), { defaultEncoding: "utf-8" }).toLowerCase();
}

/** What the first bytes and `charset` (from a Content-Type) say. Where two labels differ, UTF-8 wins. */
function encodingOf(head: Uint8Array, charset = ""): string {
  const marked = getBOMEncoding(head);
  if (marked) return marked;
  // XML and JSON start with an ASCII character, so a zero byte shows UTF-16 and its order. Labels often get both wrong.
  if (head[0] === 0) return "utf-16be";
  if (head[1] === 0) return "utf-16le";
  const labels = [normalizeEncoding(charset), declaredEncoding(head)].filter((label) => typeof label === "string");
  const legacy = labels.find((label) => !label.startsWith("utf-") && label !== "replacement");
  return legacy && !labels.includes("utf-8") ? legacy : "utf-8";
}

/** As TextDecoder's `decode`. */
export type Decode = (bytes?: Uint8Array, options?: { stream: boolean }) => string;

/** For a file, which its author can save again: throws BadInput at bytes that are not in its encoding. */
export function strictDecoder(file: Uint8Array): Decode {
  const encoding = encodingOf(file);
  if (!encoding.startsWith("utf-") && !isAscii(file) && isUtf8(file)) {
    throw new BadInput(`the text is labelled ${encoding}, but its bytes are UTF-8: label it UTF-8`);
  }
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes, options) => {
    try {
      return decoder.decode(bytes, options);
    } catch {
      const remedy = "send or save it as UTF-8, or declare the encoding it has";
      throw new BadInput(`the text is not valid ${encoding.toUpperCase()}: ${remedy}`);
    }
  };
}

/** For what Siebel sends, which would be the same at every try: bytes that are not in its encoding become U+FFFD. */
export function lenientDecoder(head: Uint8Array, charset?: string): Decode {
  const decoder = new TextDecoder(encodingOf(head, charset));
  return (bytes, options) => decoder.decode(bytes, options);
}

/** Bytes to text, by byte-order mark or XML declaration; otherwise UTF-8. Throws BadInput. */
export function decodeText(bytes: Uint8Array): string {
  return strictDecoder(bytes)(bytes);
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
