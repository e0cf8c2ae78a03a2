import { BadInput } from "../base/errors.ts";

export function readJsonRecords(text: string): unknown[] {
  try {
    return [JSON.parse(text) as unknown].flat();
  } catch {
    throw new BadInput("the JSON is malformed or cut short");
  }
}
