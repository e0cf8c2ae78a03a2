import { expect } from "chai";
import { button, link, signIn, useBrowser } from "../support/browser.js";
import { createSite } from "../support/daemon.js";
import { CLIENT, startProvider } from "../support/provider.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const person = (name, roles, more) => ({ preferred_username: name, realm_access: { roles }, ...more });

async function startSsoSite() {
  const people = {
    lead: person("lead-1", ["staff", "leads"], { name: "Team Lead" }),
    agent: person("desk@example.com", ["staff"], { siebel_login: "AGENT-1" }),
    newcomer: person("new@example.com", ["staff"], { siebel_login: "AGENT-9" }),
    stranger: person("stranger", ["administrator"]),
  };
  const provider = await startProvider(people);
  const config = { router: { agents: [{ id: "agent-1" }] } };
  const site = await createSite({ config });
  const daemon = await site.start();
  const url = `${daemon.adminUrl}/`;
  const claims = {
    rolesClaim: "realm_access.roles",
    agentIdClaim: "siebel_login",
    roles: { supervisor: "leads", agent: ["staff"] },
  };
  provider.allow(url);
  site.configure({ ...config, admin: { url, oidc: { issuer: provider.issuer, ...CLIENT, ...claims } } });
  daemon.child.kill("SIGHUP");
  await until(() => daemon.stdout.includes("The config is reloaded"));
  return { daemon, url, provider, people };
}

async function signInAs(page, login) {
  await link(page, "Use single sign-on").click();
  await page.getByPlaceholder("Enter any login").fill(login);
  await page.getByPlaceholder("and password").fill("any");
  await button(page, "Sign-in").click();
}

describe("single sign-on, against oidc-provider", () => {
  const open = useBrowser();

  it("takes the role and the agent's id from claims, and returns to the page that was asked for", async () => {
    const { daemon, url, provider } = await startSsoSite();
    await daemon.post(sampleTask("1-A"));
    const page = await open(`${url}#/event?id=1-A`, { mayAsk: provider.issuer });
    await signInAs(page, "lead");
    await page.getByRole("heading", { name: "Where is my order?" }).waitFor();
    expect(await page.locator(".who").textContent()).to.equal("Team LeadsupervisorSign out");
    const asked = provider.requests.find(({ pathname }) => pathname === "/auth").searchParams;
    expect([asked.get("response_type"), asked.get("code_challenge_method")]).to.eql(["code", "S256"]);

    // The provider still knows this browser, and must ask who is there now.
    await button(page, "Sign out").click();
    await link(page, "Use single sign-on").click();
    await page.getByPlaceholder("Enter any login").waitFor();

    const desk = await open(url, { mayAsk: provider.issuer });
    await signInAs(desk, "agent");
    await desk.getByRole("switch").click();
    await button(desk, "Accept").click();
    await button(desk, "Done").waitFor();
    const audited = async () => (await daemon.api("GET", "/api/audit?action=accept")).records[0];
    expect(await until(audited)).to.include({ user: "desk@example.com", role: "agent", via: "sso", about: "agent-1" });
  });

  it("refuses someone with no role, an agent who is not in the team, and someone who is disabled and renamed", async () => {
    const { daemon, url, provider, people } = await startSsoSite();
    for (const [login, said] of Object.entries({ stranger: "You have no role", newcomer: "You are not in the team" })) {
      const page = await open(url, { mayAsk: provider.issuer });
      await signInAs(page, login);
      await page.getByText(said).waitFor();
    }
    const page = await open(url, { mayAsk: provider.issuer });
    await signInAs(page, "lead");
    await page.getByRole("heading", { name: "Overview" }).waitFor();
    await daemon.api("POST", "/api/users/change", { name: "lead-1", disabled: true });
    await page.getByText("You were signed out, because your account is disabled.").waitFor();
    people.lead.preferred_username = "lead-2";
    await link(page, "Use single sign-on").click();
    await page.getByText("Your account is disabled.", { exact: true }).waitFor();
    const { records } = await daemon.api("GET", "/api/audit?action=sign-in-refused");
    expect(records.map(({ user }) => user)).to.eql(["lead-2", "new@example.com", "stranger"]);

    // A reply that this browser has not asked for.
    await page.goto(`${url}api/sign-in/callback?code=any&state=any`);
    await page.getByText("was begun in another tab").waitFor();
  });

  it("lets those who are signed in work on while the provider is down, and a local administrator in", async () => {
    const { daemon, url, provider } = await startSsoSite();
    await daemon.api("POST", "/api/users/add", { name: "local", role: "administrator", password: "a long password" });
    const desk = await open(`${url}agent`, { mayAsk: provider.issuer });
    await signInAs(desk, "agent");
    await desk.getByRole("switch").waitFor();
    provider.stop();
    await desk.reload();
    await desk.getByRole("switch").click();
    await desk.getByRole("switch", { checked: true }).waitFor();

    const page = await open(url);
    await link(page, "Use single sign-on").click();
    await page.getByText("Single sign-on does not work just now").waitFor();
    await signIn(page, "local", "a long password");
    await link(page, "Audit").waitFor();
    expect(daemon.stdout).to.match(/Single sign-on cannot begin: .*ECONNREFUSED/);
  });
});
