// A Cisco CCP to try evtspool with: the Task API and the administrator's search, over HTTP on the loopback address.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { systemClock, type Clock } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import { parseXml } from "../soap/small-document.ts";
import { startCcpAgents } from "./ccp-agents.ts";
import { Contacts, type Contact, type ContactRules, type NewContact } from "./ccp-contacts.ts";
import * as xml from "./ccp-xml.ts";

type CcpSimulatorOptions = ContactRules & {
  /** Automatic agents take and finish tasks within seconds. Otherwise, move tasks through `contacts`. */
  agents?: "automatic" | "manual";
  clock?: Clock;
  /** Milliseconds until the search shows a new task. Default 1,000. */
  indexDelay?: number;
  /** Further requests within an hour get a 503. Default 15,000. */
  requestsPerHour?: number;
};

type SimulatedRequest = { method: string; path: string; at: number; authorized: boolean };
type SimulatedReply = { status: number; body?: string; location?: string };

const FEED = /^\/ccp(\/rest)?\/task\/feed\/(\w+)$/;
const TASK = /^\/ccp(?:\/rest)?\/task\/contact\/(\w+)$/;
const ADMIN = "/ccp-webapp/ccp";
const FEED_ID = "100000";
const LAPSE = 5 * 60_000;
const HOUR = 60 * 60_000;
const LOCK = 30 * 60_000;

class CcpSimulator {
  readonly contacts: Contacts;
  /** Those of the last hour. */
  readonly requests: SimulatedRequest[] = [];
  readonly username = "ccp-admin";
  password = randomBytes(12).toString("hex");
  /** In a row. Five lock the account for 30 minutes. */
  failedLogins = 0;
  indexDelay: number;
  /** The caller's address is not on the allow-list. */
  forbidden = false;
  /** QUEUED and agentID, or queued and agentId. */
  capitals = true;
  /** The server that Location headers and links name, as when CCP is behind a proxy. */
  advertisedUrl: string | undefined;
  /** Awaited after a request has taken effect. It may give another reply, or "drop" for none at all. */
  beforeReply:
    | ((request: SimulatedRequest) => Promise<SimulatedReply | "drop" | void> | SimulatedReply | "drop" | void)
    | undefined;

  readonly #options: CcpSimulatorOptions;
  readonly #clock: Clock;
  readonly #server = http.createServer();
  readonly #stopAgents: (() => void) | undefined;
  #port = 0;
  #lockedUntil = -Infinity;

  constructor(options: CcpSimulatorOptions) {
    this.#options = options;
    this.#clock = options.clock ?? systemClock;
    this.indexDelay = options.indexDelay ?? 1000;
    this.contacts = new Contacts(options, this.#clock);
    if (options.agents === "automatic") this.#stopAgents = startCcpAgents(this.contacts, this.#clock);
    this.#server.on("request", (request, response) => {
      const chunks: Buffer[] = [];
      request.on("data", (chunk: Buffer) => chunks.push(chunk));
      request.on("end", () => void this.#serve(request, Buffer.concat(chunks).toString(), response));
    });
  }

  get url(): string {
    return `http://127.0.0.1:${this.#port}`;
  }

  get feedUrl(): string {
    return `${this.url}/ccp/task/feed/${FEED_ID}`;
  }

  /** Every task ever created with this title, oldest first. */
  titled(title: string): Contact[] {
    return [...this.contacts.all.values()].filter((contact) => contact.title === title);
  }

  /** Opens the port, the same one after a `stop`. */
  async start(): Promise<void> {
    await once(this.#server.listen(this.#port, "127.0.0.1"), "listening");
    this.#port = (this.#server.address() as AddressInfo).port;
  }

  /** An outage: connections are refused, and the waiting tasks that did not ask to be requeued are lost. */
  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    for (const contact of this.contacts.waiting) {
      if (!contact.requeueOnRecovery) this.contacts.discard(contact, "NOTIFICATION_SYSTEM_FAILURE");
    }
    await closed;
  }

  async close(): Promise<void> {
    this.#stopAgents?.();
    this.contacts.close();
    await this.stop();
  }

  async #serve(incoming: http.IncomingMessage, body: string, response: http.ServerResponse): Promise<void> {
    const { method = "", headers } = incoming;
    const url = URL.parse(incoming.url ?? "", this.url) ?? new URL(this.url);
    const request = { method, path: url.pathname, at: this.#clock.now(), authorized: "authorization" in headers };
    while (this.requests[0] && this.requests[0].at <= request.at - HOUR) this.requests.shift();
    const overBudget = this.requests.push(request) > (this.#options.requestsPerHour ?? 15_000);
    const own = overBudget ? { status: 503 } : this.#answer(method, url, body, headers.authorization);
    const reply = (await this.beforeReply?.(request)) ?? own;
    if (reply === "drop") return void response.destroy();
    const location = reply.location ? { location: reply.location } : {};
    response.writeHead(reply.status, { "content-type": "application/xml", ...location }).end(reply.body);
  }

  #answer(method: string, url: URL, body: string, authorization: string | undefined): SimulatedReply {
    const [, rest = "", feed] = FEED.exec(url.pathname) ?? [];
    const [, id] = TASK.exec(url.pathname) ?? [];
    if (this.forbidden) return { status: 403 };
    if (id) return method === "DELETE" ? this.#cancel(id) : this.#poll(id);
    if (url.pathname.startsWith(ADMIN)) return this.#logIn(authorization) ? this.#administer(url) : { status: 401 };
    if (!feed) return { status: 404 };
    if (feed !== FEED_ID) return { status: 400, body: xml.writeApiError("feedId", "There is no such task feed") };
    try {
      return this.#create(method === "GET" ? fromQuery(url.searchParams) : xml.readNewContact(parseXml(body)), rest);
    } catch (error) {
      return { status: 400, body: xml.writeApiError("body", messageOf(error)) };
    }
  }

  #create(request: NewContact, rest: string): SimulatedReply {
    const field = xml.invalidField(request);
    if (field) return { status: 400, body: xml.writeApiError(field, `The ${field} is missing or not valid`) };
    const { id } = this.contacts.create(request);
    return { status: 201, location: `${this.advertisedUrl ?? this.url}/ccp${rest}/task/contact/${id}` };
  }

  #atItsUrl(id: string): Contact | undefined {
    const contact = this.contacts.all.get(id);
    return contact && this.#clock.now() - contact.polledAt < LAPSE ? contact : undefined;
  }

  #poll(id: string): SimulatedReply {
    const contact = this.#atItsUrl(id);
    if (!contact) return { status: 404 };
    contact.polledAt = this.#clock.now();
    const body = xml.writeTask(contact, this.capitals);
    if (contact.status === "unread") contact.status = "queued";
    return { status: 200, body };
  }

  #cancel(id: string): SimulatedReply {
    const contact = this.#atItsUrl(id);
    if (!contact) return { status: 404 };
    if (!this.contacts.waiting.has(contact)) return { status: 400, body: xml.writeApiError("status", contact.status) };
    this.contacts.requestCancel(contact);
    return { status: 200 };
  }

  #logIn(authorization: string | undefined): boolean {
    const now = this.#clock.now();
    if (now < this.#lockedUntil) return false;
    const right = authorization === `Basic ${Buffer.from(`${this.username}:${this.password}`).toString("base64")}`;
    this.failedLogins = right ? 0 : this.failedLogins + 1;
    if (this.failedLogins >= 5) this.#lockedUntil = now + LOCK;
    return right;
  }

  #administer({ pathname, searchParams }: URL): SimulatedReply {
    if (pathname === `${ADMIN}/search/contacts`) {
      const tag = searchParams.get("q")?.replace("sc.tags:", "") ?? "";
      const indexedBy = this.#clock.now() - this.indexDelay;
      const hits = [...this.contacts.all.values()].filter((c) => c.createdAt <= indexedBy && c.tags.includes(tag));
      const contactsUrl = `${this.advertisedUrl ?? this.url}${ADMIN}/socialcontact`;
      return { status: 200, body: xml.writeSearchResults(hits, contactsUrl) };
    }
    const id = pathname.replace(`${ADMIN}/socialcontact/`, "");
    const contact =
      this.contacts.all.get(id) ?? (this.#options.agents === "automatic" ? fromEarlierRun(id) : undefined);
    return contact ? { status: 200, body: xml.writeSocialContact(contact) } : { status: 404 };
  }
}

/** A simulated run starts with a new CCP. Its spool's earlier tasks must end, to be submitted again. */
function fromEarlierRun(id: string) {
  return { id, status: "discarded", reason: "NOTIFICATION_SYSTEM_FAILURE", changedAt: 0 } as const;
}

function fromQuery(query: URLSearchParams): NewContact {
  return {
    name: query.get("name") ?? "anonymous",
    title: query.get("title") ?? "untitled",
    scriptSelector: query.get("scriptSelector") ?? "",
    requeueOnRecovery: false,
    tags: query.get("tags")?.split(",") ?? [],
    variables: {},
  };
}

export async function startCcpSimulator(options: CcpSimulatorOptions = {}): Promise<CcpSimulator> {
  const simulator = new CcpSimulator(options);
  await simulator.start();
  return simulator;
}
