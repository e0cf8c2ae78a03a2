// The parsers that are the project's own, each with the pieces of its syntax and the errors that it may throw.
import { expect } from "chai";
import fc from "fast-check";
import { BadInput } from "../../src/base/errors.ts";
import { readIdList } from "../../src/cli/shared/id-list.ts";
import { readPropertySet } from "../../src/kafka/property-set.ts";
import { NotOurs, parseEventFile, Unreadable } from "../../src/spool/event-file.ts";
import { decodeKey, isDropName, parseFileName } from "../../src/spool/names.ts";
import { ruleMatcher } from "../../src/task/matching.ts";
import { compileQuery } from "../../src/task/query.ts";
import { ANY_STYLE, parseTime } from "../../src/task/time.ts";
import { foldTask } from "../../src/workflow/task-state.ts";
import { sampleTask } from "./tasks.js";

const ID = "20300101T000000000-00abcdef";
const HEADER = `${JSON.stringify({ format: 1, event: `${ID}_1-A`, source: "api", task: sampleTask("1-A") })}\n`;
const FACTS = [
  { fact: "status", status: "01" },
  { fact: "step", step: "a", fields: { Subject: {} } },
  { fact: "outcome", ticket: `${ID}.1` },
  { fact: "outcome", ticket: `${ID}.1`, outcome: { type: "returned" } },
  { fact: "error", state: "error" },
  { fact: "note" },
].map((fact) => `${JSON.stringify(fact)}\n`);
const MAIL = [
  ...Array.from("a@.+*<>\"'(),;:[]\\ \n?=-_"),
  "\r\n ",
  "=?utf-8?q?",
  "=?utf-8?b?",
  "?=",
  "=C3",
  "xn--",
  "smtp:",
  "a@b.cd",
];
const UNICODE = ["İ", "ß", "\u0301", "\u0323", "\u200b", "\u00a0", "\ud83d", "＠", "ﷺ"];

const matches = (pattern, value) =>
  ["Sender", "Subject", "ChannelType"].map((field) =>
    ruleMatcher([{ match: { [field]: [pattern] } }])({ [field]: value }),
  );
const finds = (words, value) => [compileQuery(words)?.inText(value), compileQuery(words)?.inAddresses(value)];

export const PARSERS = {
  "an event's file": {
    read: (text) => foldTask(parseEventFile(Buffer.from(text))),
    errors: [Unreadable, NotOurs],
    starts: [HEADER, `\ufeff${HEADER}`, HEADER.slice(0, 40), '{"format":'],
    pieces: [...FACTS, ...Array.from('{}[]"\\:,1 \n\r\0é'), '"fact"', "null"],
  },
  "a file's name": {
    read: (text) => [parseFileName(text) && decodeKey(parseFileName(text)), isDropName(text)],
    starts: [`${ID}_`, `${ID}_drop+`],
    pieces: [...Array.from("a_+.~%-\né"), "%C3", "%FF", ".evt", ".retry"],
  },
  "a time": {
    read: (text) => parseTime(text, ANY_STYLE),
    starts: ["2030-11-04T09:30", "04.11.2030 ", "11/04/2030 9:30"],
    pieces: [...Array.from("/.-:+ TZ,[]09\n"), " PM", "UTC"],
  },
  "a property set": {
    read: readPropertySet,
    errors: [BadInput],
    starts: ["{", '{ p["a"] = "', '{"properties":{', '{"children":['],
    pieces: [...Array.from('{}p[]"\\=;:, \n\0a'), "{}", 'p["a"] = "b";', 'p["__proto__"]="";', '"a":1', "null"],
  },
  "a pattern": {
    read: (text) => [matches(text, "Anna <a@b.cd>"), finds(text, "Anna <a@b.cd>")],
    starts: ["*"],
    pieces: [...MAIL, ...UNICODE],
  },
  "a field that is matched": {
    read: (text) => [matches("*a*b*", text), finds("a@b.cd", text), finds("a b", text)],
    starts: ["Anna <", "=?utf-8?q?"],
    pieces: [...MAIL, ...UNICODE],
  },
  "a list of ids": {
    read: (text) => readIdList(Buffer.from(text)),
    errors: [BadInput],
    starts: ["Id\n", "Subject;Id\n"],
    pieces: [...Array.from(',;\t|"= \n#-.1a\u200b'), "1-A", "Id"],
  },
};

/** Fails on any error but one that the parser promises, and on one that does not say what is wrong. */
export function readOrRefuse({ read, errors = [] }, text) {
  try {
    read(text);
  } catch (error) {
    if (!errors.some((kind) => error instanceof kind)) throw error;
    expect(error.message)
      .to.match(/\w+ \w+/)
      .and.not.match(/undefined|\[object|NaN/);
  }
}

/** Mostly pieces of its syntax, since random text would be refused at its first character. */
export function textsOf({ starts, pieces }) {
  const unit = fc.oneof(
    { arbitrary: fc.constantFrom(...pieces), weight: 9 },
    { arbitrary: fc.string({ unit: "binary", maxLength: 2 }), weight: 1 },
  );
  return fc.tuple(fc.constantFrom("", ...starts), fc.string({ unit, maxLength: 12 })).map((parts) => parts.join(""));
}

/** A start, a run that can be repeated to any length, and an end: the inputs on which a parser may backtrack. */
export function shapesOf({ starts, pieces }) {
  const run = (minLength, maxLength) => fc.string({ unit: fc.constantFrom(...pieces), minLength, maxLength });
  return fc.record({ start: fc.constantFrom("", ...starts), middle: run(1, 3), end: run(0, 3) });
}

export const stretch = ({ start, middle, end }, length) =>
  start + middle.repeat(Math.ceil(length / middle.length)) + end;
