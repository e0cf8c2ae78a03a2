// Siebel answers every failure with HTTP 500, faultcode "Server" and localised text: only the codes tell causes apart.

export const FAULT_KINDS = [
  /** Nothing can be done until Siebel is back. */
  "outage",
  /** The password was refused. */
  "login",
  /** The session token lapsed: log in again. */
  "expired",
  /** "expired" if a token was sent, "login" if a password was. */
  "expired-or-login",
  /** Someone else wrote the row at the same moment; a fresh try works. */
  "conflict",
  /** An outage if the probe fails too, otherwise "error". */
  "unclear",
  /** No such record. */
  "missing",
  /** This row's or this query's own fault. */
  "error",
] as const;
export type FaultKind = (typeof FAULT_KINDS)[number];

/** `cause` is for logs and mails: our own words and Siebel's codes, never Siebel's text, which can quote a record. */
export type Fault = { kind: FaultKind; cause: string };

/** A code that ends in `*` stands for all that begin so. With `inside`, the fault must have that code too. */
type Rule = { codes: string[]; inside?: string; kind: FaultKind; meaning: string };

/** Wraps what the database said to a login. */
const AT_LOGIN = "SBL-SEC-10018";

/** ODBC's state for a time-out. SQL Server's driver may give only its words for it. */
const TIMED_OUT = "HYT00";
const TIMED_OUT_WORDS = /\btimeout expired\b/gi;

/** The first rule that matches any code wins. Wrappers such as SBL-BPR-00162 are left out, so their contents decide. */
const RULES: Rule[] = [
  // Before "login": without its database Siebel cannot check a password, and may say that it was wrong.
  {
    codes: ["ORA-03113", "ORA-03114", "ORA-125*", "ORA-01033", "ORA-01034", "ORA-01089"],
    kind: "outage",
    meaning: "its database is down",
  },
  { codes: ["ORA-12170", "ORA-03135"], kind: "outage", meaning: "it cannot reach its database" },
  { codes: ["ORA-00257", "ORA-00020"], kind: "outage", meaning: "its database is out of log space or processes" },
  {
    codes: [TIMED_OUT, "HYT01", "S1T00", "08001", "08S01"],
    inside: AT_LOGIN,
    kind: "outage",
    meaning: "it cannot reach its database",
  },
  { codes: ["ORA-28000"], kind: "login", meaning: "the account is locked" },
  { codes: ["ORA-28001"], kind: "login", meaning: "the password has expired" },
  {
    codes: ["SBL-UIF-00272", "SBL-SEC-10007", "SBL-DAT-00446", "ORA-01017"],
    kind: "login",
    meaning: "wrong username or password",
  },
  {
    codes: ["SBL-SMI-00114", "SBL-SMI-00101", "SBL-SSM-00003", "SBL-NET-01218", "10879185"],
    kind: "outage",
    meaning: "its server is full or unreachable",
  },
  { codes: ["SBL-UIF-00335", "SBL-SSM-00005", "SBL-SCB-00011"], kind: "outage", meaning: "its server is busy or down" },
  { codes: ["SBL-EAI-04313"], kind: "outage", meaning: "the inbound web service is missing or inactive; activate it" },
  { codes: ["SBL-UIF-00880"], kind: "expired", meaning: "the session has expired" },
  // A refusal that passed for a row's fault would be retried until the account locked, so all security codes count.
  { codes: ["10944642", "SBL-SEC-*"], kind: "expired-or-login", meaning: "the login or session was not accepted" },
  { codes: ["SBL-DAT-00523"], kind: "conflict", meaning: "another user keeps changing the activity" },
  {
    codes: ["SBL-DAT-00500"],
    kind: "error",
    meaning: "over 10,000 activities match; Siebel's administrator must give the query a ForwardOnly cursor",
  },
  { codes: ["SBL-EAI-04127"], kind: "error", meaning: "its integration object lacks a field that was sent; add it" },
  { codes: ["SBL-EAI-13011"], kind: "error", meaning: "a value is too long for its field" },
  { codes: ["SBL-DBC-001*"], kind: "unclear", meaning: "a database error" },
  { codes: ["SBL-EAI-04378", "SBL-EAI-04403"], kind: "missing", meaning: "it has no such activity" },
];

const WORD = /\b[A-Z0-9]+(?:-[A-Z0-9]+)*\b/g;
const CODE = /^(SBL-[A-Z]{3}|ORA|BEA|OSB)-\d{5,6}$/;
const MOST_CODES_SHOWN = 6;

function matches({ codes }: Rule, word: string): boolean {
  return codes.some((code) => (code.endsWith("*") ? word.startsWith(code.slice(0, -1)) : word === code));
}

/**
 * Finds the codes wherever they stand in a fault's `text`. Faults quote what was `sent`, so a word from there is no
 * code: an activity may well have the id 10944642.
 */
export function classify(text: string, sent: string, siteCodes: Record<string, FaultKind>): Fault {
  const siteRules = Object.entries(siteCodes).map(([code, kind]) => ({
    codes: [code],
    kind,
    meaning: `"${kind}" by siebel.faults`,
  }));
  const quoted = new Set(sent.match(WORD));
  const words = [...new Set(text.replace(TIMED_OUT_WORDS, TIMED_OUT).match(WORD))].filter((word) => !quoted.has(word));
  const applies = (each: Rule) =>
    (!each.inside || words.includes(each.inside)) && words.some((word) => matches(each, word));
  const rule = [...siteRules, ...RULES].find(applies);
  const codes = words.filter((word) => CODE.test(word) || (rule && matches(rule, word)));
  const shown = codes.slice(0, MOST_CODES_SHOWN).join(", ") || "no code";
  if (rule) return { kind: rule.kind, cause: `${rule.meaning} (${shown})` };
  // Without a code of Siebel's, the fault may come from a service bus that cannot reach it.
  const kind = codes.some((code) => code.startsWith("SBL-")) ? "error" : "unclear";
  return { kind, cause: `a fault; see the log of its EAI object manager (${shown})` };
}
