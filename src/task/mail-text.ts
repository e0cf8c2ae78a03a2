// Text as people read it: what is shown, and what counts when two texts are compared.
import { createRequire } from "node:module";

/** Loaded at the first encoded word, since its tables of charsets would slow the start of every command. */
let mime: { decodeWords(text: string): string } | undefined;
const loadMime = () => (mime ??= createRequire(import.meta.url)("libmime") as NonNullable<typeof mime>);

/** Siebel cuts a field at its column's length, also within an encoded word or one of its `=C3` escapes. */
function closeLastWord(text: string): string {
  const [, before, encoding, rest] = /^(.*=\?[\w*-]+\?([bq])\?)([^?\s]+)\??$/is.exec(text) ?? [];
  if (!rest) return text;
  return `${before}${encoding?.toLowerCase() === "q" ? rest.replace(/=[\da-f]?$/i, "") : rest}?=`;
}

/** A header as a mail program shows it: on one line, and with its encoded words (RFC 2047) decoded. */
export function readable(header: string): string {
  const line = header.replace(/\r?\n(?=[ \t])/g, "");
  return line.includes("=?") ? loadMime().decodeWords(closeLastWord(line)) : line;
}

/** Soft hyphens, zero-width spaces, marks of direction, and the control characters that are not white space. */
export const withoutInvisibles = (text: string): string =>
  text.replace(/[\p{Default_Ignorable_Code_Point}]|(?![\t-\r\u0085])\p{Cc}/gu, "");

/** Normalizing sorts a run of combining marks in quadratic time. No script needs more than Unicode's limit of 30. */
const EXCESS_MARKS = /([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+/gu;

/** One spelling for what looks the same: composed or not, full-width or not, and any kind of dash or apostrophe. */
export function foldShapes(text: string): string {
  return withoutInvisibles(text)
    .replace(EXCESS_MARKS, "$1")
    .replace(/[‘’‚‛‹›′ʼ´]/g, "'")
    .replace(/[“”„‟«»″]/g, '"')
    .normalize("NFKC")
    .replace(/[\p{Pd}\u2212]/gu, "-");
}

/** Lower case that does not depend on a letter's place in its word, and in which İ is i. */
export const lowerCase = (text: string): string =>
  text.toLowerCase().replaceAll("ς", "σ").replaceAll("i\u0307", "i").normalize("NFC");

/** Unicode's full case folding, so ß is ss. Turkish ı is i as well, since I is the capital of both. */
const foldCase = (text: string) => lowerCase(text.toLowerCase().toUpperCase());

const isAscii = (text: string) => /^[ -~]*$/.test(text);

/** As `foldText`, for a piece of a text that is already readable. */
export function foldLetters(text: string): string {
  return (isAscii(text) ? text.toLowerCase() : foldCase(foldShapes(text))).replace(/[\s\u0085]+/g, " ");
}

/** Texts that people read as the same are equal after this. Accents count. */
export const foldText = (text: string): string => foldLetters(readable(text)).trim();

/** For channels, queues, skills and agents: "Email – Inbound" and "email-inbound" are one name. */
export const foldName = (name: string): string => foldLetters(name).trim().replace(/ ?- ?/g, "-");

/** Those of Latin, Greek and Cyrillic, and the vowel points that Hebrew and Arabic may leave out. */
const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u0652]/g;
/** Unicode does not decompose these. */
const PLAIN_LETTERS: Record<string, string> = { æ: "ae", ð: "d", đ: "d", ħ: "h", ł: "l", ø: "o", œ: "oe", þ: "th" };

/** Of a folded text. */
export function withoutAccents(folded: string): string {
  if (isAscii(folded)) return folded;
  return folded
    .normalize("NFD")
    .replace(ACCENTS, "")
    .replace(/[æðđħłøœþ]/g, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .normalize("NFC");
}
