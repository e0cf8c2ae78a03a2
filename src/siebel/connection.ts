// Sends calls: the cap on those in flight, and session tokens with their renewal.
import pLimit from "p-limit";
import type { Context, Store } from "../base/context.ts";
import { Unavailable } from "../base/errors.ts";
import { HttpFailure, type createHttpClient, type HttpClient } from "../http/client.ts";
import { SOAP_CONTENT_TYPE, writeEnvelope } from "../soap/envelope.ts";
import { textElement } from "../soap/xml.ts";
import { Logins } from "./logins.ts";
import { readReply, type Reply, type Sent } from "./replies.ts";
import { soapAction, writeCredentials, writeInput, type Operation } from "./requests.ts";
import type { SiebelTarget } from "./settings.ts";
import { LOGIN_REFUSED } from "./siebel.ts";

/** Room for 10,000 activities of 13 kB each. */
const LARGEST_SNAPSHOT = 128 * 2 ** 20;

/** Fits a row id's 15 characters, and is no activity's. */
const PROBE_ID = "evtspool-probe";

/** Gives the content of the `_Input` element, and is called just before each send. If it throws, nothing is sent. */
export type Compose = (settings: SiebelTarget) => string;

/** What belongs to one version of the settings. A token serves one call at a time; `tokens` holds the idle ones. */
type Link = { settings: SiebelTarget; http: HttpClient; tokens: string[] };

export class Connection {
  readonly logins: Logins;
  readonly #context: Context;
  readonly #openHttp: typeof createHttpClient;
  readonly #sessions = pLimit(1);
  readonly #opened: HttpClient[] = [];
  #link: Link;
  #lastOutage: { message: string } | undefined;
  #closed = false;

  constructor(settings: SiebelTarget, store: Store, context: Context, openHttp: typeof createHttpClient) {
    this.#context = context;
    this.#openHttp = openHttp;
    this.logins = new Logins(settings, store, context);
    this.#link = this.#open(settings);
  }

  get settings(): SiebelTarget {
    return this.#link.settings;
  }

  /** Calls in flight end as they began. */
  reconfigure(settings: SiebelTarget): void {
    this.#link = this.#open(settings);
    this.logins.reconfigure(settings);
  }

  close(): void {
    this.#closed = true;
    for (const http of this.#opened) http.close();
  }

  /** Throws Unavailable for an outage or a refused login; other faults are the caller's to judge. */
  call(operation: Operation, compose: Compose): Promise<Reply> {
    const outageBefore = this.#lastOutage;
    return this.#sessions(async () => {
      const reply = await this.#callNow(operation, compose, outageBefore);
      // In the same turn, or it would wait behind calls that may each sit out a time-out.
      if (reply.kind === "unclear" || reply.kind === "timeout") await this.#probeNow(outageBefore);
      return reply.kind === "timeout"
        ? { ...reply, cause: `it answers other calls but not this one: ${reply.cause}` }
        : reply;
    });
  }

  probe(signal: AbortSignal): Promise<void> {
    const outageBefore = this.#lastOutage;
    return this.#sessions(() => (signal.throwIfAborted(), this.#probeNow(outageBefore)));
  }

  /** Any fault of Siebel's own about the made-up id passes: a probe that could never succeed would stop all work. */
  async #probeNow(outageBefore: unknown): Promise<void> {
    const reply = await this.#callNow("QueryTaskById", () => textElement("MediaURL", PROBE_ID), outageBefore);
    if (reply.kind === "unclear" || reply.kind === "timeout") throw this.#outage(reply.cause);
  }

  async #callNow(operation: Operation, compose: Compose, outageBefore: unknown): Promise<Reply> {
    const prepare = (): Sent => {
      if (this.#closed) throw new Unavailable("the connection to Siebel is closed");
      this.logins.check();
      // Otherwise each call in the queue would sit out a time-out of its own.
      if (this.#lastOutage !== outageBefore) throw new Unavailable(this.#lastOutage?.message);
      return { operation, content: compose(this.settings) };
    };
    await this.logins.ready();
    const token = this.#link.tokens.pop();
    const reply = token === undefined ? undefined : await this.#exchange(prepare, token);
    if (reply && reply.kind !== "expired") return reply;
    return this.logins.attempt(() => this.#exchange(prepare, undefined));
  }

  #outage(cause: string): Unavailable {
    // Not the error itself, whose stack would keep its caller in memory.
    this.#lastOutage = { message: `Siebel is unavailable: ${cause}` };
    return new Unavailable(this.#lastOutage.message);
  }

  #open(settings: SiebelTarget): Link {
    const { tls, proxy, timeout } = settings;
    const http = this.#openHttp({ tls, proxy, timeout, clock: this.#context.clock });
    this.#opened.push(http);
    this.#sessions.concurrency = settings.concurrency;
    return { settings, http, tokens: [] };
  }

  async #exchange(prepare: () => Sent, token: string | undefined): Promise<Reply> {
    const link = this.#link;
    const { settings } = link;
    const reply = await this.#send(link, prepare, token);
    if (token && (reply.kind === "expired" || reply.kind === "expired-or-login")) return { ...reply, kind: "expired" };
    if (reply.kind === "login" || reply.kind === "expired-or-login") {
      await this.logins.refused(settings, reply.cause);
      this.logins.check();
      throw new Unavailable(`${LOGIN_REFUSED}: ${reply.cause}`);
    }
    if (reply.kind === "outage" || reply.kind === "expired") throw this.#outage(reply.cause);
    // A fault with an unknown code may be about the token, so only a fresh one is kept after it.
    const loggedIn = reply.kind === "done" || reply.kind === "missing" || reply.kind === "conflict";
    const next = reply.token ?? (loggedIn ? token : undefined);
    if (next && settings.auth === "session" && settings.username) link.tokens.push(next);
    if (loggedIn && !token) await this.logins.accepted(settings);
    return reply;
  }

  async #send(link: Link, prepare: () => Sent, token: string | undefined): Promise<Reply> {
    const { url, auth, username, password = "", snapshotTimeout, faults } = link.settings;
    const sent = prepare();
    const envelope = writeEnvelope(writeInput(sent.operation, sent.content), writeCredentials(link.settings, token));
    try {
      const { status, headers, data } = await link.http.post<Buffer>(url, Buffer.from(envelope), {
        headers: { "Content-Type": SOAP_CONTENT_TYPE, Accept: "text/xml", SOAPAction: soapAction(sent.operation) },
        ...(auth === "basic" && username && { auth: { username, password } }),
        ...(sent.operation === "QueryTaskByStatus" && { timeout: snapshotTimeout, maxContentLength: LARGEST_SNAPSHOT }),
      });
      return await readReply({ status, contentType: String(headers["content-type"]), bytes: data }, sent, faults);
    } catch (error) {
      if (!(error instanceof HttpFailure)) throw error;
      // A firewall dropped the idle connection. Each try uses one up, so this ends.
      if (error.reusedConnection && ["ECONNRESET", "EPIPE"].includes(error.code))
        return this.#send(link, prepare, token);
      if (error.code === "REPLY_TOO_LARGE") return { kind: "error", cause: error.message };
      if (error.code === "ETIMEDOUT") return { kind: "timeout", cause: `${error.message} (${error.code})` };
      const hint = /CERT|SIGNATURE/.test(error.code) ? "; check siebel.url and siebel.tls" : "";
      return { kind: "outage", cause: `${error.message} (${error.code})${hint}` };
    }
  }
}
