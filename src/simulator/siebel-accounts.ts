// The simulated Siebel's one account, and its sessions.
import { randomUUID } from "node:crypto";
import type { Clock } from "../base/clock.ts";
import { child, type XmlElement } from "../soap/xml.ts";
import { fault } from "./siebel-faults.ts";

const LOCKS_AT = 10;
const IDLE_LIMIT = 900_000;

function credentialsIn(header: XmlElement | undefined, authorization = ""): string | undefined {
  const security = child(child(header, "Security"), "UsernameToken");
  const username = child(security, "Username") ?? child(header, "UsernameToken");
  const password = child(security, "Password") ?? child(header, "PasswordText");
  if (username) return `${username.text}:${password?.text}`;
  return authorization.startsWith("Basic ") ? Buffer.from(authorization.slice(6), "base64").toString() : undefined;
}

/** One of the server's tasks. It lasts while a call runs in it, and for as long as its token is good. */
type ServerTask = { token: string; goodUntil: number; calls: number };

/** A call's stay in a session. `token` is for the next call, if the session was asked to stay open. */
type Admitted = { token: string | undefined; end(): void };

export class SiebelAccount {
  readonly #sessions = new Map<string, ServerTask>();
  readonly #clock: Clock;
  readonly #sessionLimit: number;
  mostSessions = 0;
  logOffs = 0;
  readonly username: string | undefined;
  password: string | undefined;
  logins = 0;
  failedLogins = 0;
  failedInARow = 0;

  /** Without a username, anyone may call. */
  constructor(username: string | undefined, password: string | undefined, sessionLimit: number, clock: Clock) {
    this.#sessionLimit = sessionLimit;
    this.#clock = clock;
    this.username = username;
    this.password = password;
  }

  get locked(): boolean {
    return this.failedInARow >= LOCKS_AT;
  }

  get openSessions(): number {
    const now = this.#clock.elapsed();
    for (const { token, goodUntil, calls } of this.#sessions.values()) {
      if (calls === 0 && goodUntil <= now) this.#sessions.delete(token);
    }
    return this.#sessions.size;
  }

  expireTokens(): void {
    for (const session of this.#sessions.values()) session.goodUntil = -Infinity;
  }

  /** Throws a fault. A session outlives a fault of its call, even one whose caller never learns the token. */
  admit(header: XmlElement | undefined, authorization: string | undefined, databaseDown: boolean): Admitted {
    const now = this.#clock.elapsed();
    const used = child(header, "SessionToken")?.text;
    if (used === undefined && databaseDown) throw fault("databaseUnreachable");
    const session = used === undefined ? this.#open(credentialsIn(header, authorization)) : this.#sessions.get(used);
    if (!session || session.goodUntil <= now) throw fault("expired");
    const staysOpen = child(header, "SessionType")?.text === "Stateless";
    if (used !== undefined && !staysOpen) this.logOffs += 1;
    session.goodUntil = staysOpen ? now + IDLE_LIMIT : -Infinity;
    session.calls += 1;
    return { token: staysOpen ? session.token : undefined, end: () => void (session.calls -= 1) };
  }

  #open(credentials: string | undefined): ServerTask {
    if (this.openSessions >= this.#sessionLimit) throw fault("serverFull");
    this.#logIn(credentials);
    const session = { token: randomUUID(), goodUntil: Infinity, calls: 0 };
    this.#sessions.set(session.token, session);
    this.mostSessions = Math.max(this.mostSessions, this.#sessions.size);
    return session;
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
