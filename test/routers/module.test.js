import { expect } from "chai";
import { createSite } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const ROUTER = `
const mine = () => {
  throw new Error("this is the module's own");
};
class Router {
  #prefix = "ref-";
  routes = ["north", "south"];
  problems = 0;
  explain = mine;
  reconfigure = mine;
  account = mine;
  async submit({ id }) {
    return this.#prefix + id + this.routes[0];
  }
  async cancel() {
    return "canceled";
  }
}
export default () => new Router();
`;

describe("a router module", () => {
  it("may have properties of its own by the names that our routers offer", async () => {
    const config = { router: { type: "module", module: "./router.js" } };
    const site = await createSite({ config, files: { "router.js": ROUTER } });
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await site.fileIn("1-A", "waiting");

    expect((await daemon.api("GET", "/api/status")).trouble).to.eql([]);
    expect((await daemon.api("GET", "/api/event?id=1-A")).events[0].why).to.include("The router has it");
    const headers = { authorization: `Basic ${btoa("ann:secret")}` };
    expect((await fetch(`${daemon.adminUrl}/api/me`, { headers })).status).to.equal(401);
    daemon.child.kill("SIGHUP");
    await until(() => daemon.stdout.includes("The config is reloaded"));
  });
});
