// What each key of the config takes, as JSON Schema.
import { z } from "zod";

export type Outline = z.core.JSONSchema.JSONSchema & z.GlobalMeta;

export function outlineOf(schema: z.ZodType): Outline {
  return z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    // zod leaves out the default of a value that is transformed.
    override({ zodSchema: { _zod }, jsonSchema }) {
      if ("defaultValue" in _zod.def) jsonSchema.default = _zod.def.defaultValue;
    },
  });
}

/** Each way in which the value may be written. */
export function formsOf(outline: Outline): Outline[] {
  return (outline.anyOf ?? outline.oneOf)?.flatMap(formsOf) ?? [outline];
}
