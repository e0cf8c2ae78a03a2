import { once } from "node:events";
import { connect, createServer } from "node:net";
import { afterTest } from "./cleanup.js";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export function isOpen(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(
    () => (socket.destroy(), true),
    () => false,
  );
}

/** The network between a process and a port. After `cut` it drops everything, in silence, until `mend`. */
export async function startRelay(target) {
  const sockets = new Set();
  let [isCut, sentBytes] = [false, 0];
  const server = createServer({ noDelay: true }, (near) => {
    near.on("data", ({ length }) => (sentBytes += length));
    const far = connect({ port: target, host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("data", (data) => isCut || to.write(data)).on("error", () => {});
      from.on("close", () => (sockets.delete(from), isCut || to.end()));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const dropAll = () => sockets.forEach((socket) => socket.destroy());
  afterTest(() => (server.close(), dropAll()));
  return {
    get sentBytes() {
      return sentBytes;
    },
    port: server.address().port,
    cut: () => (isCut = true),
    mend: () => (dropAll(), (isCut = false)),
  };
}
