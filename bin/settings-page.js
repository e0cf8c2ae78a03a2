// Makes docs/settings.md from the config's schemas: npm run docs:settings
import { writeFileSync } from "node:fs";
import { formsOf, outlineOf } from "../src/config/outline.ts";
import { configSchema } from "../src/settings.ts";

const INTRODUCTION = `# Settings

<!-- Made from the schemas in src/ by \`npm run docs:settings\`. Change a description there. -->

Every key of the config. [Configuration](configuration.md#values) says how to write secrets, paths and durations.
\`[]\` stands for each item of a list, and \`<name>\` for a key of your choice. A required key is needed only if the key
above it is there.`;

/** The keys below `outline`, as the manual writes them: `groups[].name`, `router.queues.<name>.skills`. */
export function settingsBelow(outline, path = "") {
  // `{ file: path }` is a way to write a secret.
  if (outline.takes === "secret") return [];
  return formsOf(outline).flatMap(({ properties = {}, required = [], additionalProperties, items }) => {
    const children = Object.entries({ ...properties, ...(additionalProperties && { "<name>": additionalProperties }) });
    const below = children.flatMap(([name, inner]) => {
      const key = path ? `${path}.${name}` : name;
      return [{ key, outline: inner, isRequired: required.includes(name) }, ...settingsBelow(inner, key)];
    });
    return items ? settingsBelow(items, `${path}[]`) : below;
  });
}

const code = (value) => `\`${Array.isArray(value) ? `[${value.join(", ")}]` : value}\``;
const isLimit = (number) => Math.abs(number) < Number.MAX_SAFE_INTEGER;

function range({ minimum, exclusiveMinimum, maximum }) {
  if (isLimit(maximum)) return `, ${minimum} to ${maximum}`;
  if (isLimit(minimum)) return ` from ${minimum}`;
  return isLimit(exclusiveMinimum) ? ` above ${exclusiveMinimum}` : "";
}

const TYPES = { string: "text", integer: "whole number", number: "number", boolean: "`true`, `false`", object: "keys" };

function takes(outline) {
  if (outline.takes) return outline.takes;
  const forms = formsOf(outline);
  if (forms.length > 1) return [...new Set(forms.map(takes))].join("; or ");
  if (outline.items) return `list (${takes(outline.items)})`;
  const choices = outline.enum ?? (outline.const && [outline.const]);
  return choices?.map(code).join(", ") ?? `${TYPES[outline.type] ?? "anything"}${range(outline)}`;
}

function whenUnset({ outline, isRequired }) {
  const { unset, default: value } = outline;
  if (unset) return unset;
  if (value === undefined) return isRequired ? "required" : "none";
  return typeof value === "object" && Object.keys(value).length === 0 ? "none" : code(value);
}

/** Columns are not padded, so that one changed setting changes one line. */
function table(outline, path) {
  const rows = settingsBelow(outline, path)
    .filter((setting) => setting.outline.description)
    .map((setting) => [code(setting.key), takes(setting.outline), whenUnset(setting), setting.outline.description]);
  const lines = [["Key", "Takes", "Default", "Meaning"], Array(4).fill("---"), ...rows];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function section([name, outline]) {
  const forms = formsOf(outline);
  const heading = (form) => (forms.length > 1 ? [`### ${code(`${name}.type: ${form.properties.type.const}`)}`] : []);
  const tables = forms
    .filter((form) => settingsBelow(form).length > 0)
    .flatMap((form) => [...heading(form), table(form, name)]);
  return [`## ${code(name)}`, `${outline.description}.`, ...tables];
}

export function settingsPage() {
  const sections = Object.entries(outlineOf(configSchema).properties).flatMap(section);
  return `${[INTRODUCTION, ...sections].join("\n\n")}\n`;
}

if (process.argv[1] === import.meta.filename) {
  writeFileSync(new URL("../docs/settings.md", import.meta.url), settingsPage());
}
