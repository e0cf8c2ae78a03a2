// What a node tells the others of itself.
import { createHash } from "node:crypto";
import { hostname } from "node:os";
import { basename } from "node:path";
import type { ClusterSettings } from "../cluster/settings.ts";
import type { Config } from "../settings.ts";

export const nodeName = ({ name }: ClusterSettings, root: string): string => name ?? `${hostname()}:${root}`;

export function advertised({ advertise }: ClusterSettings, host: string): string {
  return advertise ?? (host === "0.0.0.0" || host === "::" ? hostname() : host);
}

/** Without secrets, and without what may differ from host to host: where the files lie. */
function comparable(key: string, value: unknown): unknown {
  if (key === "password" || key === "path" || key === "tls" || key === "proxy") return undefined;
  return key === "module" && typeof value === "string" ? basename(value) : value;
}

const digestOf = (value: unknown) => createHash("sha256").update(JSON.stringify(value, comparable)).digest("base64url");

export function configDigests({ groups, sharedSenders, calendars, router }: Config): Record<string, string> {
  return { groups: digestOf([groups, sharedSenders]), calendars: digestOf(calendars), router: digestOf(router) };
}
