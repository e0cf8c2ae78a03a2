// What the intake port and the admin port share.
import { hash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { isIPv4, isIPv6, type AddressInfo, type Socket } from "node:net";
import { createSecureContext } from "node:tls";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { z } from "zod";
import { isFromOtherPage, nameUsed } from "./browser-guard.ts";
import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import { codeOf, messageOf, UserError } from "../base/errors.ts";
import { fileText } from "../config/values.ts";

const PORT_HELP = "write a whole number from 1 to 65535, or 0 for any free port";

const tls = z
  .strictObject({
    cert: fileText.describe("A PEM file with the server's certificate and its chain. It turns on HTTPS"),
    key: fileText.describe("A PEM file with its key, without a passphrase"),
    ca: fileText
      .refine((text) => text.includes("CERTIFICATE-----"), "the file holds no PEM certificate")
      .optional()
      .meta({ description: "A PEM file. Every client must also show a certificate that this CA signed", guards: true }),
  })
  .superRefine((files, context) => {
    try {
      createSecureContext(files);
    } catch (error) {
      const message = `cert and key must be PEM files that belong together, with no passphrase (${messageOf(error)})`;
      context.addIssue({ code: "custom", message });
    }
  });

/** Spread this into a `strictObject`. With `tls.ca`, every client must show a certificate that this CA signed. */
export function listenerSettings(defaultPort: number) {
  return {
    host: z
      .string()
      .trim()
      .min(1, "write an address, such as 127.0.0.1")
      .default("127.0.0.1")
      .describe("The address to listen on"),
    port: z
      .int(PORT_HELP)
      .min(0, PORT_HELP)
      .max(65_535, PORT_HELP)
      .default(defaultPort)
      .describe("The port; 0 takes any free one"),
    tls: tls.optional().meta({ guards: true }),
  };
}

type ListenerSettings = z.output<z.ZodObject<ReturnType<typeof listenerSettings>>>;
export type FetchHandler = (request: Request, bindings: HttpBindings) => Response | Promise<Response>;
/** `url` has no slash at its end. */
export type Listener = { url: string; close(): Promise<void> };

export function isLoopback(host: string): boolean {
  const address = host.replace(/^::ffff:/i, "");
  return isIPv4(address) ? address.startsWith("127.") : /^(localhost|::1|\[::1\])$/i.test(host);
}

/** Takes the same time wherever the two differ. */
export function sameSecret(a: string, b: string): boolean {
  const digest = (text: string) => hash("sha256", text, "buffer");
  return timingSafeEqual(digest(a), digest(b));
}

/** How long a sender has for its headers and for its whole request, and how long a close waits for replies. */
const PATIENCE = { headersMs: 10_000, requestMs: 60_000, closeMs: 3000 };

function createServer({ tls }: ListenerSettings, { headersMs, requestMs }: typeof PATIENCE): http.Server {
  const limits = {
    headersTimeout: headersMs,
    requestTimeout: requestMs,
    connectionsCheckingInterval: Math.ceil(headersMs / 10),
    // Siebel keeps its connections, and a request that crosses our hang-up fails.
    keepAliveTimeout: 120_000,
  };
  if (!tls) return http.createServer(limits);
  return https.createServer({ ...limits, ...tls, requestCert: tls.ca !== undefined, handshakeTimeout: headersMs });
}

function browserRefusal(request: http.IncomingMessage, { host, tls }: ListenerSettings): string | undefined {
  if (isFromOtherPage(request)) return "Requests from other sites' web pages are refused.";
  // A site can point its own name at 127.0.0.1 and so pass for the same origin. Under TLS the certificate stops that.
  if (tls || !isLoopback(host) || isLoopback(nameUsed(request))) return undefined;
  return "This port answers only to localhost or 127.0.0.1: use one of them in the URL, or in a proxy's Host header.";
}

const LISTEN_REMEDIES: Record<string, string> = {
  EADDRINUSE: "another program is using it. Stop that program, or choose another port with --port or --admin-port",
  EACCES: "this user may not open it. Choose a port above 1023 with --port or --admin-port",
  EADDRNOTAVAIL: "this machine has no such address. Correct `host` in the config",
  ENOTFOUND: "that name is unknown. Correct `host` in the config",
};

async function bind(server: http.Server, { host, port, tls }: ListenerSettings): Promise<string> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const remedy = LISTEN_REMEDIES[String(codeOf(error))] ?? messageOf(error);
    throw new UserError(`cannot listen on ${host} port ${port}: ${remedy}`);
  }
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  const name = isIPv6(reachable) ? `[${reachable}]` : reachable;
  return `${tls ? "https" : "http"}://${name}:${(server.address() as AddressInfo).port}`;
}

function track<T extends Socket | http.ServerResponse>(open: Set<T>, item: T): void {
  open.add(item);
  item.on("close", () => open.delete(item));
}

function refuse(response: http.ServerResponse, status: number, reason: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8", connection: "close" }).end(`${reason}\n`);
}

/** Serves `fetchHandler` (a Hono app's `fetch`). Throws UserError if the port cannot be opened. */
export async function listen(
  fetchHandler: FetchHandler,
  settings: ListenerSettings,
  { clock, log }: Context,
  patience = PATIENCE,
): Promise<Listener> {
  const server = createServer(settings, patience);
  const answer = getRequestListener((request, bindings) => fetchHandler(request, bindings as HttpBindings), {
    hostname: "localhost",
  });
  const sockets = new Set<Socket>();
  const responses = new Set<http.ServerResponse>();
  let closing: Promise<void> | undefined;

  server.on("connection", (socket: Socket) => track(sockets, socket));
  server.on("request", (request, response) => {
    if (closing) return refuse(response, 503, "evtspool is stopping: try again later.");
    const refusal = browserRefusal(request, settings);
    if (refusal) return refuse(response, 403, refusal);
    track(responses, response);
    void answer(request, response);
  });
  const url = await bind(server, settings);
  server.on("error", (error) => log.error(`Cannot take a connection on ${url}: ${messageOf(error)}`));

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    // A reply that has begun and not ended is an event stream, which never will.
    const awaited = [...responses].filter((response) => !response.headersSent || response.writableEnded);
    const replied = new AbortController();
    const endings = awaited.map((response) => new Promise((resolve) => response.on("close", resolve)));
    void Promise.all(endings).then(() => replied.abort());
    await sleep(clock, patience.closeMs, replied.signal);
    for (const socket of sockets) socket.destroy();
    await closed;
  }
  return { url, close: () => (closing ??= close()) };
}
