import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { agentRoutes } from "../../src/routers/builtin/routes.ts";
import { teamRoutes } from "../../src/routers/builtin/team-routes.ts";
import { apiRoutes } from "../../src/api/api.ts";
import { ciscoRoutes } from "../../src/routers/cisco/routes.ts";
import { openApi, schemas } from "../../src/api/openapi.ts";
import { basic } from "../support/builtin.js";
import { createSite, projectRoot } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const described = Object.entries(openApi.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ route: `${method.toUpperCase()} ${path}`, ...operation })),
);
const AGENTS = { router: { agents: [{ id: "ann", password: "secret" }] } };

describe("the administrator's API", () => {
  it("is described route for route, in OpenAPI and in the docs", () => {
    const routes = [apiRoutes({}), agentRoutes(), teamRoutes(), ciscoRoutes()]
      .flatMap((app) => app.routes)
      .map(({ method, path }) => `${method} ${path.replace(/:(\w+)/g, "{$1}")}`);
    // These belong to the servers themselves; the next test calls them.
    const own = ["POST /tasks", "DELETE /tasks/{id}", "GET /healthz", "GET /leader", "GET /readyz", "GET /api/me"];
    own.push("POST /api/sign-in", "DELETE /api/sign-in", "GET /api/sign-in", "PUT /api/me/password");
    expect(described.map(({ route }) => route)).to.have.members([...new Set(routes), ...own]);
    expect(new Set(described.map(({ operationId }) => operationId)).size).to.equal(described.length);
    const docs = fs.readFileSync(join(projectRoot, "docs/api.md"), "utf8");
    for (const { path } of apiRoutes({}).routes) expect(docs).to.include(path);
  });

  it("answers as described, with no field left out of the description", async () => {
    const site = await createSite({ config: AGENTS });
    const daemon = await site.start();
    const called = [];
    async function call(route, { body, query = "", fill = {}, headers = daemon.headers } = {}) {
      const { responses, servers } = described.find((each) => each.route === route);
      const [method, path] = route.replace(/\{(\w+)\}/g, (_, name) => ({ agent: "ann", ...fill })[name]).split(" ");
      const url = (servers ? daemon.intakeUrl : daemon.adminUrl) + path + query;
      const reply = await fetch(url, { method, headers, ...(body && { body: JSON.stringify(body) }) });
      const value = await reply.json();
      expect(responses, `${route}: ${JSON.stringify(value)}`).to.have.property(reply.status);
      const name = responses[reply.status].content["application/json"].schema.$ref.split("/").pop();
      expect(schemas[name].parse(value), route).to.eql(value);
      called.push(route);
      return value;
    }
    const whyOf = async () => (await call("GET /api/event", { query: "?id=1-A" })).events[0].why;

    await call("POST /tasks", { body: [sampleTask("1-A"), { MediaURL: "1-ODD" }] });
    await site.fileIn("1-A", "waiting");
    expect(await whyOf()).to.include("no agent for it is ready");
    await call("PUT /api/agents/{agent}/ready", { body: { ready: true } });
    const { ticketId } = await until(async () => (await call("GET /api/agents/{agent}")).tasks[0]);
    expect(await whyOf()).to.include("offered to ann");
    for (const action of ["accept", "done"]) {
      await call(`POST /api/agents/{agent}/tasks/{ticket}/${action}`, { fill: { ticket: ticketId } });
    }
    await site.untilEmpty();
    await until(async () => (await whyOf()) === "It was routed to ann.");

    await call("POST /api/pause", { body: { group: "default" } });
    await call("POST /api/submit", { body: { tasks: [sampleTask("1-B")] } });
    await call("POST /api/hold", { body: { filter: {} } });
    const { events } = await call("GET /api/events", { query: "?history=true" });
    expect(events.map(({ state }) => state)).to.eql(["hold", "done"]);
    for (const path of ["status", "series", "report", "me", "agents", "queues", "openapi.json"])
      await call(`GET /api/${path}`);
    for (const path of ["release", "requeue", "cancel"]) await call(`POST /api/${path}`, { body: { ids: ["1-B"] } });
    for (const path of ["flush", "sync", "resume"]) await call(`POST /api/${path}`);
    await call("DELETE /tasks/{id}", { fill: { id: "1-C" } });
    await call("POST /api/sign-in", { body: { username: "ann", password: "secret" } });
    await call("DELETE /api/sign-in");
    const [name, password] = ["lead-1", "a long password"];
    await call("POST /api/users/add", { body: { name, role: "viewer", password } });
    await call("PUT /api/me/password", {
      body: { current: password, password },
      headers: { authorization: basic(name, password) },
    });
    await call("POST /api/users/change", { body: { name, disabled: true } });
    await call("POST /api/tokens/add", { body: { name, role: "agent", agent: "ann", expiresIn: "1d" } });
    await call("PUT /api/agents/{agent}", { body: { skills: ["german"] }, fill: { agent: "new" } });
    await call("DELETE /api/agents/{agent}", { fill: { agent: "new" } });
    await call("POST /api/erase", { body: { sender: sampleTask("1-A").Sender, reason: "asked for" } });
    for (const path of ["users", "tokens", "audit", "sign-in"]) await call(`GET /api/${path}`);
    for (const path of ["users/remove", "tokens/revoke"]) await call(`POST /api/${path}`, { body: { name } });
    for (const path of ["healthz", "readyz", "leader"]) await call(`GET /${path}`);

    const general = described.filter(({ tags }) => !tags[0].endsWith("router")).map(({ route }) => route);
    const uncalled = general.filter((route) => !called.includes(route));
    expect(uncalled).to.have.members([
      "GET /api/status/events",
      "GET /api/report.csv",
      "POST /api/cluster/handover",
      "POST /api/cluster/forget",
    ]);
  });

  it("refuses a request that is wrong, and names the cause", async () => {
    const { adminUrl, headers } = await (await createSite()).start();
    for (const [path, body, status, cause] of [
      ["cancel", "{}", 400, "ids or a filter"],
      ["cancel", '{"filter":{"sendr":"a"}}', 400, "sendr"],
      ["hold", "{", 400, "must be JSON"],
      ["pause", '{"destination":"seibel"}', 400, "siebel, router"],
      ["events?olderThan=yesterday", undefined, 400, "not an age"],
      ["event?id=1-NONE", undefined, 404, "neither"],
    ]) {
      const reply = await fetch(`${adminUrl}/api/${path}`, { headers, ...(body && { method: "POST", body }) });
      expect([reply.status, (await reply.json()).error.includes(cause)], path).to.eql([status, true]);
    }
  });
});
