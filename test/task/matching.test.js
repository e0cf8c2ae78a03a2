import { expect } from "chai";
import { foldName, readable } from "../../src/task/mail-text.ts";
import { ruleMatcher } from "../../src/task/matching.ts";
import { withoutCustomer } from "../../src/task/personal.ts";
import { sampleTask } from "../support/tasks.js";

const matches = (field, pattern, value) =>
  ruleMatcher([{ match: { [field]: [pattern] } }])(sampleTask("1-A", { [field]: value })) !== undefined;

/** Each pattern has the values that it must take, and those that it must leave. */
function check(field, cases) {
  for (const [pattern, taken, left = []] of cases) {
    it(JSON.stringify(pattern), () => {
      const results = [...taken, ...left].filter((value) => matches(field, pattern, value));
      expect(results).to.eql(taken);
    });
  }
}

describe("a pattern for an address", () => {
  const ORDERS = [
    " Orders@Shop.Example ",
    "orders+4711@shop.example",
    "<orders@shop.example>",
    "'orders@shop.example'",
    "‘orders@shop.example’",
    '"orders@shop.example"',
    '"orders"@shop.example',
    "'Order desk' <'orders@shop.example'>",
    "smtp:orders@shop.example",
    "Desk <SMTP:orders@shop.example>",
    "Desk [mailto:orders@shop.example]",
    "orders@shop.example<mailto:orders@shop.example>",
    "mailto:orders@shop.example?subject=Hello",
    "\u202aor\u00adders@shop\u200b.example\u202c\u00a0",
    "ｏｒｄｅｒｓ＠ｓｈｏｐ．ｅｘａｍｐｌｅ",
    "orders@shop.example.",
    "orders@shop.example (the desk)",
    "Desk, Order <orders@shop.example>",
    "Desk @ Shop <orders@shop.example>",
    "Desk :( <orders@shop.example>",
    'The 24" desk <orders@shop.example>',
    "a@other.example;orders@shop.example;",
    "a@other.example orders@shop.example",
    "a@other.example\r\norders@shop.example",
    "A <a@other.example>\nDesk <orders@shop.example>",
    "A <a@other.example>,\r\n\tDesk\r\n <orders@shop.example>",
    "Desks: a@other.example, orders@shop.example;, b@other.example",
    'orders@shop.example, "Cut by Sieb',
    "Desk <orders@shop.example",
    "=?iso-8859-1?Q?B=FCro=2C_Nord?= <orders@shop.example>",
    "=?utf-8?Q?B=C3=BCro_=3Corders=40shop.example=3E?=",
  ];
  const OTHERS = [
    "",
    "backorders@shop.example",
    "other+orders@shop.example",
    "orders@shop.example <a@other.example>",
    '"orders@shop.example" <a@other.example>',
    '"Desk <orders@shop.example>" <a@other.example>',
    '"x, orders@shop.example, y" <a@other.example>',
    "a@other.example (orders@shop.example)",
    "=?utf-8?Q?orders=40shop.example=2C?= <a@other.example>",
    "Orders <a@other.example>",
  ];
  check("Destination", [
    ["orders@shop.example", ORDERS, [...OTHERS, "orders@shop.example.net", "órders@shop.example"]],
    ["orders@*", ORDERS, OTHERS],
    ["SMTP:Orders@shop.example", ORDERS, OTHERS],
    ["*@shop.example", ORDERS, OTHERS.slice(3)],
    ["*shop.example*", ORDERS, OTHERS.slice(3)],
    ["orders*@shop.example", [], ["orders@other.example, a@shop.example"]],
    ["orders+eu@*", ["orders+EU@shop.example"], ["orders@shop.example", "orders+us@shop.example"]],
    ["orders+*@*", ["orders+eu@shop.example"], ["orders@shop.example"]],
    ["+4179*@sms.example", ["+41791234567@sms.example"]],
    ["o'neill@*", ["O’Neill@shop.example", "'o'neill@shop.example'"], ["oneill@shop.example"]],
    ["*@münchen.example", ["a@XN--MNCHEN-3YA.example", "a@MU\u0308NCHEN.example"], ["a@munchen.example"]],
    ["*@*.xn--p1ai", ["A <почта@пример.РФ>", "a@xn--e1afmkfd.xn--p1ai"]],
    ["*@straße.example", ["a@xn--strae-oqa.example"], ["a@strasse.example"]],
    ["sip:*@pbx.example", ["sip:100@pbx.example"]],
  ]);
  check("Sender", [
    ["*Jörg O'Neill*", ["=?windows-1252?Q?J=F6rg_O=92Neill?= <j@x.example>", '"JÖRG O\'NEILL" <j@x.example>']],
    ["Alerts <noreply@*>", ['"Alerts" <noreply@x.example>'], ["Billing <noreply@x.example>"]],
    ["* via List <*", ['"a@x.example via List" <list@y.example>']],
    ["mailer-daemon*", ["MAILER-DAEMON", "Mail System <MAILER-DAEMON@x.example>"]],
    ["+41 79*", ["+41\u00a079 123 45 67"]],
    ["*", ["", "<>", "undisclosed-recipients:;"]],
  ]);
});

describe("a pattern for text", () => {
  check("Subject", [
    ["*rückruf*", ["RÜCKRUF", "Ru\u0308ckruf", "Rück\u00adruf", "=?ISO-8859-1?Q?R=FCckruf?="], ["Ruckruf"]],
    ["größe", ["GRÖSSE", "GRÖẞE", "Grösse"]],
    ["iade*", ["İADE talebi", "I\u0307ade"]],
    ["*kırık*", ["KIRIK ürün"]],
    ["λογος*", ["ΛΟΓΟΣ", "ΛΟΓΟΣΤ"]],
    ["*σ", ["ΛΟΓΟΣ", "λογος"]],
    ["order 12*", ["Ｏｒｄｅｒ\u3000１２", "order\u202f12", "Order\r\n\t12", " order  123"], ["order12"]],
    ["*キャンセル*", ["ｷｬﾝｾﾙ"]],
    ["*ガス*", ["ｶﾞｽ"], ["カス"]],
    ["*profile*", ["Proﬁle", "pro\u200dfile"]],
    ['won\'t "start"', ["Won’t “start”", "won´t „start“", "wonʼt «start»"]],
    ["it’s *", ["It's broken"]],
    ["* - vip", ["Order – VIP", "Order\u00a0—\u00a0VIP"], ["non-VIP", "Order -VIP"]],
    ["e-mail*", ["E\u2011Mail", "e−mail"], ["e - mail"]],
    ["* art *", ["the art shop"], ["the cart shop", "smart"]],
    ["＊urgent＊", ["*URGENT*"], ["not urgent"]],
    ["a*a", ["aa"], ["a"]],
  ]);
  check("ChannelType", [["Email - Inbound", ["EMAIL\u00a0– Inbound", "email-inbound"], ["Email - Outbound"]]]);
});

describe("encoded words", () => {
  const cases = {
    "Re: =?utf-8?B?R3LDvMOfZQ==?= aus Bern": "Re: Grüße aus Bern",
    "=?utf-8?Q?Gr=C3?=\r\n =?UTF-8?Q?=BC=C3=9Fe?=": "Grüße",
    "=?utf-8?B?R3LD?= =?utf-8?B?vMOfZQ==?=": "Grüße",
    "=?utf-8?B?YUdyww==?= =?utf-8?B?vMOfZQ==?=": "aGrüße",
    "=?iso-8859-1?Q?Gr=FC?= =?utf-8?Q?=C3=9Fe?=": "Grüße",
    "=?utf-8*de?q?Gr=c3=bc=c3=9fe?=": "Grüße",
    "=?Windows-1252?Q?=9320_=80=94?=": "“20 €”",
    "=?koi8-r?B?8NLJ18XU?=": "Привет",
    "=?iso-2022-jp?B?GyRCRnxLXBsoQg==?= =?iso-2022-jp?B?GyRCOGwbKEI=?=": "日本語",
    "=?gb2312?B?xOO6ww==?=": "你好",
    "=?unknown-8bit?Q?plain_words?=": "plain words",
    "=?utf-8?Q?Gr=FC=DFe?=": "Gr\ufffd\ufffde",
    "=?utf-8?Q?Gr=C3=BC=C3=9Fe_aus_Z=C": "Grüße aus Z",
    "=?utf-8?Q?Gr=C3=BC?= =?utf-8?Q?=C3=9Fe?": "Grüße",
    "=?utf-8?B?R3LDvMOfZSBhd": "Grüße a",
    "is 2+2=?": "is 2+2=?",
    "=?utf-8?X?abc?=": "=?utf-8?X?abc?=",
  };
  for (const [header, shown] of Object.entries(cases)) {
    it(`show ${JSON.stringify(header)} as ${shown}`, () => expect(readable(header)).to.equal(shown));
  }

  it("are kept out of an error message when a step has decoded them", () => {
    expect(withoutCustomer("no rule for Grüße", { Subject: "=?utf-8?B?R3LDvMOfZQ==?=" })).to.equal(
      "no rule for [subject]",
    );
  });
});

describe("the name of an agent, a skill or a queue", () => {
  it("is the same in Siebel's capitals", () => {
    for (const name of ["weiß", "ışık", "Νίκος", "Tier – 2"]) {
      expect(foldName(name.toUpperCase())).to.equal(foldName(name));
    }
  });
});
