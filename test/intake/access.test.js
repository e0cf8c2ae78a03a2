import { expect } from "chai";
import { allowList } from "../../src/intake/access.ts";
import { intakeSettings } from "../../src/intake/settings.ts";
import { testCertificates } from "../support/certificates.js";
import { NEW_TASK, newTaskXml, openIntake, send, TASK, tlsFiles } from "./support.js";

const LOGIN = { username: "siebel", password: "pä:ss word" };
const basic = (pair) => ({ authorization: `Basic ${Buffer.from(pair).toString("base64")}` });
const NAMESPACES = [
  "http://schemas.xmlsoap.org/ws/2002/07/secext",
  "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd",
];
const withToken = (namespace, password) =>
  newTaskXml(
    [TASK],
    `<w:Security xmlns:w="${namespace}"><w:UsernameToken><w:Username>siebel</w:Username>` +
      `<w:Password Type="w:PasswordText">${password}</w:Password></w:UsernameToken></w:Security>`,
  );

describe("access to the intake", () => {
  it("takes Basic credentials, and a UsernameToken in either namespace", async () => {
    const { soap, json } = await openIntake(LOGIN);
    const right = basic(`siebel:${LOGIN.password}`);
    const replies = [soap(NEW_TASK, right), ...NAMESPACES.map((each) => soap(withToken(each, LOGIN.password)))];
    for (const reply of await Promise.all(replies)) expect(reply.status).to.equal(200);
    expect(await json(JSON.stringify(TASK), right)).to.include({ status: 202 });
  });

  it("challenges missing or wrong credentials on every endpoint that changes something", async () => {
    const { url, soap, json, tasks, removals, logged } = await openIntake(LOGIN);
    const replies = await Promise.all([
      soap(NEW_TASK),
      soap(""),
      soap(NEW_TASK, basic("siebel:guess")),
      soap(NEW_TASK, basic(`other:${LOGIN.password}`)),
      soap(withToken(NAMESPACES[0], "guess")),
      json(JSON.stringify(TASK)),
      send(`${url}/tasks/1`, { method: "DELETE" }),
    ]);
    for (const { status, headers } of replies)
      expect(`${status} ${headers["www-authenticate"]}`).to.match(/^401 Basic/);
    expect([tasks, removals]).to.eql([[], []]);
    expect(JSON.stringify(logged)).not.to.match(/guess|ss word/);
    expect(await send(`${url}/RoutingAdapter?wsdl`)).to.include({ status: 200 });
  });

  it("judges a sender by its socket, not by what it claims", async () => {
    const closed = await openIntake({ allow: ["192.0.2.0/24"] });
    const reply = await closed.soap(NEW_TASK, { "x-forwarded-for": "192.0.2.1" });
    expect(reply).to.include({ status: 403 }).and.property("text").include("127.0.0.1 is not in intake.allow");
    expect(await send(`${closed.url}/healthz`)).to.include({ status: 200 });
    const open = await openIntake({ allow: ["127.0.0.1"] });
    expect(await open.soap(NEW_TASK)).to.include({ status: 200 });
  });

  it("matches ranges, IPv6, and IPv4 as a dual-stack socket shows it", () => {
    const isAllowed = allowList(["192.0.2.0/24", "2001:db8::/32", "198.51.100.7"]);
    const allowed = ["192.0.2.200", "::ffff:192.0.2.1", "2001:db8::1", "::ffff:198.51.100.7"];
    expect([...allowed, "198.51.100.8", "::1", undefined].filter(isAllowed)).to.eql(allowed);
  });

  it("refuses a web page even of its own origin", async () => {
    const { url, json } = await openIntake();
    expect(await json(JSON.stringify(TASK), { origin: url })).to.include({ status: 403 });
  });

  it("gives an https address in the WSDL under TLS", async () => {
    const { cert, key } = await tlsFiles();
    const { url } = await openIntake({ tls: { cert, key } });
    const { text } = await send(`${url}/RoutingAdapter?wsdl`, { ca: (await testCertificates()).ca });
    expect(text).to.include('location="https://127.0.0.1:');
  });
});

describe("intake settings", () => {
  const complaints = (settings) => intakeSettings.safeParse(settings).error?.issues.map(({ path }) => path.join("."));

  it("default to loopback", () => {
    expect(intakeSettings.parse(undefined)).to.eql({ host: "127.0.0.1", port: 8080, path: "/RoutingAdapter" });
  });

  it("let another address be used only with a guard", async () => {
    const { ca, ...serverOnly } = await tlsFiles();
    for (const guard of [LOGIN, { allow: ["192.0.2.1"] }, { tls: { ...serverOnly, ca } }]) {
      expect(complaints({ host: "0.0.0.0", ...guard })).to.equal(undefined);
    }
    expect(complaints({ host: "0.0.0.0" })).to.eql(["host"]);
    expect(complaints({ host: "::", tls: serverOnly })).to.eql(["host"]);
  });

  it("name the key that is wrong", async () => {
    const { ca, key } = await tlsFiles();
    const wrong = [
      ["password", { username: "a" }],
      ["username", { password: "a" }],
      ["allow", { allow: [] }],
      ["allow.0", { allow: ["192.0.2.0/33"] }],
      ["path", { path: "/tasks" }],
      ["path", { path: "/:any" }],
      ["port", { port: 70_000 }],
      ["tls", { tls: { cert: ca, key } }],
      ["tls.cert", { tls: { cert: `${ca}.missing`, key } }],
    ];
    for (const [path, settings] of wrong) expect(complaints(settings)).to.eql([path]);
  });
});
