// Any web page can make the administrator's browser send requests to a port on the administrator's machine.
import type { IncomingMessage } from "node:http";

/** Whether a page of another origin sent this. Programs send neither header, and a link may lead here from anywhere. */
export function isFromOtherPage({ headers, method }: IncomingMessage): boolean {
  const site = headers["sec-fetch-site"];
  if (site === undefined) return headers.origin !== undefined && URL.parse(headers.origin)?.host !== headers.host;
  if (site === "same-origin" || site === "none") return false;
  return !(method === "GET" && headers["sec-fetch-mode"] === "navigate" && headers["sec-fetch-dest"] === "document");
}

/** The name that the sender used for this machine, without the port. */
export function nameUsed({ headers }: IncomingMessage): string {
  return headers.host?.replace(/:\d+$/, "") ?? "localhost";
}
