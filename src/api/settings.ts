import { z } from "zod";
import { httpUrl, oneOrMore, positiveDuration, secret } from "../config/values.ts";
import { clientTlsSettings, proxySetting } from "../http/client.ts";
import { isLoopback, listenerSettings } from "../http/listener.ts";

const word = z.string().trim().min(1);
const claimValues = (who: string) =>
  oneOrMore(z.array(word)).default([]).describe(`The values of that claim which make someone ${who}: one or a list`);

const oidc = z.strictObject({
  issuer: httpUrl
    .refine((url) => !url.startsWith("http:") || isLoopback(URL.parse(url)?.hostname ?? ""), "use https://")
    .describe("The provider's URL, without `/.well-known/openid-configuration`"),
  clientId: word.describe("evtspool's id at the provider"),
  clientSecret: secret.optional().meta({ description: "Its secret there", unset: "a public client" }),
  scope: word.default("openid profile").describe("What evtspool asks for. Some providers give groups only for a scope"),
  userClaim: word.default("preferred_username").describe("The claim with the name for the audit log"),
  agentIdClaim: word.optional().meta({ description: "The claim with an agent's id", unset: "`userClaim`" }),
  rolesClaim: word
    .default("groups")
    .describe("The claim that gives the role. A dot goes inside it: `realm_access.roles`"),
  roles: z
    .strictObject({
      administrator: claimValues("an administrator"),
      supervisor: claimValues("a supervisor"),
      agent: claimValues("an agent"),
      viewer: claimValues("a viewer"),
    })
    .refine(
      (roles) => Object.values(roles).flat().length > 0,
      "name the groups that have a role, or nobody can sign in",
    )
    .describe("Of several roles, the first here counts. Someone with none is refused"),
  signInFor: positiveDuration.prefault("12h").describe("After this long, the provider is asked again"),
  tls: clientTlsSettings,
  proxy: proxySetting,
});

export const adminSettings = z
  .strictObject({
    ...listenerSettings(8081),
    url: httpUrl
      .transform((url) => url.replace(/\/*$/, "/"))
      .optional()
      .meta({ takes: "URL", description: "The address at which people open the console", unset: "the port's own" }),
    username: z
      .string()
      .regex(/^[^:]+$/, "write a name with no colon")
      .default("admin")
      .describe("The name that goes with `admin.password`. No colon"),
    password: secret.optional().describe("An administrator's password. [Named people](security.md) need none here"),
    oidc: oidc.optional().describe("[Single sign-on](security.md#single-sign-on) by OpenID Connect"),
  })
  .refine(({ oidc, url }) => !oidc || url !== undefined, {
    path: ["url"],
    message: "admin.oidc needs the address at which people open the console, such as https://evtspool.example.com/",
  });

export type AdminSettings = z.output<typeof adminSettings>;
export type OidcSettings = z.output<typeof oidc>;
