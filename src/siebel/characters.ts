/**
 * Siebel passes on control characters from a mail's subject, and a service bus may write an emoji as two references.
 * XML forbids both, and one such subject would make a whole list or batch unreadable.
 */
export function mendCharacters(xml: string): string {
  return xml
    .replace(/<!\[CDATA\[.*?(?:\]\]>|$)|&#(x[\da-f]+|\d+);/gis, (match, digits: string | undefined) => {
      if (digits === undefined) return match;
      const code = Number(`0${digits}`);
      const suspect = (code < 0x20 && code !== 0x0d) || (code >= 0xd800 && code <= 0xffff);
      return suspect ? String.fromCharCode(code) : match;
    })
    .replace(/[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, "\ufffd");
}
