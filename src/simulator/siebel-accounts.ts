// The simulated Siebel's one account, and its sessions.
import { randomUUID } from "node:crypto";
import { child, type XmlElement } from "../soap/xml.ts";
import { fault } from "./siebel-faults.ts";

const LOCKS_AT = 10;

function credentialsIn(header: XmlElement | undefined, authorization = ""): string | undefined {
  const security = child(child(header, "Security"), "UsernameToken");
  const username = child(security, "Username") ?? child(header, "UsernameToken");
  const password = child(security, "Password") ?? child(header, "PasswordText");
  if (username) return `${username.text}:${password?.text}`;
  return authorization.startsWith("Basic ") ? Buffer.from(authorization.slice(6), "base64").toString() : undefined;
}

export class Account {
  readonly tokens = new Set<string>();
  readonly username: string | undefined;
  password: string | undefined;
  logins = 0;
  failedLogins = 0;
  failedInARow = 0;

  /** Without a username, anyone may call. */
  constructor(username: string | undefined, password: string | undefined) {
    this.username = username;
    this.password = password;
  }

  get locked(): boolean {
    return this.failedInARow >= LOCKS_AT;
  }

  /** Gives the token for the next call, if a session was asked for. Throws a fault. */
  admit(header: XmlElement | undefined, authorization: string | undefined): string | undefined {
    const used = child(header, "SessionToken")?.text;
    if (used === undefined) this.#logIn(credentialsIn(header, authorization));
    else if (!this.tokens.has(used)) throw fault("expired");
    if (child(header, "SessionType")?.text !== "Stateless") return undefined;
    const token = used ?? randomUUID();
    this.tokens.add(token);
    return token;
  }

  #logIn(credentials: string | undefined): void {
    if (this.locked || (this.username !== undefined && credentials !== `${this.username}:${this.password}`)) {
      const refusal = fault(this.locked ? "locked" : "badLogin");
      this.failedLogins += 1;
      this.failedInARow += 1;
      throw refusal;
    }
    this.logins += 1;
    this.failedInARow = 0;
  }
}
