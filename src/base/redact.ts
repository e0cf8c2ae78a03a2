// Takes customers' words out of text that leaves the spool.

const PLAIN_ADDRESS =
  /(?<![\p{L}\p{N}_.+-])[\p{L}\p{N}_.+-]+(?:'[\p{L}\p{N}_.+-]+)?@(?:[\p{L}\p{N}-]+\.)+\p{L}[\p{L}\p{N}-]+/gu;
/** In a URL, or in a file's name, whose event id and kind are worth keeping. */
const ESCAPED_ADDRESS = /(?<![\w%.-])(\d{8}T\d{9}-[0-9a-z]{8}_)?[\w%.-]+?%40[\w-]+(?:(?:%2E[\w-]+)+|(?:\.[\w-]+)+)/gi;

/** Whatever looks like a mail address. */
export function withoutAddresses(text: string): string {
  const plain = text.includes("@") ? text.replace(PLAIN_ADDRESS, "[address]") : text;
  return plain.includes("%40") ? plain.replace(ESCAPED_ADDRESS, "$1[address]") : plain;
}

/** This many characters in a row of a text are a quotation from it. A shorter text counts as a whole word. */
const QUOTATION = 10;
/** A shorter one would be found among ordinary words. */
const SHORTEST = 3;

/** Character for character, so that a place in the result is the same place in the text. */
const lowered = (text: string) =>
  text.replace(/\p{Lu}/gu, (letter) => (letter.toLowerCase().length === letter.length ? letter.toLowerCase() : letter));

function spellingsOf(text: string): string[] {
  const escaped = encodeURIComponent(text.replace(/\p{Cs}/gu, ""));
  const inForm = new URLSearchParams({ "": text }).toString().slice(1);
  return [...new Set([text, JSON.stringify(text).slice(1, -1), escaped, inForm])].map(lowered);
}

const isInWord = (character = "") => /[\p{sc=Latin}\p{N}]/u.test(character);

/**
 * Puts its label in the place of each text, whole or in part, in any letter case, and as JSON or a URL spells it.
 * An earlier label wins. The message must be short.
 */
export function withoutTexts(message: string, textsByLabel: Record<string, string[]>): string {
  const haystack = lowered(message);
  const labels = Array.from<string | undefined>({ length: message.length });
  const places = new Map<string, number[]>();
  for (let at = 0; at + QUOTATION <= haystack.length; at++) {
    const piece = haystack.slice(at, at + QUOTATION);
    if (!places.get(piece)?.push(at)) places.set(piece, [at]);
  }

  function hide(text: string, label: string): void {
    for (let at = 0; at + QUOTATION <= text.length; at++) {
      const piece = text.slice(at, at + QUOTATION);
      for (const place of places.get(piece) ?? []) labels.fill(label, place, place + QUOTATION);
    }
    if (text.length >= QUOTATION) return;
    for (let at = -1; (at = haystack.indexOf(text, at + 1)) >= 0;) {
      const end = at + text.length;
      if (!isInWord(haystack[at - 1]) && !isInWord(haystack[end])) labels.fill(label, at, end);
    }
  }

  for (const [label, texts] of Object.entries(textsByLabel).reverse()) {
    const worthHiding = texts.map((text) => text.trim()).filter((text) => Buffer.byteLength(text) >= SHORTEST);
    for (const text of new Set(worthHiding.flatMap(spellingsOf))) hide(text, label);
  }
  const shown = labels.map((label, at) => (label ? (label === labels[at - 1] ? "" : `[${label}]`) : message[at]));
  return shown.join("");
}
