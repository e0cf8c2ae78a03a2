// A Siebel to try evtspool with: real SOAP over HTTP on the loopback address, and a switch for each way it fails.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { messageOf } from "../base/errors.ts";
import { SERVICE_NAMESPACE, SESSION_NAMESPACE, soapAction, type Operation } from "../siebel/requests.ts";
import { readEnvelope, SOAP_CONTENT_TYPE, writeEnvelope } from "../soap/envelope.ts";
import type { XmlElement } from "../soap/xml.ts";
import { Account } from "./siebel-accounts.ts";
import { Activities, type Activity } from "./siebel-activities.ts";
import { fault, SimulatedFault, writeSiebelFault } from "./siebel-faults.ts";

type SiebelSimulatorOptions = {
  port?: number;
  /** Without one, anyone may call. Session headers, WS-Security and Basic are all taken. */
  username?: string;
  password?: string;
  /** PEM text. With `ca`, callers must show a certificate that it signed. */
  tls?: { cert: string; key: string; ca?: string };
  /** An unknown MediaURL is a fault. Otherwise an update creates the activity, and a query finds nothing. */
  strict?: boolean;
};

const PATH = "/siebel/app/eai/enu/swe?SWEExtSource=WebService&SWEExtCmd=Execute&WSSOAP=1";
const OPERATIONS: Operation[] = ["UpdateTaskById", "QueryTaskById", "QueryTaskByStatus"];
const BUSY_PAGE = "<!DOCTYPE html><html><body>The server is busy or experiencing difficulties.<br></body></html>";

class SiebelSimulator {
  /** Requests that arrived, failed ones included. */
  readonly calls: Record<Operation, number> = { UpdateTaskById: 0, QueryTaskById: 0, QueryTaskByStatus: 0 };
  /** Every call faults with ORA-03113. */
  databaseDown = false;
  /** Every call gets an HTML page with status 200. */
  busyPage = false;
  /** Calls get no reply, and have no effect. */
  hang = false;
  /** An operation named here faults with this text, which should hold a code. */
  readonly faults: Partial<Record<Operation, string>> = {};
  /** Awaited after a call has taken effect and before its reply leaves: for replies that are slow or out of date. */
  beforeReply: ((operation: Operation) => Promise<void> | void) | undefined;

  readonly #account: Account;
  readonly #activities: Activities;
  readonly #server: http.Server;
  readonly #scheme: string;
  #port: number;

  constructor({ port = 0, username, password, tls, strict = false }: SiebelSimulatorOptions) {
    this.#account = new Account(username, password);
    this.#activities = new Activities(strict);
    this.#port = port;
    this.#scheme = tls ? "https" : "http";
    this.#server = tls ? https.createServer({ ...tls, requestCert: tls.ca !== undefined }) : http.createServer();
    this.#server.on("request", (request, response) => {
      const chunks: Buffer[] = [];
      request.on("data", (chunk: Buffer) => chunks.push(chunk));
      request.on("end", () => void this.#serve(request, Buffer.concat(chunks), response));
    });
  }

  get url(): string {
    return `${this.#scheme}://127.0.0.1:${this.#port}${PATH}`;
  }

  /** Logins that worked. A call with a session token is none. */
  get logins(): number {
    return this.#account.logins;
  }

  get failedLogins(): number {
    return this.#account.failedLogins;
  }

  /** After 10 failed logins in a row, until `unlock`. */
  get locked(): boolean {
    return this.#account.locked;
  }

  unlock(): void {
    this.#account.failedInARow = 0;
  }

  /** Open sessions go on, until `expireTokens`. */
  setPassword(password: string): void {
    this.#account.password = password;
  }

  expireTokens(): void {
    this.#account.tokens.clear();
  }

  /** The record is sent as it is given, however odd. */
  add(task: Activity, status = "00"): void {
    this.#activities.put({ ...task, MCA_RouteStatus: status });
  }

  setStatus(mediaUrl: string, status: string): void {
    this.#activities.row(mediaUrl).fields.MCA_RouteStatus = status;
  }

  /** Its fields now, as in a task record: the status is in MCA_RouteStatus. */
  activity(mediaUrl: string): Activity | undefined {
    const row = this.#activities.rows.get(mediaUrl);
    return row && { ...row.fields };
  }

  statusOf(mediaUrl: string): string | undefined {
    return this.#activities.rows.get(mediaUrl)?.fields.MCA_RouteStatus;
  }

  /** Every status that an update wrote, in order. */
  statusesOf(mediaUrl: string): string[] {
    return [...(this.#activities.rows.get(mediaUrl)?.written ?? [])];
  }

  /** An update of one of these MediaURLs faults, and rolls back its batch. */
  get badRows(): Set<string> {
    return this.#activities.badRows;
  }

  /** The next `times` updates of it meet a write conflict. */
  conflict(mediaUrl: string, times = 1): void {
    this.#activities.conflicts.set(mediaUrl, times);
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

  async #serve(request: http.IncomingMessage, body: Buffer, response: http.ServerResponse): Promise<void> {
    const operation = OPERATIONS.find((each) => request.headers.soapaction === soapAction(each));
    if (operation) this.calls[operation] += 1;
    if (this.hang) return;
    if (this.busyPage) return void response.setHeader("Content-Type", "text/html").end(BUSY_PAGE);
    let reply: string;
    try {
      reply = this.#answer(operation, body.toString(), request.headers.authorization);
    } catch (error) {
      response.statusCode = 500;
      reply = writeSiebelFault(messageOf(error));
    }
    if (operation) await this.beforeReply?.(operation);
    response.setHeader("Content-Type", SOAP_CONTENT_TYPE).end(reply);
  }

  #answer(operation: Operation | undefined, xml: string, authorization: string | undefined): string {
    const { header, content } = readEnvelope(xml);
    if (!operation || content.name !== `${operation}_Input`) throw fault("wrongAction");
    if (this.databaseDown) throw fault("databaseDown");
    const token = this.#account.admit(header, authorization);
    if (this.faults[operation] !== undefined) throw new SimulatedFault(this.faults[operation]);
    const name = `ns:${operation}_Output`;
    return writeEnvelope(
      `<${name} xmlns:ns="${SERVICE_NAMESPACE}">${this.#run(operation, content)}</${name}>`,
      token && `<SessionToken xmlns="${SESSION_NAMESPACE}">${token}</SessionToken>`,
    );
  }

  #run(operation: Operation, input: XmlElement): string {
    switch (operation) {
      case "UpdateTaskById":
        return this.#activities.update(input);
      case "QueryTaskById":
        return this.#activities.queryById(input);
      case "QueryTaskByStatus":
        return this.#activities.queryByStatus(input);
    }
  }
}

export async function startSiebelSimulator(options: SiebelSimulatorOptions = {}): Promise<SiebelSimulator> {
  const simulator = new SiebelSimulator(options);
  await simulator.start();
  return simulator;
}
