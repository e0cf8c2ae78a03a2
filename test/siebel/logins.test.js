import { expect } from "chai";
import { Unavailable } from "../../src/base/errors.ts";
import { withoutLock } from "../../src/siebel/logins.ts";
import { testCertificates } from "../support/certificates.js";
import { memoryStore } from "../support/context.js";
import { until } from "../support/until.js";
import { at, call, connect, failureOf, holdReplies, ids, login, rig, serve, simulate } from "./rig.js";

const wrong = { ...login, password: "wrong-password" };
const burst = (siebel) => Promise.all(ids(30).map((id) => failureOf(siebel.queryById(id, call))));

describe("logging in to Siebel", () => {
  it("reuses its session, and renews it quietly", async () => {
    const { siebel, simulator, context } = await rig();
    for (const id of ids(5)) await siebel.update(at("01", id), call);
    // The first login only tries the query with which the second opens the session.
    expect(simulator.logins).to.equal(2);
    simulator.expireTokens();
    await siebel.update(at("02", "1-0"), call);
    expect([simulator.logins, simulator.failedLogins]).to.deep.equal([4, 0]);
    expect(simulator.statusesOf("1-0")).to.deep.equal(["01", "02"]);
    expect(context.noticed).to.deep.equal([]);
  });

  for (const auth of ["session", "ws-security", "ws-security-2002", "basic"]) {
    it(`stops within 3 failed logins when the password changes under load, with ${auth}`, async () => {
      const { siebel, simulator, context } = await rig({ auth, concurrency: 16 });
      await Promise.all(ids(30).map((id) => siebel.queryById(id, call)));
      simulator.setPassword("another");
      simulator.expireTokens();
      for (const error of await burst(siebel)) expect(error).to.be.instanceOf(Unavailable);
      expect(simulator.failedLogins).to.be.within(1, 3);
      expect(context.noticed).to.have.length(1);
    });
  }

  it("tells the administrator once, and stays off the network until resumed", async () => {
    const { siebel, simulator, context } = await rig(wrong);
    await failureOf(siebel.update(at("01", "1-A"), call));
    const errors = [await failureOf(siebel.probe(call)), await failureOf(siebel.queryByStatus("00", call))];
    for (const error of errors) expect(error).to.be.instanceOf(Unavailable);
    expect(simulator.calls).to.deep.equal({ UpdateTaskById: 0, QueryTaskById: 1, QueryTaskByStatus: 0 });
    expect(context.noticed.map(({ code }) => code)).to.deep.equal(["login-refused"]);
    expect(context.noticed[0].remedy).to.include("evtspool resume <spool> --destination siebel");
    expect(JSON.stringify([context.noticed, context.logged, errors.map(String)])).not.to.include(wrong.password);

    await siebel.resume();
    await burst(siebel);
    expect(simulator.failedLogins).to.equal(2);
    simulator.setPassword(wrong.password);
    await siebel.resume();
    await siebel.probe(call);
  });

  it("goes on after a reload only if the credentials changed", async () => {
    const { siebel, simulator, settings } = await rig(wrong);
    await failureOf(siebel.probe(call));
    siebel.reconfigure({ ...settings });
    await failureOf(siebel.probe(call));
    siebel.reconfigure({ ...settings, ...login });
    await siebel.probe(call);
    expect([simulator.logins, simulator.failedLogins]).to.deep.equal([2, 1]);
  });

  it("does not hold a late refusal of the old password against the new one", async () => {
    const { siebel, simulator, settings, context } = await rig(wrong);
    const release = holdReplies(simulator);
    const old = failureOf(siebel.probe(call));
    await until(() => simulator.failedLogins);
    siebel.reconfigure({ ...settings, ...login });
    release();
    await old;
    await siebel.probe(call);
    expect(context.noticed).to.deep.equal([]);
  });

  it("counts a refusal whose caller has given up", async () => {
    const { siebel, simulator, context } = await rig(wrong);
    const release = holdReplies(simulator);
    const controller = new AbortController();
    const probe = failureOf(siebel.probe(controller));
    await until(() => simulator.failedLogins);
    controller.abort();
    await probe;
    release();
    expect(await until(() => context.noticed[0])).to.include({ code: "login-refused" });
  });

  it("does not let restarts add up to a lock-out, and starts afresh with a new password", async () => {
    const simulator = await simulate();
    const store = memoryStore();
    const restart = (credentials) => connect({ url: simulator.url, ...credentials }, { store });
    await failureOf(restart(wrong).siebel.probe(call));
    for (let run = 0; run < 11; run += 1) {
      const { siebel, context } = restart(wrong);
      await burst(siebel);
      expect(context.noticed).to.have.length(1);
    }
    expect(simulator.failedLogins).to.equal(3);
    expect(JSON.stringify(await store.read("siebel-logins"))).not.to.include(wrong.password);
    await restart(login).siebel.probe(call);
    expect(await store.read("siebel-logins")).to.deep.equal({ failures: 0 });
  });

  it("waits out a database that cannot check the password", async () => {
    const { siebel, simulator, context } = await rig();
    simulator.databaseDown = true;
    for (let tries = 0; tries < 5; tries += 1) {
      expect((await failureOf(siebel.probe(call))).message).to.match(/unavailable.*SBL-SEC-10018, ORA-12170/);
    }
    simulator.databaseDown = false;
    await siebel.update(at("01", "1-A"), call);
    expect(context.noticed).to.deep.equal([]);
  });

  for (const auth of ["session", "basic"]) {
    it(`lets other calls log in past a snapshot that hangs, also after a refusal, with ${auth}`, async () => {
      const { siebel, simulator } = await rig({ auth });
      simulator.hang = "QueryTaskByStatus";
      const snapshot = failureOf(siebel.queryByStatus("00", call));
      await until(() => simulator.calls.QueryTaskByStatus);
      simulator.setPassword("another");
      await burst(siebel);
      expect(simulator.failedLogins, "the snapshot's could be the third").to.be.within(1, 2);
      simulator.setPassword(login.password);
      await siebel.resume();
      await siebel.update(at("01", "1-A"), call);
      await siebel.close();
      await snapshot;
    });
  }

  it("tries a password that is in doubt before it sends a snapshot with it", async () => {
    const { siebel, simulator } = await rig(wrong);
    await failureOf(siebel.probe(call));
    await siebel.resume();
    await Promise.all([failureOf(siebel.queryByStatus("00", call)), burst(siebel)]);
    expect([simulator.failedLogins, simulator.calls.QueryTaskByStatus]).to.deep.equal([2, 0]);
  });

  describe("beside a command without the spool's lock", () => {
    async function daemonAndCommand() {
      const simulator = await simulate();
      const store = memoryStore();
      const { url } = simulator;
      const daemon = connect({ url, ...login }, { store });
      const command = (credentials) => connect({ url, ...credentials }, { store: withoutLock(store) }).siebel;
      await daemon.siebel.probe(call);
      return { simulator, ...daemon, check: (credentials) => failureOf(command(credentials).probe(call)) };
    }

    for (const checks of [1, 2, 5]) {
      it(`shares the 3 logins with ${checks} of its runs, until resumed`, async () => {
        const { simulator, siebel, check } = await daemonAndCommand();
        simulator.setPassword("another");
        for (let run = 0; run < checks; run += 1) await check(login);
        simulator.expireTokens();
        await burst(siebel);
        for (let run = 0; run < 3; run += 1) await check(login);
        expect(simulator.failedLogins).to.equal(3);
        simulator.setPassword(login.password);
        await siebel.resume();
        await siebel.probe(call);
      });
    }

    it("is not stopped by another password, unless it is reloaded with that", async () => {
      const { simulator, siebel, settings, check } = await daemonAndCommand();
      for (let run = 0; run < 3; run += 1) await check(wrong);
      simulator.expireTokens();
      await siebel.probe(call);
      siebel.reconfigure({ ...settings, ...wrong });
      await burst(siebel);
      expect(simulator.failedLogins).to.equal(3);
    });
  });

  it("sends the password in the one place that was configured", async () => {
    const { url, requests } = await serve((response) => response.writeHead(503).end());
    for (const auth of ["session", "ws-security", "ws-security-2002", "basic"]) {
      await failureOf(connect({ url, auth, username: "u", password: "pw" }).siebel.probe(call));
    }
    const [session, oasis, old, basic] = requests;
    expect(session.headers.soapaction).to.equal('"document/http://siebel.com/CustomUI:QueryTaskById"');
    expect(session.body).to.include('<PasswordText xmlns="http://siebel.com/webservices">pw</PasswordText>');
    expect(oasis.body).to.include("oasis-200401-wss-wssecurity-secext-1.0.xsd").and.include(">pw</wsse:Password>");
    expect(old.body).to.include("/ws/2002/07/secext").and.include(">pw</wsse:Password>");
    expect(basic.body).not.to.include("pw");
    expect(requests.map(({ headers }) => headers.authorization ?? "")).to.deep.equal(["", "", "", "Basic dTpwdw=="]);
  });

  it("verifies TLS, with a private CA and a client certificate", async () => {
    const { ca, server, client } = await testCertificates();
    const { url } = await simulate({ tls: { ...server, ca } });
    const probe = (tls) => connect({ url, ...login, tls }).siebel.probe(call);
    await probe({ ca, ...client });
    expect((await failureOf(probe(client))).message).to.include("siebel.tls");
    expect(await failureOf(probe({ ca }))).to.be.instanceOf(Unavailable);
  });
});
