export const MTOM_TYPE = 'multipart/related; type="application/xop+xml"; start="<root@x>"; boundary="uuid:b=1"';

export const include = (id) => `<xop:Include xmlns:xop="http://www.w3.org/2004/08/xop/include" href="cid:${id}"/>`;

/** Each part is its header lines and its body. */
export function packParts(parts) {
  const pieces = parts.flatMap(([headers, body]) => [`\r\n--uuid:b=1\r\n${headers.join("\r\n")}\r\n\r\n`, body]);
  return Buffer.concat([...pieces, "\r\n--uuid:b=1--\r\n"].map((piece) => Buffer.from(piece)));
}

export const rootPart = (xml, charset = "UTF-8") => [
  [`Content-Type: application/xop+xml; charset=${charset}; type="text/xml"`, "Content-ID: <root@x>"],
  xml,
];

export const packMtom = (xml, ...parts) => packParts([rootPart(xml), ...parts]);
