import { once } from "node:events";
import https from "node:https";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { basic } from "../support/builtin.js";
import { testCertificates } from "../support/certificates.js";
import { createSite } from "../support/daemon.js";

const PASSWORD = "the-password";
const asAdmin = { headers: { authorization: basic("admin", PASSWORD) } };

async function get(url, options) {
  const [reply] = await once(https.get(url, { agent: false, ...options }), "response");
  return { status: reply.statusCode, body: await text(reply) };
}
const failureOf = (request) => request.then(({ status }) => `it answered ${status}`, String);

async function siteWithTls(tls) {
  const { ca, server, client } = await testCertificates();
  const files = { "admin.pem": server.cert, "admin.key": server.key, "ca.pem": ca, "other.key": client.key };
  const admin = { password: PASSWORD, tls: { cert: "admin.pem", key: "admin.key", ...tls } };
  return { ca, client, site: await createSite({ files, config: { admin } }) };
}

describe("admin port: TLS", () => {
  it("speaks HTTPS alone, with the configured certificate, and still wants the password", async () => {
    const { ca, site } = await siteWithTls();
    const { adminUrl } = await site.start();
    expect(adminUrl).to.match(/^https:/);
    expect((await get(`${adminUrl}/metrics`, { ca, ...asAdmin })).body).to.include("evtspool_ready 1");
    expect((await get(`${adminUrl}/metrics`, { ca })).status).to.equal(401);
    expect(await failureOf(get(`${adminUrl}/metrics`, asAdmin))).to.include("certificate");
    expect(await failureOf(fetch(adminUrl.replace("https:", "http:")))).to.include("fetch failed");
  });

  it("with a CA, wants a client certificate as well as the password", async () => {
    const { ca, client, site } = await siteWithTls({ ca: "ca.pem" });
    const url = `${(await site.start()).adminUrl}/readyz`;
    expect(await failureOf(get(url, { ca, ...asAdmin }))).not.to.include("it answered");
    expect((await get(url, { ca, ...client })).status).to.equal(401);
    expect((await get(url, { ca, ...client, ...asAdmin })).status).to.equal(200);
  });

  it("does not start with a key that belongs to another certificate", async () => {
    const { site } = await siteWithTls({ key: "other.key" });
    const { code, stderr } = await site.spawn().exited;
    expect(code).to.equal(1);
    expect(stderr).to.include("admin.tls").and.include("belong together");
  });
});
