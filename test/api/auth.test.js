import { expect } from "chai";
import { Hono } from "hono";
import { BadInput, DiskFault, UserError } from "../../src/base/errors.ts";
import { adminSettings } from "../../src/api/settings.ts";
import { adminCaller, basic, builtinSite, serveAdmin } from "../support/builtin.js";

const ERRORS = { bad: BadInput, user: UserError, disk: DiskFault, bug: TypeError };
const agents = [{ id: "agent-1", password: "pä:ss" }, { id: "agent-2" }];

async function serve(config, parts) {
  const site = await builtinSite({ agents });
  const routes = new Hono()
    .get("/metrics", (c) => c.text("up 1"))
    .get("/api/throw/:kind", (c) => Promise.reject(new ERRORS[c.req.param("kind")]("what went wrong")));
  const admin = await serveAdmin(site, config, { routes: [routes], token: "run-token", ...parts });
  const status = async (authorization, path = "/metrics", method = "GET") =>
    (await adminCaller(admin.url, authorization)(method, path)).status;
  return { site, admin, status };
}

describe("admin port: access", () => {
  it("is open only to a simulated run on loopback, and shows its metrics only there", async () => {
    for (const [config, parts, statuses] of [
      [{}, { simulated: true }, [200, 200]],
      [{}, { simulated: false }, [401, 200]],
      [{ password: "secret" }, { simulated: true }, [401, 401]],
      [{ host: "0.0.0.0" }, { simulated: true }, [401, 401]],
    ]) {
      const { status } = await serve(config, parts);
      expect([await status(undefined, "/api/agents"), await status(undefined)], JSON.stringify([config, parts])).to.eql(
        statuses,
      );
    }
  });

  it("takes the administrator's password or the run's token, and nothing else", async () => {
    const { status } = await serve({ password: "secret" });
    for (const right of [basic("admin", "secret"), "Bearer run-token"]) expect(await status(right)).to.equal(200);
    const wrong = [
      undefined,
      basic("admin", ""),
      basic("root", "secret"),
      basic("agent-2", ""),
      "Bearer secret",
      "Basic !",
    ];
    for (const authorization of wrong) expect(await status(authorization), authorization).to.equal(401);
    expect(await status(undefined, "/api/agents/agent-1")).to.equal(401);
  });

  it("when it is open, takes no credentials for the administrator but refuses wrong ones", async () => {
    const { status } = await serve({});
    expect([await status(undefined), await status(basic("agent-1", "x")), await status(basic("admin", ""))]).to.eql([
      200, 401, 401,
    ]);
  });

  for (const config of [{}, { password: "secret" }]) {
    it(`lets an agent act only as that agent, ${config.password ? "with" : "without"} an admin password`, async () => {
      const { admin, status } = await serve(config);
      const agent = basic("AGENT-1", "pä:ss");
      expect((await adminCaller(admin.url, agent)("GET", "/api/me")).body).to.include({ role: "agent", id: "agent-1" });
      expect(await status(agent, "/api/agents/agent-1")).to.equal(200);
      const other = "/api/agents/agent-2";
      const forbidden = [
        ...[
          "/metrics",
          "/api/agents",
          "/api/queues",
          "/api/throw/bad",
          "/api/agents/nobody",
          other,
          `${other}/events`,
        ].map((path) => [path]),
        [`${other}/ready`, "PUT"],
        ...["accept", "reject", "transfer", "done"].map((action) => [`${other}/tasks/1/${action}`, "POST"]),
      ];
      for (const [path, method] of forbidden) expect(await status(agent, path, method), path).to.equal(403);
    });
  }

  it("stops the guessing of one password for a minute, and lets the others in", async () => {
    const { site, status } = await serve({ password: "secret" });
    for (let n = 0; n < 10; n++) expect(await status(basic("admin", `guess-${n}`))).to.equal(401);
    expect(await status(basic("admin", "secret"))).to.equal(429);
    expect([await status("Bearer run-token"), await status(basic("agent-1", "pä:ss"), "/api/me")]).to.eql([200, 200]);
    await site.clock.advance(60_000);
    expect(await status(basic("admin", "secret"))).to.equal(200);
    expect(JSON.stringify(site.logged)).to.include("wrong passwords").and.not.include("guess");
  });

  it("takes a new password on a reload", async () => {
    const { admin, status } = await serve({ password: "old" });
    admin.reconfigure(adminSettings.parse({ password: "new" }));
    expect([await status(basic("admin", "old")), await status(basic("admin", "new"))]).to.eql([401, 200]);
  });

  it("stays closed when a reload drops its password and names loopback, while the open address stays", async () => {
    const { admin, status } = await serve({ host: "0.0.0.0", password: "old" });
    admin.reconfigure(adminSettings.parse({}));
    expect([await status(undefined), await status(basic("admin", "old"))]).to.eql([401, 401]);
  });

  it("answers errors in JSON, and keeps a bug's details for the log", async () => {
    const { site, admin } = await serve({});
    const call = adminCaller(admin.url);
    for (const [kind, status] of Object.entries({ bad: 400, user: 409, disk: 503 })) {
      expect(await call("GET", `/api/throw/${kind}`)).to.deep.include({ status, body: { error: "what went wrong" } });
    }
    const bug = await call("GET", "/api/throw/bug");
    expect([bug.status, bug.body.error.includes("what went wrong")]).to.eql([500, false]);
    expect(site.logged.at(-1).message).to.include("what went wrong");
    expect((await call("GET", "/api/nothing")).status).to.equal(404);
  });

  it("serves the pages to anyone, under a strict content security policy", async () => {
    const { admin } = await serve({ password: "secret" });
    for (const [path, type] of Object.entries({
      "/": "html",
      "/agent": "html",
      "/app.js": "javascript",
      "/app.css": "css",
    })) {
      const { status, headers } = await adminCaller(admin.url)("GET", path);
      expect(status, path).to.equal(200);
      expect(headers.get("content-type")).to.include(type);
      expect(headers.get("content-security-policy")).to.include("default-src 'none'").and.not.include("unsafe");
    }
  });
});
