// A request to the admin port or from the evtspool command, on its way from a follower to the leader.
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import type { TLSSocket } from "node:tls";
import type { PeerAddress } from "../cluster/database.ts";
import { handshake } from "../http/keyed-tls.ts";
import type { Relay } from "../http/visitor.ts";

/** `as` is what the follower knows of its sender: the command, the holder of that node's token, or nothing. */
export type RelayEnvelope = Relay & { url: string; as: "command" | "token" | "anyone" };
export type Forwarded = { envelope: RelayEnvelope; method: string; headers: Headers; body: Uint8Array | undefined };

/** From a node that does not lead, which has done nothing. */
export const MISDIRECTED = 421;
const ENVELOPE = "x-evtspool-envelope";
const OF_ONE_HOP = ["connection", "keep-alive", "transfer-encoding", "content-length", "expect", "upgrade", "te"];

export const peerKey = (secret: string): Buffer => createHmac("sha256", secret).update("peer port").digest();

export function envelopeOf({ headers }: Request): RelayEnvelope {
  return JSON.parse(decodeURIComponent(headers.get(ENVELOPE) ?? "")) as RelayEnvelope;
}

export async function answers(address: PeerAddress, key: Buffer): Promise<boolean> {
  return handshake(address, key).then(
    (socket) => (socket.destroy(), true),
    () => false,
  );
}

function responseOf(reply: IncomingMessage, method: string): Response {
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(reply.headersDistinct))
    if (!OF_ONE_HOP.includes(name)) for (const value of values) headers.append(name, value);
  const body = method === "HEAD" ? (reply.resume(), null) : (Readable.toWeb(reply) as ReadableStream);
  return new Response(body, { status: reply.statusCode, headers });
}

/** The reply may be a stream, which `signal` ends too. */
export async function sendOver(socket: TLSSocket, { envelope, method, headers, body }: Forwarded, signal: AbortSignal) {
  const passed = [...headers].filter(([name]) => !OF_ONE_HOP.includes(name));
  const request = httpRequest({
    method,
    signal,
    headers: { ...Object.fromEntries(passed), [ENVELOPE]: encodeURIComponent(JSON.stringify(envelope)) },
    createConnection: () => socket,
  });
  const [reply] = (await once(request.on("error", () => {}).end(body), "response")) as [IncomingMessage];
  return responseOf(reply, method);
}
