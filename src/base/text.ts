import { normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { getEncoding } from "encoding-sniffer/sniffer";
import { BadInput } from "./errors.ts";

/** The bytes at the start of a text that can name its encoding. */
export const HEAD = 80;
/** A byte-order mark, or "<?x" in UTF-16. */
const OPENING = 6;

/** By byte-order mark, XML declaration or `charset` (from a Content-Type), in that order; otherwise UTF-8. */
function encodingOf(head: Uint8Array, charset = ""): string {
  const label = normalizeEncoding(charset);
  const encoding = getEncoding(head, {
    // Shown more than an XML declaration, the sniffer would obey a <meta charset> in a customer's subject.
    maxBytes: head[0] === "<".charCodeAt(0) ? HEAD : OPENING,
    // What converts a message to UTF-8 on its way leaves the declaration as it was.
    transportLayerEncodingLabel: label === "utf-8" ? label : undefined,
    defaultEncoding: label ?? "utf-8",
  });
  // The standard's name for the encodings that it does not decode.
  return encoding === "replacement" ? "UTF-8" : encoding;
}

/** As TextDecoder's `decode`. */
export type Decode = (bytes?: Uint8Array, options?: { stream: boolean }) => string;

/** For a file, which its author can save again: throws BadInput at bytes that are not in its encoding. */
export function strictDecoder(head: Uint8Array): Decode {
  const encoding = encodingOf(head);
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes, options) => {
    try {
      return decoder.decode(bytes, options);
    } catch {
      throw new BadInput(`the text is not valid ${encoding}: send or save it as UTF-8, or declare the encoding it has`);
    }
  };
}

/** For what Siebel sends, which would be the same at every try: bytes that are not in its encoding become U+FFFD. */
export function lenientDecoder(head: Uint8Array, charset?: string): Decode {
  const decoder = new TextDecoder(encodingOf(head, charset));
  return (bytes, options) => decoder.decode(bytes, options);
}

/** Gives the start of a text back, unless it is no text. Throws BadInput. */
export function checkOpening(text: string): string {
  if (!text.slice(0, 2).includes("\0")) return text;
  throw new BadInput("the text has zero bytes, as UTF-16 has: send or save it as UTF-8, or with a byte-order mark");
}

/** Bytes to text, by byte-order mark or XML declaration; otherwise UTF-8. Throws BadInput. */
export function decodeText(bytes: Uint8Array): string {
  return checkOpening(strictDecoder(bytes)(bytes));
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
