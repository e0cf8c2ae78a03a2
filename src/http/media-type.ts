import { MIMEType } from "node:util";

/** Undefined for a Content-Type that is missing or malformed. */
export function parseMediaType(header = ""): MIMEType | undefined {
  try {
    return new MIMEType(header);
  } catch {
    return undefined;
  }
}

export const charsetOf = (type: MIMEType | undefined) => type?.params.get("charset") ?? undefined;
