// Sends calls: the cap on those in flight, and which session or login each one uses.
import pLimit from "p-limit";
import type { Context, Store } from "../base/context.ts";
import { Unavailable } from "../base/errors.ts";
import { HttpFailure, type createHttpClient, type HttpClient } from "../http/client.ts";
import { SOAP_CONTENT_TYPE, writeEnvelope } from "../soap/envelope.ts";
import { textElement } from "../soap/xml.ts";
import { Logins } from "./logins.ts";
import { readReply, type Reply, type Sent } from "./replies.ts";
import { firstActivityIn, soapAction, writeCredentials, writeInput, type Operation, type Pass } from "./requests.ts";
import { Sessions, type Session } from "./sessions.ts";
import type { SiebelTarget } from "./settings.ts";
import { LOGIN_REFUSED } from "./siebel.ts";

/** Room for 10,000 activities of 13 kB each. */
const LARGEST_SNAPSHOT = 128 * 2 ** 20;

/** Fits a row id's 15 characters, and is no activity's. */
const PROBE = textElement("MediaURL", "evtspool-probe");

/** A fault with an unknown code may be about the token, so a session that gives nothing else for this long goes. */
const LONGEST_FAULTING = 60_000;

/** Siebel logs in, answers and logs out, so that nothing is left open whatever the call's fate. */
const ONE_CALL: Pass = { keepOpen: false };

/** Gives the content of the `_Input` element, and is called just before each send. If it throws, nothing is sent. */
export type Compose = (settings: SiebelTarget) => string;

/** What belongs to one version of the settings. */
type Link = { settings: SiebelTarget; http: HttpClient; requests: number; keepsSessions: boolean };

const reachedSiebel = ({ kind }: Reply) => kind !== "outage" && kind !== "timeout" && kind !== "unclear";
const provesLogin = ({ kind }: Reply) => kind === "done" || kind === "missing" || kind === "conflict";

export class Connection {
  readonly logins: Logins;
  readonly #context: Context;
  readonly #openHttp: typeof createHttpClient;
  readonly #inFlight = pLimit(1);
  readonly #sessions: Sessions<Link>;
  /** Logins under way that will give a token. */
  readonly #opening = new Set<Promise<unknown>>();
  readonly #links = new Set<Link>();
  #link: Link;
  #lastOutage: { message: string } | undefined;
  #closed = false;

  constructor(settings: SiebelTarget, store: Store, context: Context, openHttp: typeof createHttpClient) {
    this.#context = context;
    this.#openHttp = openHttp;
    this.logins = new Logins(settings, store, context);
    this.#sessions = new Sessions(
      context.clock,
      (session) => this.#logOff(session),
      () => this.#closeOldLinks(),
    );
    this.#link = this.#open(settings);
  }

  get settings(): SiebelTarget {
    return this.#link.settings;
  }

  /** Calls in flight end as they began, and then their sessions are logged off. */
  reconfigure(settings: SiebelTarget): void {
    this.#link = this.#open(settings);
    this.logins.reconfigure(settings);
    this.#sessions.retireIdle();
    this.#closeOldLinks();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#sessions.close([...this.#opening]);
    for (const { http } of this.#links) http.close();
  }

  /** Throws Unavailable for an outage or a refused login; other faults are the caller's to judge. */
  call(operation: Operation, compose: Compose): Promise<Reply> {
    const outageBefore = this.#lastOutage;
    return this.#inFlight(async () => {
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
    return this.#inFlight(() => (signal.throwIfAborted(), this.#probeNow(outageBefore)));
  }

  /** Any fault of Siebel's own about the made-up id passes: a probe that could never succeed would stop all work. */
  async #probeNow(outageBefore: unknown): Promise<void> {
    const reply = await this.#callNow("QueryTaskById", () => PROBE, outageBefore);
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
    const idle = this.#sessions.take();
    const reply = idle && (await this.#inSession(idle, prepare));
    if (reply && reply.kind !== "expired") return reply;
    await this.#sessions.makeRoom();
    if (operation === "QueryTaskByStatus") return this.#snapshotWithPassword(prepare);
    const first = await this.logins.attempt(() => this.#logIn(prepare));
    if ("kind" in first) return first;
    const second = await this.#inSession(first, prepare);
    if (second.kind === "expired") throw this.#outage(second.cause);
    return second;
  }

  /**
   * Gives a session for the call, or else the call's reply. A login whose call faults gives no token to log off with,
   * and any call may fault. So a session is opened only by a query that has just worked without one.
   */
  async #logIn(prepare: () => Sent): Promise<Session<Link> | Reply> {
    if (!this.#link.keepsSessions) return this.#withPassword(prepare);
    const { operation, content } = prepare();
    const isQuery = operation === "QueryTaskById";
    const query = (): Sent => (prepare(), { operation: "QueryTaskById", content: firstActivityIn(content) ?? PROBE });
    const trial = await this.#withPassword(query);
    const { reply, session } = trial.kind === "done" ? await this.#openSession(query) : { reply: trial };
    if (!isQuery && session) return session;
    if (session) this.#putBack(session, true);
    return isQuery || reply.kind === "timeout" ? reply : this.#withPassword(prepare);
  }

  async #openSession(query: () => Sent): Promise<{ reply: Reply; session?: Session<Link> }> {
    const link = this.#link;
    if (!link.keepsSessions) return { reply: await this.#withPassword(query) };
    let session: Session<Link> | undefined;
    const opening = this.#exchange(link, query, { keepOpen: true }, (token) => {
      session = this.#sessions.add(link, token);
    });
    this.#opening.add(opening);
    try {
      const reply = await this.#judge(link, await opening, true);
      if (reply.kind === "done" && !session) {
        link.keepsSessions = false;
        this.#context.log.warn("Siebel's reply has no SessionToken, so it has to log in for every call until a reload");
      }
      return { reply, session };
    } catch (error) {
      if (session) this.#sessions.retire(session);
      throw error;
    } finally {
      this.#opening.delete(opening);
    }
  }

  /** It opens no session, and may take minutes. A password that is in doubt is tried with a short call first. */
  #snapshotWithPassword(prepare: () => Sent): Promise<Reply> {
    const probe = (): Sent => (prepare(), { operation: "QueryTaskById", content: PROBE });
    return this.logins.attemptLong(
      async () => {
        const reply = await this.#withPassword(probe);
        if (reply.kind === "timeout") throw this.#outage(reply.cause);
      },
      () => this.#withPassword(prepare),
    );
  }

  async #withPassword(prepare: () => Sent): Promise<Reply> {
    const link = this.#link;
    return this.#judge(link, await this.#exchange(link, prepare, ONE_CALL), true);
  }

  async #inSession(session: Session<Link>, prepare: () => Sent): Promise<Reply> {
    const { link, token } = session;
    const pass = { token, keepOpen: true };
    const reply = await this.#exchange(link, prepare, pass, (next) => (session.token = next)).catch((error) => {
      this.#putBack(session, true);
      throw error;
    });
    if (reply.kind === "expired" || reply.kind === "expired-or-login") {
      this.#sessions.forget(session);
      return { ...reply, kind: "expired" };
    }
    const now = this.#context.clock.elapsed();
    // After a time-out the session may still be busy, and after an outage it may have lost its database for good.
    const broken = reply.kind === "timeout" || reply.kind === "outage" || reply.kind === "login";
    const since = provesLogin(reply) ? undefined : (session.faultingSince ?? now);
    session.faultingSince = since;
    this.#putBack(session, !broken && now - (since ?? now) < LONGEST_FAULTING);
    return this.#judge(link, reply, false);
  }

  #putBack(session: Session<Link>, usable: boolean): void {
    if (usable && session.link === this.#link && !this.#closed) this.#sessions.keep(session);
    else this.#sessions.retire(session);
  }

  /** A log-off has to travel with some call, whose own fate does not matter. */
  async #logOff({ link, token }: Session<Link>): Promise<boolean> {
    const probe = (): Sent => ({ operation: "QueryTaskById", content: PROBE });
    return reachedSiebel(await this.#send(link, probe, { token, keepOpen: false }));
  }

  #outage(cause: string): Unavailable {
    // Not the error itself, whose stack would keep its caller in memory.
    this.#lastOutage = { message: `Siebel is unavailable: ${cause}` };
    return new Unavailable(this.#lastOutage.message);
  }

  #open(settings: SiebelTarget): Link {
    const { tls, proxy, timeout } = settings;
    const { clock, fence } = this.#context;
    const http = this.#openHttp({ tls, proxy, timeout, clock, fence });
    const keepsSessions = settings.auth === "session" && settings.username !== undefined;
    const link = { settings, http, requests: 0, keepsSessions };
    this.#links.add(link);
    this.#inFlight.concurrency = settings.concurrency;
    return link;
  }

  #closeOldLinks(): void {
    for (const link of this.#links) {
      if (link === this.#link || link.requests > 0 || this.#sessions.anyOn(link)) continue;
      this.#links.delete(link);
      link.http.close();
    }
  }

  /** `onToken` comes before the link can be closed as unused. */
  async #exchange(link: Link, prepare: () => Sent, pass: Pass, onToken?: (token: string) => void): Promise<Reply> {
    link.requests += 1;
    try {
      const reply = await this.#send(link, prepare, pass);
      if (reply.token) onToken?.(reply.token);
      this.#sessions.heard(reachedSiebel(reply));
      return reply;
    } finally {
      link.requests -= 1;
      this.#closeOldLinks();
    }
  }

  /** Throws for a refused login or an outage. */
  async #judge({ settings }: Link, reply: Reply, sentPassword: boolean): Promise<Reply> {
    if (reply.kind === "login" || reply.kind === "expired-or-login") {
      await this.logins.refused(settings, reply.cause);
      this.logins.check();
      throw new Unavailable(`${LOGIN_REFUSED}: ${reply.cause}`);
    }
    if (reply.kind === "outage" || reply.kind === "expired") throw this.#outage(reply.cause);
    if (sentPassword && provesLogin(reply)) await this.logins.accepted(settings);
    return reply;
  }

  async #send(link: Link, prepare: () => Sent, pass: Pass): Promise<Reply> {
    const { url, auth, username, password = "", snapshotTimeout, faults } = link.settings;
    const sent = prepare();
    const envelope = writeEnvelope(writeInput(sent.operation, sent.content), writeCredentials(link.settings, pass));
    try {
      const { status, headers, data } = await link.http.post(url, Buffer.from(envelope), {
        headers: { "Content-Type": SOAP_CONTENT_TYPE, Accept: "text/xml", SOAPAction: soapAction(sent.operation) },
        ...(auth === "basic" && username && { auth: { username, password } }),
        ...(sent.operation === "QueryTaskByStatus" && { timeout: snapshotTimeout, maxContentLength: LARGEST_SNAPSHOT }),
      });
      return await readReply({ status, contentType: String(headers["content-type"]), bytes: data }, sent, faults);
    } catch (error) {
      if (!(error instanceof HttpFailure)) throw error;
      // A firewall dropped the idle connection. Each try uses one up, so this ends.
      if (error.reusedConnection && ["ECONNRESET", "EPIPE"].includes(error.code))
        return this.#send(link, prepare, pass);
      if (error.code === "REPLY_TOO_LARGE") return { kind: "error", cause: error.message };
      if (error.code === "ETIMEDOUT") return { kind: "timeout", cause: `${error.message} (${error.code})` };
      const hint = /CERT|SIGNATURE/.test(error.code) ? "; check siebel.url and siebel.tls" : "";
      return { kind: "outage", cause: `${error.message} (${error.code})${hint}` };
    }
  }
}
