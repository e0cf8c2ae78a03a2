import { expect } from "chai";
import fc from "fast-check";
import { createCiscoRouter } from "../../../src/routers/cisco/router.ts";
import { ciscoSettings } from "../../../src/routers/cisco/settings.ts";
import { startCcpSimulator } from "../../../src/simulator/ccp.ts";
import { afterTest } from "../../support/cleanup.js";
import { call, ciscoSite, MINUTE } from "./site.js";

describe("submitting to Cisco", () => {
  it("sends the MediaURL, the task's keys and the mapped fields", async () => {
    const site = await ciscoSite({
      settings: { variables: { pv2: "MCA_PreferredAgentID", "ECC.user.subject": "Subject", pv3: "Sender" } },
    });
    const keys = {
      Key1: "pv1",
      Value1: "gold",
      Key2: "ECC.user.lang",
      Value2: "de",
      Key3: "colour",
      Value3: "red",
      Key4: "PV3",
      Value4: "own",
    };
    const { contact } = await site.submit(
      site.ticket({ ...keys, MCA_PreferredAgentID: "1007", Subject: "<a> & Müller" }),
    );
    expect(contact).to.include({
      title: "1-1",
      name: "customer@example.org",
      scriptSelector: "Email",
      requeueOnRecovery: true,
    });
    expect(contact.variables).to.deep.equal({
      cv_1: "gold",
      cv_2: "1007",
      cv_3: "own",
      cv_10: "1-1",
      "user_user.MediaURL": "1-1",
      "user_user.lang": "de",
      "user_user.subject": "<a> & Müller",
    });
    expect(site.notes).to.deep.equal([
      "Fitted for Cisco: Value3 was left out: its key is neither pv1 to pv10 nor ECC.<name>; PV3 carries Value4 in place of Sender",
    ]);
  });

  it("notes each ECC key that Cisco would ignore, and has no note for a task that fits", async () => {
    const site = await ciscoSite();
    const longest = "user.".padEnd(32, "x");
    const { contact } = await site.submit(site.ticket({ Key1: `ECC.${longest}`, Value1: "a" }));
    expect([contact.variables[`user_${longest}`], site.notes]).to.deep.equal(["a", []]);
    for (const name of ["lang", `${longest}x`, "user.list[0]", "user.two words"]) {
      await site.submit(site.ticket({ Key1: `ECC.${name}`, Value1: "a" }));
      expect(site.notes.pop(), name).to.include("Value1 was left out: Cisco ignores an ECC name");
    }
  });

  it("names the allow-list for a 403 to any request", async () => {
    const site = await ciscoSite();
    const { router } = site;
    const ticket = await site.submit();
    site.ccp.forbidden = true;
    for (const request of [
      () => router.submit(site.ticket(), call()),
      () => router.cancel(ticket, ticket.reference, call()),
      () => router.probe(call()),
      () => router.find(ticket, call()),
      () => router.find(ticket, call()),
    ]) {
      expect((await site.failure(request())).message).to.include("allow-list");
    }
  });

  it("forgets that a released ticket was not sent", async () => {
    const site = await ciscoSite();
    const ticket = site.ticket();
    await site.ccp.stop();
    await site.failure(site.router.submit(ticket, call()));
    site.router.release(ticket.id);
    await site.ccp.start();
    expect((await site.failure(site.router.find(ticket, call()))).code).to.equal("TOO_EARLY");
  });

  it("fits values, and notes it without quoting them", async () => {
    const site = await ciscoSite({ settings: { variables: { pv1: "Subject" } } });
    const { contact } = await site.submit(site.ticket({ Subject: `Dvořák – 5 € 😀\n${"x".repeat(100)}` }));
    expect(contact.variables.cv_1).to.equal("Dvorák - 5 EUR ? ".padEnd(40, "x"));
    expect(site.notes).to.deep.equal([
      "Fitted for Cisco: Subject in pv1 was changed to one line of Latin-1; Subject in pv1 was cut from 117 to 40 bytes",
    ]);
  });

  it("has any text accepted, with the MediaURL whole, also when the ECC variables overflow", async () => {
    const variables = Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`ECC.user.s${n}`, "Subject"]));
    const site = await ciscoSite({ settings: { variables } });
    const text = fc.oneof(
      fc.string({ unit: "binary", maxLength: 400, size: "max" }),
      fc.constantFrom("", " ", "\ud800", "€".repeat(300)),
    );
    const key = fc.oneof(text, fc.constantFrom("pv1", "pv10", "ECC.user.x", "ECC.<x>"));
    const property = fc.asyncProperty(
      fc.record({ Sender: text, Subject: text, Key1: key, Value1: text }),
      async (fields) => {
        const { contact, task } = await site.submit(site.ticket(fields));
        expect(contact.status).to.equal("unread");
        expect(contact.variables["user_user.MediaURL"]).to.equal(task.MediaURL);
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 80 });
  });

  it("lets a key take one of the MediaURL's variables, but not the last", async () => {
    const site = await ciscoSite();
    const { contact } = await site.submit(
      site.ticket({ Key1: "pv10", Value1: "a", Key2: "ECC.user.MediaURL", Value2: "b" }),
    );
    expect(contact.variables).to.deep.equal({ cv_10: "a", "user_user.MediaURL": "1-1" });
    expect(site.notes[0]).to.include("pv10 carries Value1").and.include("Value2 was left out");
  });

  it("never cuts a MediaURL", async () => {
    const site = await ciscoSite();
    const MediaURL = "9".repeat(41);
    const { contact } = await site.submit(site.ticket({ MediaURL }));
    expect(contact.variables).to.deep.equal({ "user_user.MediaURL": MediaURL });
  });

  it("fails a task whose selector is too long, or that CCP refuses", async () => {
    const site = await ciscoSite();
    const long = await site.submit(site.ticket({}, { scriptSelector: "s".repeat(33) }));
    expect(site.outcomes(long)).to.have.length(1);
    expect(site.outcomes(long)[0].reason).to.include("32 characters");
    expect(site.ccp.requests).to.deep.equal([]);
    const error = "<errorData>title</errorData><errorMessage>Too long</errorMessage>";
    site.ccp.beforeReply = () => ({ status: 400, body: `<apiErrors><apiError>${error}</apiError></apiErrors>` });
    expect(site.outcomes(await site.submit())).to.deep.equal([
      { type: "failed", reason: "CCP refused title: Too long" },
    ]);
  });

  it("does not blame a wrong feed on the task", async () => {
    const site = await ciscoSite();
    site.router = createCiscoRouter(site.parse({ feedUrl: `${site.ccp.url}/ccp/rest/task/feed/7` }), site.host);
    const ticket = site.ticket();
    expect((await site.failure(site.router.submit(ticket, call()))).message).to.include("router.feedUrl");
    expect(site.outcomes(ticket)).to.deep.equal([]);
  });

  it("sends nothing to the server that a Location, a link or a redirect names", async () => {
    const other = await startCcpSimulator();
    afterTest(() => other.close());
    const site = await ciscoSite();
    site.ccp.advertisedUrl = other.url;
    const ticket = await site.submit();
    await site.restart([ticket], 6 * MINUTE);
    expect(await site.find(ticket)).to.equal(ticket.reference);
    site.ccp.beforeReply = () => ({ status: 307, location: other.feedUrl });
    await site.pass(20_000);
    expect((await site.failure(site.router.find(ticket, call()))).message).to.include("HTTP 307");
    expect(other.requests).to.deep.equal([]);
    for (const { path, authorized } of site.ccp.requests)
      expect(authorized, path).to.equal(path.startsWith("/ccp-webapp/"));
  });

  it("probes without creating a task", async () => {
    const site = await ciscoSite();
    await site.run(site.router.probe(call()));
    expect(site.ccp.requests).to.have.length(1);
    expect(site.ccp.contacts.all.size).to.equal(0);
    site.ccp.beforeReply = () => ({ status: 503 });
    expect((await site.failure(site.router.probe(call()))).code).to.equal("UNAVAILABLE");
  });
});

describe("the Cisco settings", () => {
  for (const [settings, path, advice] of [
    [{ feedUrl: "https://ccp.example.org/" }, "feedUrl", "task feed's whole URL"],
    [{ feedUrl: "https://a:b@ccp.example.org/ccp/task/feed/1" }, "feedUrl", "no login"],
    [{ username: "admin" }, "password", "both"],
    [{ variables: { pv11: "Sender" } }, "variables.pv11", "pv1 to pv10"],
    [{ variables: { pv10: "Sender" } }, "variables.pv10", "carries the MediaURL"],
    [{ inFlight: 501 }, "inFlight", "at most 500"],
    [{ pollInterval: "5m" }, "pollInterval", "could lapse"],
  ]) {
    it(`refuses ${JSON.stringify(settings)}`, () => {
      const [issue] = ciscoSettings.safeParse({ type: "cisco", ...settings }).error.issues;
      expect(issue.path.join(".")).to.equal(path);
      expect(issue.message).to.include(advice);
    });
  }
});
