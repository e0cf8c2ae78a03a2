import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { SignInLinks } from "../../src/api/links.ts";
import { asTerminal, createCommandSite } from "../cli/support.js";
import { adminCaller, basic, builtinSite, serveAdmin } from "../support/builtin.js";
import { fakeClock } from "../support/fake-clock.js";
import { until } from "../support/until.js";

const PASSWORD = "correct hörse battery";
const router = { type: "builtin", agents: [{ id: "agent-1", password: "in the config" }] };

function visitorOf(daemon) {
  const call = (method, path, headers, body) =>
    fetch(daemon.adminUrl + path, { method, headers, redirect: "manual", body: body && JSON.stringify(body) });
  const cookieOf = (reply) =>
    reply.headers.has("set-cookie") && { cookie: reply.headers.get("set-cookie").split(";")[0] };
  return {
    call,
    cookieOf,
    signIn: async (username, password) => cookieOf(await call("POST", "/api/sign-in", {}, { username, password })),
    who: async (headers) => {
      const { user, role, error } = await (await call("GET", "/api/me", headers)).json();
      return error ?? `${user}, ${role}`;
    },
  };
}

describe("people", () => {
  it("get in by a link that works once where there are no credentials, and else not at all", async () => {
    const site = await createCommandSite({ config: { router } });
    expect((await site.run("console")).stderr).to.include("No daemon is running");
    const daemon = await site.start();
    const { call, cookieOf, who } = visitorOf(daemon);
    const statuses = ["/api/events", "/api/status", "/metrics", "/readyz"].map(
      async (path) => (await call("GET", path)).status,
    );
    expect(await Promise.all(statuses)).to.eql([401, 401, 200, 200]);

    const link = (await site.run("console", { env: { SUDO_USER: "operator-1" } })).stdout
      .trim()
      .replace(daemon.adminUrl, "");
    await call("HEAD", link);
    const [first, second] = [await call("GET", link), await call("GET", link)];
    expect(await who(cookieOf(first))).to.equal("operator-1, administrator");
    expect([cookieOf(second), second.headers.get("location")]).to.eql([false, "../../?refused=link"]);
    expect((await call("POST", "/link", daemon.headers)).status).to.equal(404);
    expect(daemon.stdout).not.to.include("code=");

    await site.json(0, "user disable", "operator-1");
    expect((await call("GET", "/api/me", cookieOf(first))).status).to.equal(401);
  });

  it("get a link from a start on a terminal", async () => {
    const run = (await createCommandSite()).spawn([], { env: asTerminal("stdout") });
    const [link] = await until(() => /http:\S+code=\S+/.exec(run.stdout));
    expect((await fetch(link, { redirect: "manual" })).headers.get("set-cookie")).to.include("HttpOnly");
  });

  it("cannot use a link after 15 minutes", async () => {
    const clock = fakeClock();
    const links = new SignInLinks(clock);
    const [early, late] = [links.make("root"), links.make("root")].map((link) => link.split("=")[1]);
    await clock.advance(15 * 60_000 - 1);
    expect(links.use(early)).to.equal("root");
    await clock.advance(1);
    expect(links.use(late)).to.equal(undefined);
  });

  it("are added with or without a daemon, change their passwords, and are out at once when disabled", async () => {
    const site = await createCommandSite({ config: { router } });
    await site.json(0, "user add", "Lead-1", "--role", "supervisor", { input: `\ufeff${PASSWORD}\r\n` });
    const daemon = await site.start();
    const { call, cookieOf, signIn, who } = visitorOf(daemon);
    const short = await site.run("user add", "lead-2", "--role", "viewer", { input: "short" });
    expect([short.code, short.stderr]).to.match(/^1,A password needs 12/);
    const [here, elsewhere] = [await signIn("lead-1", PASSWORD.normalize("NFD")), await signIn("LEAD-1", PASSWORD)];
    expect([await who(here), await signIn("lead-1", "another password")]).to.eql(["Lead-1, supervisor", false]);

    const change = (current) => call("PUT", "/api/me/password", here, { current, password: "another password" });
    expect((await change("a guess")).status).to.equal(400);
    const renewed = cookieOf(await change(PASSWORD));
    expect(await who(elsewhere)).to.include("your password was changed");
    expect(await who({ authorization: basic("lead-1", PASSWORD) })).to.include("wrong");
    expect(await who(renewed)).to.equal("Lead-1, supervisor");
    expect(fs.readFileSync(join(site.spool, ".evtspool/people.json"), "utf8"))
      .to.include("scrypt$")
      .and.not.include("another");

    const agent = await signIn("agent-1", "in the config");
    await call("PUT", "/api/agents/agent-1/ready", agent, { ready: true });
    const stream = (await call("GET", "/api/agents/agent-1/events", renewed)).text();
    await site.json(0, "user disable", "lead-1");
    expect((await stream).match(/^event: desk/gm)).to.have.length(1);
    await daemon.api("POST", "/api/users/change", { name: "AGENT-1", disabled: true });
    expect(await who({ authorization: basic("agent-1", "in the config") })).to.include("disabled");
    expect((await daemon.api("GET", "/api/agents"))[0].ready).to.equal(false);
    expect((await site.run("user list")).stdout).to.match(
      /agent-1 +agent +the config's password +disabled\nLead-1 +supervisor +password +disabled/,
    );

    for (const name of ["lead-1", "agent-1"]) await daemon.api("POST", "/api/users/change", { name, disabled: false });
    expect([await who(renewed), await who(agent)]).to.eql(
      Array(2).fill("you were signed out, because your account is disabled"),
    );
    const again = await signIn("lead-1", "another password");
    await daemon.api("POST", "/api/users/change", { name: "lead-1", role: "viewer" });
    expect(await who(again)).to.equal("Lead-1, viewer");
    const misspelt = await daemon.api("POST", "/api/users/change", { name: "laed-1", disabled: true }).catch(String);
    expect(misspelt).to.include("Nobody signs in as");
  });

  it("give programs tokens, which outlast a restart and end when they expire or are revoked", async () => {
    const site = await createCommandSite();
    const lasting = (await site.run("token add", "prometheus", "--role", "viewer")).stdout.trim();
    const daemon = await site.start();
    const who = (token) => visitorOf(daemon).who({ authorization: `Bearer ${token}` });
    const brief = await daemon.api("POST", "/api/tokens/add", { name: "job", role: "supervisor", expiresIn: "1ms" });
    expect(await who(lasting)).to.equal("prometheus, viewer");
    await until(async () => (await who(brief.token)).includes("wrong"));
    const kept = fs.readFileSync(join(site.spool, ".evtspool/people.json"), "utf8");
    expect(kept + (await site.run("token list")).stdout)
      .to.match(/prometheus +viewer/)
      .and.not.include(lasting);
    await site.json(0, "token revoke", "prometheus");
    expect(await who(lasting)).to.include("wrong");
  });

  it("cannot guess a hashed password faster by asking many times at once, and a program's many requests are no guesses", async () => {
    const site = await builtinSite({});
    const { url, directory } = await serveAdmin(site, { password: "secret" });
    const put = await adminCaller(url, basic("admin", "secret"))("PUT", "/api/agents/a", { password: PASSWORD });
    expect([put.status, directory.user("a").role]).to.eql([200, "agent"]);
    const tryAll = (passwords) =>
      Promise.all(passwords.map(async (each) => (await adminCaller(url, basic("a", each))("GET", "/api/me")).status));
    expect(await tryAll(Array(30).fill(PASSWORD))).to.eql(Array(30).fill(200));
    const statuses = await tryAll(Array.from({ length: 30 }, (_, n) => `guess ${n}`));
    expect([401, 429].map((status) => statuses.filter((each) => each === status).length)).to.eql([10, 20]);
  });

  it("cannot be made through the open port of a simulated run", async () => {
    const daemon = await (await createCommandSite({ config: { router } })).start(["--simulate"]);
    const call = adminCaller(daemon.adminUrl);
    expect((await call("GET", "/api/me")).body).to.include({ role: "administrator", anonymous: true });
    expect((await call("POST", "/api/tokens/add", { name: "mine", role: "administrator" })).status).to.equal(409);
    expect((await call("PUT", "/api/agents/mine", { password: PASSWORD })).status).to.equal(409);
  });
});
