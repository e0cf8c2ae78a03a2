import { rootCertificates } from "node:tls";
import { messageOf } from "../../base/errors.ts";
import { createHttpClient } from "../../http/client.ts";

const TIMEOUT = 10_000;

type OAuthClient = { tokenUrl: string; clientId: string; clientSecret: string; scope?: string };

/** OAuth's client credentials grant. `ca` is trusted beside the usual authorities. Errors quote no secret and no token. */
export async function fetchToken(
  { tokenUrl, clientId, clientSecret, scope }: OAuthClient,
  ca?: string,
): Promise<string> {
  const http = createHttpClient({ timeout: TIMEOUT, tls: ca ? { ca: [...rootCertificates, ca].join("\n") } : {} });
  try {
    const form = new URLSearchParams({ grant_type: "client_credentials", ...(scope && { scope }) });
    const auth = { username: encodeURIComponent(clientId), password: encodeURIComponent(clientSecret) };
    const { status, data } = await http.post(tokenUrl, form, { auth });
    if (status !== 200) throw new Error(`it answered HTTP ${status}; check clientId, clientSecret and scope`);
    const token = tokenIn(data.toString());
    if (typeof token !== "string" || !token) throw new Error("its answer holds no access_token");
    return token;
  } catch (error) {
    throw new Error(`kafka.sasl.tokenUrl gave no token: ${messageOf(error)}`);
  } finally {
    http.close();
  }
}

function tokenIn(reply: string): unknown {
  try {
    return (JSON.parse(reply) as { access_token?: unknown }).access_token;
  } catch {
    return undefined;
  }
}
