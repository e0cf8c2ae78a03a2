// OpenID Connect: the authorization code flow with PKCE. The provider is asked only when someone signs in.
import * as client from "openid-client";
import type { Clock } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import { shorten } from "../base/text.ts";
import { createHttpClient } from "../http/client.ts";
import type { Guest } from "../people/directory.ts";
import type { OidcSettings } from "./settings.ts";

const TIMEOUT = 10_000;
const LONGEST_NAME = 200;

/** What the browser keeps while it is at the provider. */
export type SsoAttempt = { state: string; nonce: string; verifier: string };
type Claims = Record<string, unknown>;

/** Through our own client, which knows private authorities and proxies. */
function fetcher({ tls, proxy }: OidcSettings, clock: Clock): client.CustomFetch {
  return async (url, { method, headers, body }) => {
    const http = createHttpClient({ tls, proxy, clock, timeout: TIMEOUT });
    try {
      const reply = await http.request({ url, method, headers, data: body });
      const shown = ["content-type", "www-authenticate"].flatMap((name) => {
        const value: unknown = reply.headers[name];
        return typeof value === "string" ? [[name, value]] : [];
      });
      return new Response(reply.data as Uint8Array<ArrayBuffer>, {
        status: reply.status,
        headers: Object.fromEntries(shown),
      });
    } finally {
      http.close();
    }
  };
}

export function discover(settings: OidcSettings, clock: Clock): Promise<client.Configuration> {
  const { issuer, clientId, clientSecret } = settings;
  const authenticate: client.ClientAuth = (provider, ...rest) => {
    const methods = provider.token_endpoint_auth_methods_supported ?? ["client_secret_basic"];
    const withSecret = methods.includes("client_secret_basic") ? client.ClientSecretBasic : client.ClientSecretPost;
    return (clientSecret === undefined ? client.None() : withSecret(clientSecret))(provider, ...rest);
  };
  return client.discovery(new URL(issuer), clientId, undefined, authenticate, {
    [client.customFetch]: fetcher(settings, clock),
    // The settings allow plain HTTP only on loopback.
    execute: [client.enableNonRepudiationChecks, ...(issuer.startsWith("http:") ? [client.allowInsecureRequests] : [])],
  });
}

/** With `anew`, the provider asks for the password though it still knows the browser. */
export async function beginSso(settings: OidcSettings, callback: string, anew: boolean, clock: Clock) {
  const attempt = {
    state: client.randomState(),
    nonce: client.randomNonce(),
    verifier: client.randomPKCECodeVerifier(),
  };
  const url = client.buildAuthorizationUrl(await discover(settings, clock), {
    redirect_uri: callback,
    scope: [...new Set(["openid", ...settings.scope.split(/\s+/)])].join(" "),
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
    code_challenge_method: "S256",
    ...(anew && { prompt: "login" }),
  });
  return { url: url.href, attempt };
}

/** A claim's own name may have dots, as a URL has. */
function claimAt(claims: Claims, path: string): unknown {
  return (
    claims[path] ?? path.split(".").reduce<unknown>((inner, name) => (inner as Claims | undefined)?.[name], claims)
  );
}

function textAt(claims: Claims, path: string): string | undefined {
  const [value] = [claimAt(claims, path)].flat();
  return (
    (typeof value === "string" || typeof value === "number" ? shorten(String(value).trim(), LONGEST_NAME) : "") ||
    undefined
  );
}

/** `url` is the callback with its query. With no role, they are to be refused. */
export async function finishSso(
  settings: OidcSettings,
  url: URL,
  { state, nonce, verifier }: SsoAttempt,
  clock: Clock,
) {
  const { userClaim, agentIdClaim = userClaim, rolesClaim, roles } = settings;
  const provider = await discover(settings, clock);
  const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
  const tokens = await client.authorizationCodeGrant(provider, url, checks);
  const ofToken = tokens.claims() as client.IDToken;
  const isWhole = [userClaim, agentIdClaim, rolesClaim].every((path) => claimAt(ofToken, path) !== undefined);
  const mayAsk = !isWhole && provider.serverMetadata().userinfo_endpoint;
  const claims = {
    ...(mayAsk && (await client.fetchUserInfo(provider, tokens.access_token, ofToken.sub))),
    ...ofToken,
  };
  const held = [claimAt(claims, rolesClaim)].flat();
  const role = (["administrator", "supervisor", "agent", "viewer"] as const).find((each) =>
    roles[each].some((value) => held.includes(value)),
  );
  const person = {
    subject: ofToken.sub,
    name: textAt(claims, userClaim) ?? ofToken.sub,
    agentId: textAt(claims, agentIdClaim),
    fullName: textAt(claims, "name"),
    since: new Date(clock.now()).toISOString(),
  } satisfies Omit<Guest, "role">;
  return { ...person, role };
}

/** The library's own message says only what kind of thing went wrong. */
export function ssoFault(error: unknown): string {
  const { cause, error: code, error_description: described } = Object(error) as Record<string, unknown>;
  const details = [code, described, cause instanceof Error && cause.message].filter((each) => typeof each === "string");
  return [messageOf(error), ...details].join(": ");
}
