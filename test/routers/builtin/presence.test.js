import { expect } from "chai";
import { adminCaller, basic, builtinSite, serveAdmin } from "../../support/builtin.js";

const config = { agents: [{ id: "a", password: "secret" }] };

describe("built-in router: an agent who is not there", () => {
  const reasonAfter = async (site, ms) => {
    await site.clock.advance(ms);
    const { ready, reason } = site.router.desk("a").agent;
    return ready ? "ready" : reason;
  };

  it("is not ready a minute after their page has closed, and not after a reload", async () => {
    const site = await builtinSite(config, { ready: ["a"] });
    site.router.attend("a", "page")();
    expect(await reasonAfter(site, 59_000)).to.equal("ready");
    const close = site.router.attend("a", "page");
    expect(await reasonAfter(site, 600_000)).to.equal("ready");
    close();
    expect(await reasonAfter(site, 60_000)).to.equal("page-closed");
  });

  it("is not ready if their page does not come back after a restart", async () => {
    const site = await builtinSite(config, { ready: ["a"] });
    site.router.attend("a", "page");
    await site.restart();
    expect(await reasonAfter(site, 60_000)).to.equal("page-closed");
  });

  it("is not kept ready by a script's call while their page was open, or by the administrator's visit", async () => {
    const site = await builtinSite(config, { ready: ["a"] });
    const { url } = await serveAdmin(site);
    const close = site.router.attend("a", "page");
    await adminCaller(url)("PUT", "/api/agents/a/ready", { ready: true });
    const visit = await fetch(`${url}/api/agents/a/events`, { headers: { "x-requested-with": "evtspool" } });
    close();
    expect(await reasonAfter(site, 60_000)).to.equal("page-closed");
    await visit.body.cancel();
  });

  it("stays ready if they work through the API, however seldom it calls", async () => {
    const site = await builtinSite(config);
    site.router.attend("a", "page")();
    const call = adminCaller((await serveAdmin(site)).url, basic("a", "secret"));
    await call("PUT", "/api/agents/a/ready", { ready: true });
    expect(await reasonAfter(site, 600_000)).to.equal("ready");
  });
});
