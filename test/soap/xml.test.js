import { expect } from "chai";
import { BadInput } from "../../src/base/errors.ts";
import { toEnvelope, writeEnvelope, writeFault } from "../../src/soap/envelope.ts";
import { parseXml } from "../../src/soap/small-document.ts";
import { child, MOST_NODES, textElement } from "../../src/soap/xml.ts";

describe("XML", () => {
  const texts = {
    "caf&#233; &amp;lt; &#x1F600;": "café &lt; 😀",
    "<![CDATA[&amp; <?a?> <!--b--> $1]]><![CDATA[]]>": "&amp; <?a?> <!--b--> $1",
    " a\r\nb&#13; ": " a\nb\r ",
    "a<?p it's?>b<?p it's?>c": "abc",
    "a<!-- <![CDATA[ -->b": "ab",
  };
  for (const [xml, text] of Object.entries(texts)) {
    it(`reads ${JSON.stringify(xml)}`, () => expect(parseXml(`<a b="/>">${xml}</a>`).text).to.equal(text));
  }

  it("has no cap on entities", () => {
    expect(parseXml(`<a>${"&amp;&#233;".repeat(150_000)}</a>`).text).to.have.length(300_000);
  });

  it("holds to its limits", () => {
    const nested = (depth) => "<a>".repeat(depth) + "</a>".repeat(depth);
    expect(parseXml(nested(64)).name).to.equal("a");
    expect(() => parseXml(nested(65))).to.throw(BadInput, "nested deeper than 64");
    expect(() => parseXml(`<a>${"<b/>".repeat(MOST_NODES)}</a>`)).to.throw(BadInput, "1000000 nodes");
    expect(() => parseXml(`<a>${`${"x".repeat(600_000)}<!---->`.repeat(2)}</a>`)).to.throw(BadInput, "a text of over");
  });

  it("says where it is malformed", () => {
    expect(() => parseXml("<a>\n<b></a>")).to.throw(BadInput, "line 2, column 7: unexpected close tag");
    expect(() => parseXml("<a/><a/>")).to.throw(BadInput, "only one root");
  });

  it("replaces what XML cannot carry", () => {
    expect(parseXml(textElement("a", "\0\x1b\ud800😀")).text).to.equal("\ufffd\ufffd\ufffd😀");
  });
});

describe("SOAP envelopes", () => {
  it("keep a fault's message as text", () => {
    const message = "</faultstring> & more";
    expect(child(toEnvelope(parseXml(writeFault("Client", message))).content, "faultstring").text).to.equal(message);
  });

  it("need something in the Body", () => {
    expect(() => toEnvelope(parseXml(writeEnvelope("")))).to.throw(BadInput, "missing or empty");
  });
});
