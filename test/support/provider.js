import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { afterTest } from "./cleanup.js";

export const CLIENT = { clientId: "evtspool", clientSecret: "a secret with / and +" };

/**
 * oidc-provider with its own sign-in page, which takes any password. `people` has the claims by login. It is on
 * another site than 127.0.0.1, as a real one is. Call `allow` with evtspool's URL before anyone signs in.
 */
export async function startProvider(people) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://localhost:${server.address().port}`;
  const stop = () => void server.close().closeAllConnections();
  afterTest(stop);
  const requests = [];
  function allow(url) {
    const provider = new Provider(issuer, {
      clients: [
        {
          client_id: CLIENT.clientId,
          client_secret: CLIENT.clientSecret,
          redirect_uris: [`${url}api/sign-in/callback`],
        },
      ],
      pkce: { required: () => true },
      claims: { profile: ["name", "preferred_username", "realm_access", "siebel_login"] },
      findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId, ...people[accountId] }) }),
      async loadExistingGrant({ oidc }) {
        const grant = new provider.Grant({ accountId: oidc.session.accountId, clientId: CLIENT.clientId });
        grant.addOIDCScope("openid profile");
        return grant.save().then(() => grant);
      },
      cookies: { keys: ["for tests"] },
    });
    // Its page asks for a font from elsewhere.
    provider.use(async (context, next) => {
      await next();
      if (typeof context.body === "string") context.body = context.body.replace(/@import url\([^)]*\);/, "");
    });
    server.on("request", (request) => requests.push(new URL(request.url, issuer))).on("request", provider.callback());
  }
  return { issuer, allow, stop, requests };
}
