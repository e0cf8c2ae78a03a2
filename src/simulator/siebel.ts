// A Siebel to try evtspool with: real SOAP over HTTP on the loopback address.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { SiebelService, type SiebelServiceOptions } from "./siebel-service.ts";

type SiebelSimulatorOptions = SiebelServiceOptions & {
  port?: number;
  /** PEM text. With `ca`, callers must show a certificate that it signed. */
  tls?: { cert: string; key: string; ca?: string };
};

const PATH = "/siebel/app/eai/enu/swe?SWEExtSource=WebService&SWEExtCmd=Execute&WSSOAP=1";

class SiebelSimulator extends SiebelService {
  readonly #server: http.Server;
  readonly #scheme: string;
  #port: number;

  constructor({ port = 0, tls, ...options }: SiebelSimulatorOptions) {
    super(options);
    this.#port = port;
    this.#scheme = tls ? "https" : "http";
    this.#server = tls ? https.createServer({ ...tls, requestCert: tls.ca !== undefined }) : http.createServer();
    this.#server.on("request", (request, response) => {
      const chunks: Buffer[] = [];
      request.on("data", (chunk: Buffer) => chunks.push(chunk));
      request.on("end", () => void this.#respond(request, Buffer.concat(chunks), response));
    });
  }

  get url(): string {
    return `${this.#scheme}://127.0.0.1:${this.#port}${PATH}`;
  }

  /** Listens, after a `stop` on the same port and with the same activities. */
  async start(): Promise<void> {
    if (this.#server.listening) return;
    await once(this.#server.listen(this.#port, "127.0.0.1"), "listening");
    this.#port = (this.#server.address() as AddressInfo).port;
  }

  async stop(): Promise<void> {
    if (!this.#server.listening) return;
    const closed = once(this.#server.close(), "close");
    this.#server.closeAllConnections();
    await closed;
  }

  close(): Promise<void> {
    return this.stop();
  }

  async #respond({ headers }: http.IncomingMessage, bytes: Buffer, response: http.ServerResponse): Promise<void> {
    const request = { action: headers.soapaction, authorization: headers.authorization, body: bytes.toString() };
    const { status, contentType, body } = await this.answer(request);
    response.statusCode = status;
    response.setHeader("Content-Type", contentType).end(body);
  }
}

export async function startSiebelSimulator(options: SiebelSimulatorOptions = {}): Promise<SiebelSimulator> {
  const simulator = new SiebelSimulator(options);
  await simulator.start();
  return simulator;
}
