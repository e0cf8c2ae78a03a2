import { expect } from "chai";
import { BadInput } from "../../src/base/errors.ts";
import { decodeText, lenientDecoder, printable, shorten } from "../../src/base/text.ts";

const xml = (label) => `${label ? `<?xml version="1.0" encoding="${label}"?>` : ""}<a>café</a>`;
const encode = (text, as) => (as === "utf16be" ? Buffer.from(text, "utf16le").swap16() : Buffer.from(text, as));

const decodeSent = (bytes, charset) => lenientDecoder(bytes, charset)(bytes);

describe("decoding", () => {
  // The bytes, the declaration and the Content-Type's charset.
  const readable = [
    ["utf8"],
    ["utf8", "UTF-16"],
    ["utf8", "UTF-16", "utf-16"],
    ["utf8", "UTF-8", "ISO-8859-1"],
    ["utf8", "ISO-8859-1", "utf-8"],
    ["utf8", undefined, "nonsense"],
    ["utf8", "ISO-2022-KR"],
    ["latin1", "ISO-8859-1"],
    ["latin1", undefined, "ISO-8859-1"],
    ["utf16le", "UTF-16"],
    ["utf16le", "UTF-8", "latin1"],
    ["utf16le", undefined, "utf-16"],
    ["utf16be", "UTF-16", "utf-16"],
    ["utf16be", undefined, "utf-16be"],
  ];
  for (const [bytes, declared, charset] of readable) {
    it(`reads ${bytes} declared as ${declared ?? "nothing"} and sent as ${charset ?? "nothing"}`, () => {
      expect(decodeSent(encode(xml(declared), bytes), charset)).to.equal(xml(declared));
      if (!charset) expect(decodeText(encode(xml(declared), bytes))).to.equal(xml(declared));
    });
  }

  it("puts a byte-order mark above any label, and drops it", () => {
    for (const as of ["utf8", "utf16le", "utf16be"]) expect(decodeSent(encode("\ufeffé", as), "latin1")).to.equal("é");
  });

  it("reads Latin-1 as Windows writes it", () => {
    expect(decodeSent(Buffer.of(0x80, 0x96), "ISO-8859-1")).to.equal("€–");
  });

  it("ignores a meta tag in the content", () => {
    const text = '{"Subject":"<meta charset=iso-8859-1> café"}';
    expect(decodeText(Buffer.from(text))).to.equal(text);
  });

  it("does not let one bad byte change the encoding of the rest", () => {
    const bytes = Buffer.concat([encode(xml("UTF-8"), "utf8"), Buffer.of(0xf0, 0x9f)]);
    expect(decodeSent(bytes, "ISO-8859-1")).to.equal(`${xml("UTF-8")}\ufffd`);
  });

  it("refuses a file with bytes that are not what they claim", () => {
    expect(() => decodeText(encode(xml("UTF-8"), "latin1"))).to.throw(BadInput, "not valid UTF-8");
    for (const as of ["utf16le", "utf16be"]) expect(() => decodeText(encode("{}", as))).to.throw(BadInput, "UTF-16");
    expect(() => decodeText(encode(xml("UTF-16"), "utf16le").subarray(0, -1))).to.throw(BadInput, "not valid UTF-16LE");
  });
});

describe("text for logs", () => {
  it("cannot start a line or move the cursor", () => {
    expect(printable("é\n\x1b\u202e")).to.equal("é\\u000a\\u001b\\u202e");
  });

  it("is never cut inside a character", () => {
    expect([2, 3].map((length) => shorten("a😀b", length))).to.eql(["a", "a😀"]);
  });
});
