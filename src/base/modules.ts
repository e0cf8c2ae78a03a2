import { pathToFileURL } from "node:url";
import { messageOf, UserError } from "./errors.ts";

/** The default export of a user's module. `role` names it in a message, such as "router module". */
export async function loadFunction<F>(path: string, role: string): Promise<F> {
  let exported: unknown;
  try {
    exported = ((await import(pathToFileURL(path).href)) as { default?: unknown }).default;
  } catch (error) {
    throw new UserError(`Cannot load the ${role}, ${path}: ${messageOf(error)}`);
  }
  if (typeof exported === "function") return exported as F;
  throw new UserError(`The ${role}, ${path}, must have a function as its default export.`);
}
