// From what was typed to what was meant. YAML guesses a type from a value's looks; here the setting decides.
import type { Scalar } from "yaml";
import { formsOf, type Outline } from "./outline.ts";

/** One value of the file. */
export class Written {
  readonly offset: number | undefined;
  readonly text: string;
  /** What YAML takes it for. */
  readonly guess: unknown;
  readonly isQuoted: boolean;
  /** What follows the # on its line. */
  readonly comment: string | undefined;
  /** A leading ! or &word that YAML took for a mark of its own, and that nothing refers to. */
  readonly lostMark: string | undefined;

  constructor(node: Scalar, file: string, aliases: Set<string>) {
    const [start, end] = node.range ?? [];
    const comment = /[ \t]*#(.*)/y;
    comment.lastIndex = end ?? file.length;
    this.offset = start;
    this.text = node.source ?? "";
    this.guess = node.value;
    this.isQuoted = node.type === "QUOTE_DOUBLE" || node.type === "QUOTE_SINGLE";
    // A block ends with its last line.
    this.comment = node.type?.startsWith("BLOCK") ? undefined : comment.exec(file)?.[1];
    this.lostMark = node.anchor && !aliases.has(node.anchor) ? "&" : node.tag === "!" ? "!" : undefined;
  }
}

/** A place in the config. It has an outline for each form of what is above it, and none if its key is unknown. */
type SettingPlace = { path: PropertyKey[]; outlines: Outline[]; role: "setting" | "entry" | "item" };
type Surroundings = {
  environment: NodeJS.ProcessEnv;
  complain: (written: Written, path: PropertyKey[], text: string) => void;
  /** A password stands in the file itself. */
  onPassword: (path: PropertyKey[]) => void;
};

const formsAt = ({ outlines }: SettingPlace) => outlines.flatMap(formsOf);
const hasType = (place: SettingPlace, ...types: string[]) =>
  formsAt(place).some(({ type }) => types.some((each) => each === type));
const isUnchecked = (place: SettingPlace) => formsAt(place).some(({ type }) => type === undefined);
const kindAt = ({ outlines }: SettingPlace) => outlines.find(({ takes }) => takes)?.takes;
/** Any character may be part of these, and nothing later shows that one was lost. */
const isFreeText = (place: SettingPlace) => ["pattern", "secret", "value"].includes(kindAt(place) ?? "");
const onlyOutlines = (found: unknown[]) => found.filter((each): each is Outline => typeof each === "object");

function below(place: SettingPlace, key: string | number): SettingPlace {
  const path = [...place.path, key];
  const forms = formsAt(place);
  if (isUnchecked(place)) return { path, outlines: [{}], role: "setting" };
  if (typeof key === "number") return { path, outlines: onlyOutlines(forms.map(({ items }) => items)), role: "item" };
  const entries = onlyOutlines(forms.map(({ additionalProperties }) => additionalProperties));
  if (entries.length > 0) return { path, outlines: entries, role: "entry" };
  return { path, outlines: onlyOutlines(forms.map(({ properties }) => properties?.[key])), role: "setting" };
}

const CURLY = "“”„‟‘’‚‛«»";

/** For a key too. A name may begin or end with such a mark, but hardly both. */
export const isInCurlyQuotes = (text: string) =>
  text.length > 1 && CURLY.includes(text.charAt(0)) && CURLY.includes(text.slice(-1));
export const CURLY_HELP = 'curly quotes would be part of it: type straight ones ("), around them if they belong to it';

/** Why a value without quotes may not be what its writer meant. */
function doubtAbout({ text, comment, lostMark }: Written, place: SettingPlace): string | undefined {
  if (isInCurlyQuotes(text)) return CURLY_HELP;
  if (/^[\u00a0\u200b]|[\u00a0\u200b]($|#)/.test(text))
    return "an invisible character would be part of it: delete that";
  if (!isFreeText(place)) return undefined;
  if (text === "") return "put a value that starts with | or > in quotes";
  if (CURLY.includes(text.charAt(0))) return CURLY_HELP;
  if (lostMark) return `put a value that starts with ${lostMark} in quotes`;
  if (comment === undefined || /^\$\{\w+\}$/.test(text)) return undefined;
  const isRemark = /^#*\s+\S/.test(comment) && !(kindAt(place) === "pattern" && comment.includes("*"));
  return isRemark ? undefined : "YAML cuts it at the #: put it in quotes, with the # inside them if that belongs to it";
}

/** Fills in `${NAME}`, where `$${NAME}` stands for itself. */
function withVariables(written: Written, place: SettingPlace, { environment, complain }: Surroundings): string {
  const refuse = (text: string) => complain(written, place.path, text);
  if (/(?<!\$)\$\{\w+:?[-?]/.test(written.text)) {
    refuse("a variable is written ${NAME}, of letters, digits and _, and has no default");
  }
  return written.text.replace(/\$(\$?)\{(\w+)\}/g, (whole, escaped: string, name: string) => {
    const value = escaped ? whole.slice(1) : environment[name];
    const fix = "set it, or write the value in its place";
    if (value === undefined) refuse(`the environment variable ${name} is not set: ${fix}`);
    else if (kindAt(place) === "pattern" && !value.trim()) refuse(`the environment variable ${name} is empty: ${fix}`);
    return value ?? "";
  });
}

const LOGIN_IN_URL = /:\/\/[^/@\s]*:[^/@\s]+@|[?&;]password=[^&;]/i;

/** A database's URL is a secret only with a login in it. A module's options are known by their names. */
function holdsPassword({ text }: Written, place: SettingPlace): boolean {
  const typed = text.replace(/(?<!\$)\$\{\w+\}/g, "");
  if (typed.trim() === "") return false;
  if (kindAt(place) === "secret") return !/^postgres(ql)?:/.test(typed) || LOGIN_IN_URL.test(typed);
  return (
    LOGIN_IN_URL.test(typed) || (isUnchecked(place) && /(password|secret|token)$/i.test(String(place.path.at(-1))))
  );
}

/** For no value, `null` and `~`. Undefined leaves the key out, so that its default holds. */
function readNothing(written: Written, place: SettingPlace, { complain }: Surroundings): unknown {
  const refuse = (text: string) => complain(written, place.path, text);
  const { text, comment = "", lostMark } = written;
  if (text === "" && lostMark) return refuse(`put a value that starts with ${lostMark} in quotes`);
  if (text === "" && /^[^\s#]/.test(comment)) return refuse("put a value that starts with # in quotes");
  if (place.outlines.length === 0 || (isUnchecked(place) && typeof place.path.at(-1) === "number")) return null;
  if (place.role === "entry" && hasType(place, "object")) return {};
  if (place.role === "setting" && !isFreeText(place) && !place.outlines.some(({ guards }) => guards)) return undefined;
  const found = text === "" ? "it has no value" : `YAML reads ${text} as no value`;
  const word = text !== "" && hasType(place, "string") ? " (in quotes, if you mean that word)" : "";
  const empty = kindAt(place) === "pattern" ? ', write "" for an empty field' : "";
  return refuse(`${found}: give it one${word}${empty}, or take it out if you mean to do without it`);
}

function readValue(written: Written, given: SettingPlace, surroundings: Surroundings): unknown {
  const refuse = (text: string) => surroundings.complain(written, given.path, text);
  // One value may stand for a list of one.
  const place = hasType(given, "array") ? { ...given, outlines: below(given, 0).outlines } : given;
  if (written.guess === null) {
    // NULL is a common value in Siebel's data, and Null is a name.
    const takesWords = hasType(place, "string") && [undefined, "pattern", "value"].includes(kindAt(place));
    const outlines = [...given.outlines, ...(hasType(place, "string") ? place.outlines : [])];
    if (!takesWords || !written.text.startsWith("N")) return readNothing(written, { ...given, outlines }, surroundings);
  }
  const text = withVariables(written, place, surroundings);
  if (holdsPassword(written, place)) surroundings.onPassword(place.path);
  if (isUnchecked(place)) return typeof written.guess === "string" ? text : written.guess;
  const doubt = written.isQuoted ? undefined : doubtAbout(written, place);
  if (doubt) return refuse(doubt);
  if (hasType(place, "string")) return text;

  const word = text.trim();
  if (hasType(place, "integer", "number")) {
    if (/^[1-9]\d{0,2}\.\d{3}$/.test(word)) return refuse("the point is a decimal point: write thousands without it");
    return word !== "" && Number.isFinite(Number(word)) ? Number(word) : text;
  }
  return /^(true|yes|on|false|no|off)$/i.test(word) ? /^(t|y|on)/i.test(word) : text;
}

function readAt(value: unknown, place: SettingPlace, surroundings: Surroundings): unknown {
  if (value instanceof Written) return readValue(value, place, surroundings);
  if (Array.isArray(value)) return value.map((item, index) => readAt(item, below(place, index), surroundings));
  const entries = Object.entries(value ?? {}).map(([key, inner]) => [
    key,
    readAt(inner, below(place, key), surroundings),
  ]);
  return Object.fromEntries(entries.filter(([, inner]) => inner !== undefined));
}

/** Gives lists and maps like those of `tree`, with each `Written` in it read as its setting wants. */
export function readWritten(tree: unknown, outline: Outline, surroundings: Surroundings): unknown {
  return readAt(tree, { path: [], outlines: [outline], role: "setting" }, surroundings) ?? {};
}
