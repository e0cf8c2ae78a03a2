import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import type { AdminEnv } from "../http/roles.ts";
import { COMMAND_HOST, COMMAND_TLS } from "./announcement.ts";

export type CommandPort = { port: number; close(): void };

/** Serves the API to the evtspool command. Whoever gets through the handshake holds the key, and so administers. */
export async function openCommandPort(api: Hono<AdminEnv>, key: Buffer, log: Log): Promise<CommandPort> {
  const app = new Hono()
    .route("/", api)
    .onError((error, c) => c.json({ error: messageOf(error) }, error instanceof HTTPException ? error.status : 409));
  const options = { ...COMMAND_TLS, pskCallback: () => key, handshakeTimeout: 10_000 };
  const answer = getRequestListener(app.fetch);
  const server = createServer(options, (request, response) => void answer(request, response));
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await once(server.listen(0, COMMAND_HOST), "listening");
  server.on("error", (error) => log.error(`Cannot take a connection from the evtspool command: ${messageOf(error)}`));
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
