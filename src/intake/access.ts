// Who may post: the allow-list and the credentials.
import { BlockList, isIPv6 } from "node:net";
import { auth } from "hono/utils/basic-auth";
import { sameSecret } from "../http/listener.ts";
import { child, type XmlElement } from "../soap/xml.ts";
import type { IntakeSettings } from "./settings.ts";

type Credentials = { username: string; password: string };

const familyOf = (address: string) => (isIPv6(address) ? "ipv6" : "ipv4");

/** Gives a test of a sender's address. With no list, everyone passes. */
export function allowList(allow: string[] | undefined): (address: string | undefined) => boolean {
  if (!allow) return () => true;
  const list = new BlockList();
  for (const [address = "", prefix] of allow.map((entry) => entry.split("/"))) {
    if (prefix === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(prefix), familyOf(address));
  }
  return (address = "") => list.check(address, familyOf(address));
}

/** A clear-text UsernameToken. Names are matched without their namespace, so the 2002 draft and OASIS both work. */
function wsSecurityCredentials(header: XmlElement | undefined): Credentials | undefined {
  const token = child(child(header, "Security"), "UsernameToken");
  const [username, password] = [child(token, "Username"), child(token, "Password")];
  return username && password && { username: username.text.trim(), password: password.text };
}

function areRight(given: Credentials | undefined, { username, password }: IntakeSettings): boolean {
  const joined = (...parts: unknown[]) => JSON.stringify(parts);
  return given !== undefined && sameSecret(joined(given.username, given.password), joined(username, password));
}

/** Whether no credentials are needed, or the Authorization header has them. */
export function passesBasic(request: Request, settings: IntakeSettings): boolean {
  return settings.password === undefined || areRight(auth(request), settings);
}

export function passesWsSecurity(header: XmlElement | undefined, settings: IntakeSettings): boolean {
  return areRight(wsSecurityCredentials(header), settings);
}
