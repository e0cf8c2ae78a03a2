// What a node answers on its admin port and to the evtspool command: by itself while it leads, and else through the leader.
import type { ServerResponse } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { Hono, type Context as HonoContext } from "hono";
import { limitBody } from "../api/server.ts";
import { unlessAborted } from "../base/abort.ts";
import { sleep, type Clock } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Pulse } from "../cluster/pulse.ts";
import { handshake } from "../http/keyed-tls.ts";
import { sameSecret, type FetchHandler } from "../http/listener.ts";
import type { Openness } from "../http/visitor.ts";
import { envelopeOf, MISDIRECTED, peerKey, sendOver, type RelayEnvelope, type Forwarded } from "./peers.ts";

const TRY_EVERY = 100;
/** A request waits for a leader for this many leases, which is longer than a takeover. The status says that there is none. */
const PATIENCE_LEASES = 3;
const STATUS_PATIENCE = 1500;

export type Handlers = { admin: FetchHandler; commands: FetchHandler };

type FrontParts = {
  pulse: Pulse;
  clock: Clock;
  leaseMs: number;
  token: string;
  openness(): Openness;
  /** The pages, the metrics and the status of a node that does not lead. */
  own: Handlers;
};

const bodyOf = async (request: Request) =>
  ["GET", "HEAD"].includes(request.method) ? undefined : new Uint8Array(await request.arrayBuffer());

const unavailable = (error: string) =>
  Response.json({ error }, { status: 503, headers: { "retry-after": "1", "cache-control": "no-store" } });

export class Front {
  /** Why the last request could not be passed to a leader that has the lease. */
  unreachable: string | undefined;
  readonly #parts: FrontParts;
  readonly #following = new Hono<{ Bindings: HttpBindings }>();
  readonly #replies = new Set<ServerResponse>();
  #leading: Handlers | undefined;

  constructor(parts: FrontParts) {
    this.#parts = parts;
    this.#following
      .all("/api/*", limitBody, (c) => this.#forward(c.req.raw, c.env, this.#senderOf(c)))
      .all("*", (c) => parts.own.admin(c.req.raw, c.env));
  }

  /** With none, the event streams end: they would go on showing an engine that has stopped. */
  lead(handlers: Handlers | undefined): void {
    this.#leading = handlers;
    if (!handlers) for (const reply of this.#replies) if (reply.headersSent && !reply.writableEnded) reply.destroy();
  }

  readonly admin: FetchHandler = (request, bindings) =>
    this.#leading ? this.#tracked(this.#leading.admin, request, bindings) : this.#following.fetch(request, bindings);

  readonly commands: FetchHandler = (request, bindings) =>
    this.#leading ? this.#leading.commands(request, bindings) : this.#forward(request, bindings, "command");

  readonly peers: FetchHandler = async (request, bindings) => {
    const { method, headers } = request;
    const forwarded = { envelope: envelopeOf(request), method, headers, body: await bodyOf(request) };
    return this.#leading
      ? this.#serve(this.#leading, forwarded, bindings)
      : new Response(null, { status: MISDIRECTED });
  };

  #senderOf({ req }: HonoContext): RelayEnvelope["as"] {
    const bearer = /^Bearer +(.+)$/i.exec(req.header("authorization") ?? "")?.[1];
    return bearer && sameSecret(bearer, this.#parts.token) ? "token" : "anyone";
  }

  #tracked(handler: FetchHandler, request: Request, bindings: HttpBindings) {
    const { outgoing } = bindings;
    this.#replies.add(outgoing.on("close", () => this.#replies.delete(outgoing)));
    return handler(request, bindings);
  }

  #serve(handlers: Handlers, { envelope, method, body, ...rest }: Forwarded, bindings: HttpBindings) {
    const { url, as, ...relay } = envelope;
    const headers = new Headers(rest.headers);
    if (as === "token") headers.set("authorization", `Bearer ${this.#parts.token}`);
    const request = new Request(url, { method, headers, body });
    const relayed = { ...bindings, relay };
    return this.#tracked(as === "command" ? handlers.commands : handlers.admin, request, relayed);
  }

  async #forward(request: Request, bindings: HttpBindings, as: RelayEnvelope["as"]): Promise<Response> {
    const { pulse, clock, leaseMs, own } = this.#parts;
    const { url, method, headers } = request;
    const address = bindings.incoming.socket.remoteAddress;
    const envelope = { url, as, address, openness: this.#parts.openness() };
    const forwarded = { envelope, method, headers, body: await bodyOf(request) };
    // A page is known by its cookie, which only the leader can tell.
    const isStatus = new URL(url).pathname === "/api/status" && !headers.has("x-requested-with");
    const over = new AbortController();
    const cancel = clock.after(isStatus ? STATUS_PATIENCE : PATIENCE_LEASES * leaseMs, () => over.abort());
    bindings.outgoing.once("close", () => over.abort());
    try {
      for (; !over.signal.aborted; await sleep(clock, TRY_EVERY, over.signal)) {
        if (this.#leading) return await this.#serve(this.#leading, forwarded, bindings);
        const reply = await this.#tryLeader(forwarded, over.signal);
        if (reply) return reply;
        if (pulse.outage) break;
      }
    } finally {
      cancel();
    }
    if (isStatus) return this.#serve(own, forwarded, bindings);
    if (pulse.outage) return unavailable("the cluster's database does not answer, so no node can work");
    return unavailable(pulse.state?.leader ? "this node cannot reach the leader" : "no node of the cluster leads");
  }

  /** Undefined if it is safe to try again. */
  async #tryLeader(forwarded: Forwarded, patience: AbortSignal): Promise<Response | undefined> {
    const { state, whileSameLeader } = this.#parts.pulse;
    if (!state?.leader) return undefined;
    const { name, address } = state.leader;
    const connecting = handshake(address, peerKey(state.secret));
    const socket = await unlessAborted(patience, () => unlessAborted(whileSameLeader, () => connecting)).catch(
      (error) => {
        const cause = patience.aborted ? "no answer" : messageOf(error);
        this.unreachable = `This node cannot reach the leader ${name} at ${address.host} port ${address.port}: ${cause}.`;
        void connecting.then((late) => late.destroy()).catch(() => {});
      },
    );
    if (!socket) return undefined;
    this.unreachable = undefined;
    const reply = await sendOver(socket, forwarded, whileSameLeader).catch(() => undefined);
    if (reply && reply.status !== MISDIRECTED) return reply;
    socket.destroy();
    if (reply || !forwarded.body) return undefined;
    return unavailable("the leader was lost before it answered: some of this may have been done");
  }
}
