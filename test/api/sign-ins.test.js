import { expect } from "chai";
import { builtinSite, parseBuiltin, serveAdmin } from "../support/builtin.js";

const HOUR = 3_600_000;

async function createRig() {
  const site = await builtinSite({ agents: [{ id: "agent-1", password: "pässword" }] });
  let admin = await serveAdmin(site, { password: "secret" });
  const call = (method, path, headers, body) =>
    fetch(admin.url + path, { method, headers, body: body && JSON.stringify(body) });
  const post = (headers) => call("POST", "/api/sign-in", headers, { username: "agent-1", password: "pässword" });
  return {
    site,
    call,
    post,
    signIn: async () => (await post()).headers.get("set-cookie").split(";")[0],
    who: async (cookie) => {
      const { id, error } = await (await call("GET", "/api/me", { cookie })).json();
      return id ?? error;
    },
    restart: async () => {
      await admin.close();
      admin = await serveAdmin(site, { password: "secret" });
    },
  };
}

describe("admin port: sign-ins", () => {
  it("use a cookie that scripts and other sites cannot, and store neither it nor the password", async () => {
    const { site, post } = await createRig();
    const [cookie, ...attributes] = (await post()).headers.get("set-cookie").split("; ");
    expect(attributes).to.have.members(["Path=/", "HttpOnly", "SameSite=Strict"]);
    const stored = JSON.stringify(await site.store.read("sign-ins"));
    expect(stored).to.include("agent-1").and.not.to.include(cookie.split("=")[1]).and.not.to.include("pässword");
  });

  it("outlast a restart, and so does a sign-out, which leaves another browser signed in", async () => {
    const { call, signIn, who, restart } = await createRig();
    const [kept, ended] = [await signIn(), await signIn()];
    await call("DELETE", "/api/sign-in", { cookie: ended });
    await restart();
    expect(await who(kept)).to.equal("agent-1");
    expect(await who(ended)).to.include("signed out");
  });

  it("stay ended when a changed password is changed back", async () => {
    const { site, signIn, who } = await createRig();
    const cookie = await signIn();
    for (const password of ["other", "pässword"]) {
      site.router.reconfigure(parseBuiltin({ agents: [{ id: "agent-1", password }] }));
      expect(await who(cookie)).to.include("your password was changed");
    }
  });

  it("expire after 12 hours unused, and after 30 days of use", async () => {
    const { site, signIn, who } = await createRig();
    const [used, unused] = [await signIn(), await signIn()];
    for (let hours = 8; hours < 30 * 24; hours += 8) {
      await site.clock.advance(8 * HOUR);
      expect(await who(used)).to.equal("agent-1");
      if (hours === 16) expect(await who(unused)).to.include("expired");
    }
    await site.clock.advance(8 * HOUR);
    expect(await who(used)).to.include("expired");
  });

  it("are limited to an account's 20 latest", async () => {
    const { site, signIn, who } = await createRig();
    const cookies = [];
    while (cookies.length < 21) {
      cookies.push(await signIn());
      await site.clock.advance(1000);
    }
    expect([await who(cookies[0]), await who(cookies[1])].map((each) => each === "agent-1")).to.eql([false, true]);
  });
});
