import { expect } from "chai";
import { Hono } from "hono";
import { apiRoutes } from "../../src/api/api.ts";
import { createAdmin } from "../../src/api/server.ts";
import { adminSettings } from "../../src/api/settings.ts";
import { LEAST_ROLE } from "../../src/http/access.ts";
import { Directory } from "../../src/people/directory.ts";
import { ciscoRoutes } from "../../src/routers/cisco/routes.ts";
import { BILLING, createCommandSite } from "../cli/support.js";
import { builtinSite } from "../support/builtin.js";
import { createSite } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";

const ROLES = ["administrator", "supervisor", "viewer", "agent"];

/** Written out here, so that a slip in the table cannot agree with itself. */
function whoMay(route) {
  if (/ \/(agent|\w+\.(js|css|svg))?$|\/api\/sign-in/.test(route)) return [...ROLES, "other agent", "nobody"];
  if (/\/api\/(me|openapi)/.test(route)) return [...ROLES, "other agent"];
  if (/^GET \/api\/agents\/\{agent\}$|\{agent\}\//.test(route)) return ["administrator", "supervisor", "agent"];
  if (/\/(metrics|readyz|status|series|queues)/.test(route)) return ["administrator", "supervisor", "viewer"];
  if (/\/api\/(events?|requeue|hold|release|cancel|flush|submit|agents|give|priority|report|team|cisco)\b/.test(route))
    return ["administrator", "supervisor"];
  return ["administrator"];
}

async function tokensOf(daemon) {
  const tokens = { nobody: {} };
  for (const [name, role, agent] of [
    ...ROLES.slice(0, 3).map((each) => [each, each]),
    ["agent", "agent", "a"],
    ["other agent", "agent", "b"],
  ]) {
    const { token } = await daemon.api("POST", "/api/tokens/add", { name, role, agent });
    tokens[name] = { authorization: `Bearer ${token}` };
  }
  return tokens;
}

describe("admin port: roles", () => {
  it("has every route in the table, and nothing else", async () => {
    const { store, router, context } = await builtinSite({});
    const monitoring = new Hono().get("/metrics", () => {}).get("/readyz", () => {});
    const parts = {
      store,
      router,
      directory: new Directory(store),
      routes: [apiRoutes({}), ciscoRoutes(), monitoring],
    };
    const { routes } = await createAdmin(adminSettings.parse({}), parts, context);
    const names = routes
      .filter(({ method }) => method !== "ALL")
      .map(({ method, path }) => `${method} ${path.replace(/:(\w+)/g, "{$1}")}`);
    // The gate has each of the table's routes once, so a real one is there twice.
    for (const route of new Set(names)) expect(names.filter((each) => each === route).length, route).to.be.above(1);
    expect([...new Set(names)]).to.have.members(Object.keys(LEAST_ROLE));
  });

  it("lets each role use just its routes", async () => {
    const config = { admin: { password: "secret" }, router: { agents: [{ id: "a" }, { id: "b" }] } };
    const daemon = await (await createSite({ config })).start();
    const tokens = await tokensOf(daemon);
    for (const route of [...Object.keys(LEAST_ROLE), "GET /api/unknown"]) {
      const [method, path] = route
        .replace("{agent}", "A")
        .replace(/\{\w+\}/, "1")
        .split(" ");
      const admitted = [];
      for (const [who, headers] of Object.entries(tokens)) {
        // A body that no route takes, so that nothing changes.
        const reply = await fetch(daemon.adminUrl + path, {
          method,
          headers,
          redirect: "manual",
          ...(method !== "GET" && { body: "[]" }),
        });
        await reply.body?.cancel();
        if (reply.status !== (who === "nobody" ? 401 : 403)) admitted.push(who);
        expect(reply.status, `${who}: ${route}`).to.be.below(500);
      }
      expect(admitted, route).to.have.members(whoMay(route));
    }
  });

  it("shows a viewer, the metrics, the log and the audit log nothing of a customer's", async () => {
    const step = "export default async (task) => { throw new Error(`no account: ${JSON.stringify(task)}`); };";
    const site = await createCommandSite({ files: { "look-up.js": step } });
    const daemon = await site.start();
    const { viewer, supervisor } = await tokensOf(daemon);
    await daemon.post(
      sampleTask("1-A", { ...BILLING, Sender: "Zoe Quartz <quartz@example.org>", Subject: "Quartz clock broken" }),
    );
    await site.fileIn("1-A", "error");
    const read = async (path, headers) => (await fetch(daemon.adminUrl + path, { headers })).text();
    expect(await read("/api/status", supervisor)).to.include("Quartz clock");
    const stream = (await fetch(`${daemon.adminUrl}/api/status/events`, { headers: viewer })).body.getReader();
    const shown = [Buffer.from((await stream.read()).value).toString(), await read("/api/status", viewer)];
    await stream.cancel();
    for (const text of shown)
      expect(text)
        .to.include("1 event in .error")
        .and.not.match(/quartz/i);

    await daemon.api("POST", "/api/hold", {
      filter: { sender: "quartz@example.org" },
      reason: "asked by quartz@example.org",
    });
    const audit = await read("/api/audit", daemon.headers);
    expect(audit).to.include("asked by [address]");
    expect([audit, daemon.stdout, await read("/metrics"), await read("/readyz")].join()).not.to.match(/quartz|zoe/i);
  });
});
