import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { UserError } from "../../src/base/errors.ts";
import { isLoopback, listen, sameSecret } from "../../src/http/listener.ts";
import { send } from "../intake/support.js";
import { testCertificates } from "../support/certificates.js";
import { afterTest } from "../support/cleanup.js";
import { testContext } from "../support/context.js";
import { fakeClock } from "../support/fake-clock.js";
import { until } from "../support/until.js";

// The clock stands still unless a test moves it, so a close that ends did not wait out its grace time.
async function open({ handler = () => new Response("ok"), patience, ...settings } = {}) {
  const clock = fakeClock();
  const listener = await listen(handler, { host: "127.0.0.1", port: 0, ...settings }, testContext(clock), patience);
  afterTest(() => listener.close());
  return { ...listener, clock, port: Number(new URL(listener.url).port) };
}

async function connectTo({ port }) {
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  afterTest(() => socket.destroy());
  await once(socket, "connect");
  return socket;
}

async function withRequestUnderWay() {
  let answer;
  const listener = await open({ handler: () => new Promise((resolve) => (answer = resolve)) });
  const reply = send(listener.url).catch((error) => error);
  await until(() => answer);
  return { listener, reply, answer };
}

describe("a listener", () => {
  it("names the fix for a busy port", async () => {
    const { port } = await open();
    const error = await open({ port }).catch((refusal) => refusal);
    expect(error).to.be.instanceOf(UserError).with.property("message").include(`port ${port}`).and.include("--port");
  });

  it("speaks TLS, and with a CA lets in only its clients", async () => {
    const { ca, server, client } = await testCertificates();
    expect(await send((await open({ tls: server })).url, { ca })).to.include({ text: "ok" });
    const { url } = await open({ tls: { ...server, ca } });
    expect(await send(url, { ca, ...client })).to.include({ text: "ok" });
    expect(await send(url, { ca }).catch((error) => error)).to.be.instanceOf(Error);
  });

  it("hangs up on a sender that is silent or slow", async () => {
    const handler = (_, { incoming }) => text(incoming).then(() => new Response("ok"));
    const listener = await open({ handler, patience: { headersMs: 100, requestMs: 200, closeMs: 0 } });
    for (const start of ["", "POST / HT", "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nx"]) {
      const socket = await connectTo(listener);
      socket.write(start);
      expect(await text(socket)).to.match(/^HTTP\/1.1 408/);
    }
  });

  it("serves and closes with 500 idle connections", async () => {
    const listener = await open();
    const sockets = [];
    while (sockets.length < 500) sockets.push((await connectTo(listener)).resume());
    expect(await send(listener.url)).to.include({ text: "ok" });
    await listener.close();
    await until(() => sockets.every((socket) => socket.destroyed));
  });

  it("closes with an event stream open", async () => {
    const listener = await open({ handler: () => new Response(new ReadableStream()) });
    const response = await fetch(listener.url);
    await listener.close();
    expect(await response.text().catch((error) => error)).to.be.instanceOf(Error);
  });

  it("lets a request under way finish as it closes", async () => {
    const { listener, reply, answer } = await withRequestUnderWay();
    const closed = listener.close();
    await listener.clock.advance(2999);
    answer(new Response("late"));
    await closed;
    expect(await reply).to.include({ text: "late" });
  });

  it("gives up on a request after the grace time", async () => {
    const { listener, reply } = await withRequestUnderWay();
    await Promise.all([listener.close(), listener.clock.advance(3000)]);
    expect(await reply).to.include({ code: "ECONNRESET" });
  });

  const from = (site, mode, dest) => ({ "sec-fetch-site": site, "sec-fetch-mode": mode, "sec-fetch-dest": dest });
  const callers = {
    "a program": [200, "POST", {}],
    "the console": [200, "POST", { origin: "http://localhost:1", ...from("same-origin", "cors", "empty") }],
    "the console in an old browser": [200, "POST", { origin: "http://localhost:1" }],
    "a typed address": [200, "GET", from("none", "navigate", "document")],
    "a link": [200, "GET", from("cross-site", "navigate", "document")],
    "another site's form": [403, "POST", from("cross-site", "navigate", "document")],
    "another site's frame": [403, "GET", from("cross-site", "navigate", "iframe")],
    "a page on another local port": [403, "GET", from("same-site", "no-cors", "empty")],
    "another site in an old browser": [403, "POST", { origin: "http://example.org" }],
    "a sandboxed page": [403, "POST", { origin: "null" }],
    "a name that was pointed at loopback": [403, "GET", { host: "127.0.0.1.example.org:1" }],
  };
  for (const [caller, [status, method, headers]] of Object.entries(callers)) {
    it(`${status === 200 ? "answers" : "refuses"} ${caller}`, async () => {
      const { url } = await open();
      expect(await send(url, { method, headers: { host: "localhost:1", ...headers } })).to.include({ status });
    });
  }
});

describe("isLoopback and sameSecret", () => {
  it("know this machine's own addresses", () => {
    const own = ["127.0.0.1", "127.0.1.1", "LOCALHOST", "::1", "[::1]", "::ffff:127.0.0.1"];
    expect([...own, "0.0.0.0", "::", "127.example.org", "localhost.example.org"].filter(isLoopback)).to.eql(own);
  });

  it("compare secrets of any length", () => {
    expect(["abc", "abd", "ab", ""].map((guess) => sameSecret("abc", guess))).to.eql([true, false, false, false]);
  });
});
