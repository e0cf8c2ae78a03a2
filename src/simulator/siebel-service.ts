// How the simulated Siebel answers, with a switch for each way in which it fails or is slow. It needs no socket.
import { sleep, systemClock, type Clock } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import { SERVICE_NAMESPACE, SESSION_NAMESPACE, soapAction, type Operation } from "../siebel/requests.ts";
import { SOAP_CONTENT_TYPE, toEnvelope, writeEnvelope } from "../soap/envelope.ts";
import { parseXml } from "../soap/small-document.ts";
import type { XmlElement } from "../soap/xml.ts";
import { SiebelAccount } from "./siebel-accounts.ts";
import { Activities, toBytes, type Activity, type BeforeCommit, type Write } from "./siebel-activities.ts";
import { fault, SimulatedFault, writeSiebelFault } from "./siebel-faults.ts";

export type SiebelServiceOptions = {
  /** Without one, anyone may call. Session headers, WS-Security and Basic are all taken. */
  username?: string;
  password?: string;
  /** An unknown MediaURL is a fault. Otherwise an update creates the activity, and a query finds nothing. */
  strict?: boolean;
  /** Sessions open at once, beyond which a login faults. Default 100. */
  sessionLimit?: number;
  clock?: Clock;
};

type ServiceRequest = { action: unknown; authorization?: string; body: string };
type ServiceReply = { status: number; contentType: string; body: string | Buffer };

const OPERATIONS: Operation[] = ["UpdateTaskById", "QueryTaskById", "QueryTaskByStatus"];
const BUSY_PAGE = "<!DOCTYPE html><html><body>The server is busy or experiencing difficulties.<br></body></html>";

export class SiebelService {
  /** Requests that arrived, failed ones included. */
  readonly calls: Record<Operation, number> = { UpdateTaskById: 0, QueryTaskById: 0, QueryTaskByStatus: 0 };
  /** A login faults with SBL-SEC-10018 and ORA-12170, and a call in a session with ORA-03113. */
  databaseDown = false;
  /** Every call gets an HTML page with status 200. */
  busyPage = false;
  /** Calls, or those of one operation, get no reply and have no effect. */
  hang: boolean | Operation = false;
  /** The milliseconds of a round trip. A call takes effect half way. */
  callMs = 0;
  /** An update waits this much longer before it commits. */
  commitMs = 0;
  /** Awaited with an update's rows before it commits: for one that commits late, and is overtaken. */
  beforeCommit: BeforeCommit | undefined;
  /** An operation named here faults with this text, which should hold a code. */
  readonly faults: Partial<Record<Operation, string>> = {};
  /** Awaited after a call has taken effect and before its reply leaves: for replies that are slow or out of date. */
  beforeReply: ((operation: Operation) => Promise<void> | void) | undefined;

  readonly #account: SiebelAccount;
  readonly #activities: Activities;
  readonly #clock: Clock;

  constructor({ username, password, strict = false, sessionLimit = 100, clock = systemClock }: SiebelServiceOptions) {
    this.#account = new SiebelAccount(username, password, sessionLimit, clock);
    this.#activities = new Activities(strict);
    this.#clock = clock;
  }

  /** Logins that worked. A call with a session token is none. */
  get logins(): number {
    return this.#account.logins;
  }

  get failedLogins(): number {
    return this.#account.failedLogins;
  }

  /** A call without a token has one too, while it runs. */
  get openSessions(): number {
    return this.#account.openSessions;
  }

  /** The most that were ever open at once. */
  get mostSessions(): number {
    return this.#account.mostSessions;
  }

  get logOffs(): number {
    return this.#account.logOffs;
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
    this.#account.expireTokens();
  }

  /** The record is sent as it is given, however odd. */
  add(task: Activity, status = "00"): void {
    this.#activities.put({ ...task, MCA_RouteStatus: status });
  }

  setStatus(mediaUrl: string, status: string): void {
    this.#activities.row(mediaUrl).fields.MCA_RouteStatus = status;
  }

  delete(mediaUrl: string): void {
    this.#activities.rows.delete(mediaUrl);
    this.#activities.deleted.add(mediaUrl);
  }

  /** QueryTaskByStatus gives only so many, and no sign that there are more. */
  pageBy(records: number): void {
    this.#activities.pageSize = records;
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
    return this.writesOf(mediaUrl).map(({ to }) => to);
  }

  writesOf(mediaUrl: string): readonly Write[] {
    return this.#activities.rows.get(mediaUrl)?.written ?? [];
  }

  mediaUrls(): string[] {
    return [...this.#activities.rows.keys()];
  }

  /** An update of one of these MediaURLs faults, and rolls back its batch. */
  get badRows(): Set<string> {
    return this.#activities.badRows;
  }

  /** The next `times` updates of it meet a write conflict. */
  conflict(mediaUrl: string, times = 1): void {
    this.#activities.conflicts.set(mediaUrl, times);
  }

  /** Another user's transaction holds the row: a batch with it commits only after `unlockRow`. Queries pass. */
  lockRow(mediaUrl: string): void {
    this.#activities.lock(mediaUrl);
  }

  unlockRow(mediaUrl: string): void {
    this.#activities.unlock(mediaUrl);
  }

  /** As in Siebel, a call that has arrived runs to its end, whether or not the caller still waits. */
  async answer({ action, authorization, body }: ServiceRequest): Promise<ServiceReply> {
    const operation = OPERATIONS.find((each) => action === soapAction(each));
    if (operation) this.calls[operation] += 1;
    if (this.hang === true || this.hang === operation) return new Promise(() => {});
    if (this.busyPage) return { status: 200, contentType: "text/html", body: BUSY_PAGE };
    const oneWay = this.callMs / 2;
    await this.#pass(oneWay);
    const reply = await this.#serve(operation, body, authorization).then(
      (output) => ({ status: 200, body: output }),
      (error: unknown) => ({ status: 500, body: writeSiebelFault(messageOf(error)) }),
    );
    if (operation) await this.beforeReply?.(operation);
    await this.#pass(oneWay);
    return { ...reply, body: toBytes(reply.body), contentType: SOAP_CONTENT_TYPE };
  }

  async #pass(ms: number): Promise<void> {
    if (ms > 0) await sleep(this.#clock, ms);
  }

  async #serve(operation: Operation | undefined, xml: string, authorization: string | undefined): Promise<string> {
    const { header, content } = toEnvelope(parseXml(xml));
    if (!operation || content.name !== `${operation}_Input`) throw fault("wrongAction");
    const visit = this.#account.admit(header, authorization, this.databaseDown);
    return this.#output(operation, content, visit.token).finally(() => visit.end());
  }

  async #output(operation: Operation, content: XmlElement, token: string | undefined): Promise<string> {
    if (this.databaseDown) throw fault("databaseDown");
    if (this.faults[operation] !== undefined) throw new SimulatedFault(this.faults[operation]);
    const name = `ns:${operation}_Output`;
    return writeEnvelope(
      `<${name} xmlns:ns="${SERVICE_NAMESPACE}">${await this.#run(operation, content)}</${name}>`,
      token && `<SessionToken xmlns="${SESSION_NAMESPACE}">${token}</SessionToken>`,
    );
  }

  async #run(operation: Operation, input: XmlElement): Promise<string> {
    switch (operation) {
      case "UpdateTaskById":
        await this.#pass(this.commitMs);
        return this.#activities.update(input, this.beforeCommit);
      case "QueryTaskById":
        return this.#activities.queryById(input);
      case "QueryTaskByStatus":
        return this.#activities.queryByStatus(input);
    }
  }
}
