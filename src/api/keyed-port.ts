import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { KEYED_TLS } from "../http/keyed-tls.ts";
import type { FetchHandler } from "../http/listener.ts";

export type KeyedPort = { port: number; close(): void };

/** While `key` gives none, nobody gets through the handshake. */
type KeyedPortSettings = { host: string; port: number; key(): Buffer | undefined };

export async function openKeyedPort(serve: FetchHandler, settings: KeyedPortSettings, log: Log): Promise<KeyedPort> {
  const options = { ...KEYED_TLS, pskCallback: () => settings.key() ?? null, handshakeTimeout: 10_000 };
  const answer = getRequestListener((request, bindings) => serve(request, bindings as HttpBindings));
  const server = createServer(options, (request, response) => void answer(request, response));
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(settings.port, settings.host), "listening");
  const { port } = server.address() as AddressInfo;
  server.on("error", (error) => log.error(`Cannot take a connection on port ${port}: ${messageOf(error)}`));
  return {
    port,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
