// prettier-ignore
const SPELLINGS: Record<string, string> = {
  "‘": "'", "’": "'", "‚": "'", "“": '"', "”": '"', "„": '"', "€": "EUR", "•": "*", "ı": "i",
  Œ: "OE", œ: "oe", Ł: "L", ł: "l", Đ: "D", đ: "d",
};

const OUTSIDE = /[^\x20-\x7e\xa0-\xff]/gu;

function respell(character: string): string {
  if (/[\p{Cc}\p{Z}]/u.test(character)) return " ";
  if (/\p{Pd}/u.test(character)) return "-";
  return (
    SPELLINGS[character] ??
    character
      .normalize("NFKD")
      .replace(/[\p{M}\p{Cf}]/gu, "")
      .replace(OUTSIDE, "?")
  );
}

/** One line of Latin-1, so one byte a character: "Dvořák 😀" gives "Dvorák ?". */
export function toLatin1(text: string): string {
  return text.normalize("NFC").replace(OUTSIDE, respell);
}
