import { z } from "zod";
import { BadInput, DiskFault } from "../base/errors.ts";
import { SpoolUnavailable } from "../spool/disk.ts";
import { isCutOff } from "../spool/replica.ts";
import { DISK } from "../spool/reserve.ts";
import { SOAP_1_1, writeEnvelope, writeFault, writeFault12, type SoapVersion } from "../soap/envelope.ts";
import { TASK_NAMESPACE } from "../soap/task-records.ts";
import { TooLarge } from "./request.ts";

export const intakeReceipt = z.object({ stored: z.number(), repeats: z.number(), removed: z.number() });
export type IntakeReceipt = z.infer<typeof intakeReceipt>;

export const nodeRole = z.object({ role: z.enum(["leader", "follower", "cut-off"]) });

/** The sender may not post here. */
export class Denied extends Error {
  constructor(
    readonly status: 401 | 403,
    message: string,
  ) {
    super(message);
  }
}

/** The request was read and its valid records are stored, but it had others. */
export class InvalidRecords extends BadInput {
  constructor(
    readonly receipt: IntakeReceipt,
    readonly problems: string[],
  ) {
    const accepted = countOf(receipt);
    const counts = `${problems.length} of ${problems.length + accepted} tasks refused, ${accepted} accepted`;
    super(`${counts}: ${problems.join("; ")}`);
  }
}

const countOf = ({ stored, repeats, removed }: IntakeReceipt) => stored + repeats + removed;

/** What the sender is told. The causes of our own failures name paths, so they go only to the log. */
export function refusalOf(error: unknown): { status: number; message: string } {
  if (error instanceof Denied) return error;
  if (error instanceof TooLarge) return { status: 413, message: error.message };
  if (error instanceof InvalidRecords) return { status: 422, message: error.message };
  if (error instanceof BadInput) return { status: 400, message: error.message };
  if (error instanceof SpoolUnavailable && error.destination !== DISK) {
    return { status: 503, message: `the spool's ${error.destination} cannot be written: send the request again later` };
  }
  if (error instanceof DiskFault) {
    return { status: 503, message: "the spool's disk is full or failing: send the request again later" };
  }
  return { status: 500, message: "evtspool failed, and its log says why: send the request again later" };
}

function reply(status: number, type: string, body: string): Response {
  const headers: Record<string, string> = { "content-type": type };
  if (status === 401) headers["www-authenticate"] = 'Basic realm="evtspool", charset="UTF-8"';
  if (status === 503) headers["retry-after"] = "5";
  return new Response(body, { status, headers });
}

export const xmlReply = (status: number, xml: string, { mediaType } = SOAP_1_1) =>
  reply(status, `${mediaType}; charset=utf-8`, xml);
export const jsonReply = (status: number, value: object) =>
  reply(status, "application/json", `${JSON.stringify(value)}\n`);

export function soapReceipt(operation: string, receipt: IntakeReceipt, version: SoapVersion): Response {
  const name = `${operation}Response`;
  const content = `<${name} xmlns="${TASK_NAMESPACE}"><Accepted>${countOf(receipt)}</Accepted></${name}>`;
  return xmlReply(200, writeEnvelope(content, "", version), version);
}

export function soapRefusal(error: unknown, version: SoapVersion): Response {
  const { status, message } = refusalOf(error);
  const ours = status >= 500;
  const [usualStatus, fault] =
    version === SOAP_1_1
      ? [500, writeFault(ours ? "Server" : "Client", message)]
      : [ours ? 500 : 400, writeFault12(ours ? "Receiver" : "Sender", message)];
  // SOAP prescribes a fault's status, but some clients offer their credentials only after a 401.
  // And a load balancer tries another node only after a 503.
  return xmlReply(error instanceof Denied || isCutOff(error) ? status : usualStatus, fault, version);
}

export function jsonRefusal(error: unknown): Response {
  const { status, message } = refusalOf(error);
  const details = error instanceof InvalidRecords && { ...error.receipt, problems: error.problems };
  return jsonReply(status, { error: message, ...details });
}
