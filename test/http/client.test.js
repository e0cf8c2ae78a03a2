import net from "node:net";
import { join } from "node:path";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import fs from "fs-extra";
import { clientTlsSettings, createHttpClient } from "../../src/http/client.ts";
import { failureOf, serve, simulate } from "../siebel/rig.js";
import { testCertificates } from "../support/certificates.js";
import { afterTest, scratchFolder } from "../support/cleanup.js";
import { fakeClock } from "../support/fake-clock.js";
import { until } from "../support/until.js";

function client(options) {
  const http = createHttpClient({ timeout: 30_000, ...options });
  afterTest(() => http.close());
  return http;
}

function setVariable(name, value) {
  const before = process.env[name];
  process.env[name] = value;
  afterTest(() => (before === undefined ? delete process.env[name] : (process.env[name] = before)));
}

describe("the HTTP client", () => {
  it("gives bytes for any status, over one connection", async () => {
    const { url, server } = await serve((response) => response.writeHead(500).end('{"a":1}'));
    let connections = 0;
    server.on("connection", () => (connections += 1));
    const http = client();
    await http.request({ url });
    const { status, data } = await http.request({ url });
    expect([status, data, connections]).to.deep.equal([500, Buffer.from('{"a":1}'), 1]);
  });

  it("follows no redirect and no proxy from the environment", async () => {
    const elsewhere = await serve((response) => response.end());
    const { url } = await serve((response) => response.writeHead(307, { Location: elsewhere.url }).end());
    setVariable("http_proxy", elsewhere.url);
    setVariable("no_proxy", "");
    expect((await client().post(url, "x")).status).to.equal(307);
    expect(elsewhere.requests).to.deep.equal([]);
  });

  it("tunnels through the configured proxy, and still verifies the server", async () => {
    const { ca, server } = await testCertificates();
    const { url } = await simulate({ tls: server });
    const proxy = await serve((response) => response.end());
    const logins = [];
    proxy.server.on("connect", (request, socket) => {
      logins.push(atob(request.headers["proxy-authorization"].slice(6)));
      const onward = net.connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
      socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(onward).pipe(socket);
    });
    setVariable("no_proxy", "127.0.0.1");
    const options = { proxy: proxy.url.replace("//", "//me:p%40ss@") };
    expect(String((await client({ ...options, tls: { ca } }).request({ url })).data)).to.include("Envelope");
    expect((await failureOf(client(options).request({ url }))).code).to.match(/CERT|SIGNATURE/);
    expect(logins).to.deep.equal(["me:p@ss", "me:p@ss"]);
  });

  it("ends a reply that has begun but does not finish", async () => {
    const { url, requests } = await serve((response) => response.write("<"));
    const clock = fakeClock();
    const failure = failureOf(client({ clock }).request({ url }));
    await until(() => requests.length);
    await clock.advance(30_000);
    expect(await failure).to.include({ code: "ETIMEDOUT", message: "no reply within 30 s" });
  });

  it("limits a reply by its size after decompression", async () => {
    const body = gzipSync(Buffer.alloc(100_000));
    const { url } = await serve((response) => response.setHeader("Content-Encoding", "gzip").end(body));
    expect((await failureOf(client({ maxReplyBytes: 5000 }).request({ url }))).code).to.equal("REPLY_TOO_LARGE");
  });

  it("keeps credentials out of its errors", async () => {
    const { url } = await serve((response) => response.destroy());
    for (const signal of [undefined, AbortSignal.abort()]) {
      const request = client().post(`${url}?key=hunter2`, "hunter2", { headers: { Authorization: "hunter2" }, signal });
      expect(inspect(await failureOf(request), { depth: 20, showHidden: true })).not.to.include("hunter2");
    }
  });

  it("refuses TLS files that cannot work", async () => {
    const { server, client: other } = await testCertificates();
    const [cert, key] = ["cert", "key"].map((name) => join(scratchFolder(), name));
    fs.writeFileSync(cert, server.cert);
    fs.writeFileSync(key, other.key);
    const complaint = (tls) => clientTlsSettings.safeParse(tls).error?.issues[0].message;
    expect(complaint({ ca: cert })).to.equal(undefined);
    expect(complaint({ ca: key })).to.include("no certificate");
    expect(complaint({ cert })).to.include("both cert and key");
    expect(complaint({ cert, key })).to.include("its own unencrypted key");
  });
});
