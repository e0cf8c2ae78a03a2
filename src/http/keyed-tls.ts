// HTTP over TLS with a pre-shared key, for the evtspool command and between a cluster's nodes. Neither side sends the
// key, and a process that merely has the port fails the handshake before any request.
import { once } from "node:events";
import { connect, type TLSSocket } from "node:tls";

/** Under TLS 1.3 a peer could offer a certificate in place of the key. */
export const KEYED_TLS = { ciphers: "ECDHE-PSK-CHACHA20-POLY1305", maxVersion: "TLSv1.2" } as const;

const HANDSHAKE_PATIENCE = 5000;

export async function handshake(address: { host: string; port: number }, psk: Buffer): Promise<TLSSocket> {
  const socket = connect({
    ...KEYED_TLS,
    ...address,
    pskCallback: () => ({ psk, identity: "evtspool" }),
    // The key proves who the peer is; it has no certificate.
    checkServerIdentity: () => undefined,
  });
  try {
    await once(socket, "secureConnect", { signal: AbortSignal.timeout(HANDSHAKE_PATIENCE) });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
