import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { parseSettings } from "../../src/config/yaml.ts";
import { configText } from "../../src/cli/init-template.ts";
import { configSchema, loadConfig } from "../../src/settings.ts";
import { startCcpSimulator } from "../../src/simulator/ccp.ts";
import { afterTest } from "../support/cleanup.js";
import { startMailServer } from "../support/mail-server.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { createCommandSite, fingerprint } from "./support.js";

const check = (site, code) => site.json(code, "check", "--config", site.configFile);
const finding = ({ checks }, wanted) => checks.find(({ name }) => name === wanted);

describe("init", function () {
  this.timeout(180_000);

  it("writes a config that start accepts, and replaces none", async () => {
    const site = await createCommandSite();
    const init = () => site.run("init", "--config", site.configFile, "--siebel-url", site.siebel.url);
    expect(await init())
      .to.include({ code: 1 })
      .and.property("stderr")
      .includes("there already");
    fs.removeSync(site.configFile);
    expect(await init()).to.include({ code: 0 });
    await (await site.start(["--port", "0", "--admin-port", "0"])).post(sampleTask("1-A"));
    await site.untilStatus("1-A", "01");
  });

  it("writes it for its owner alone, and check refuses one whose password all can read", async () => {
    const site = await createCommandSite();
    const file = join(site.folder, "new.yaml");
    await site.json(0, "init", "--config", file);
    expect(fs.statSync(file).mode & 0o777).to.equal(0o600);
    const exposed = async (text, mode = 0o644) => {
      fs.writeFileSync(file, text);
      fs.chmodSync(file, mode);
      let said;
      await loadConfig(file, (message) => (said = message));
      return /\((.*)\)/.exec(said)?.[1];
    };
    for (const [text, key] of [
      ["admin: { password: sesame }", "admin.password"],
      ["router: { agents: [{ id: a, password: b }, { id: c, password: d }] }", "router.agents[0].password and 1 more"],
      ["siebel: { url: 'http://siebel.example/swe?UserName=A&Password=sesame' }", "siebel.url"],
      ["cluster: { url: 'postgres://evtspool:sesame@db/evtspool' }", "cluster.url"],
      ["router: { type: module, module: ./a.js, options: { apiToken: sesame } }", "router.options.apiToken"],
      ["admin: { password: '${PATH}' }", undefined],
      ["admin: { password: { file: package.json } }", undefined],
    ])
      expect(await exposed(text), text).to.equal(key);
    expect(await exposed("cluster: { url: 'postgres://evtspool@db/evtspool' }")).to.equal(undefined);
    expect(await exposed("admin: { password: sesame }", 0o640)).to.equal(undefined);
    fs.chmodSync(file, 0o644);
    const { checks } = await site.json(3, "check", "--config", file, "--siebel-url", site.siebel.url);
    expect(checks.filter(({ result }) => result === "failed").map(({ text }) => text)).to.match(
      /^[^,]*chmod o-r[^,]*$/,
    );
  });

  it("has the defaults as it stands, and is valid with every setting switched on", () => {
    expect(parseSettings(configText(), "init", configSchema)).to.eql(configSchema.parse({}));
    const environment = new Proxy(
      {},
      { get: (_, name) => (name === "DATABASE_URL" ? "postgres://db/evtspool" : "secret") },
    );
    const config = parseSettings(configText().replace(/^( *)# /gm, "$1"), "init", configSchema, environment);
    expect(config).to.nested.include({ "groups[1].name": "billing", "admin.oidc.clientSecret": "secret" });
  });
});

describe("check", function () {
  this.timeout(180_000);

  it("counts what a start would take over, and changes nothing", async () => {
    const box = await startMailServer();
    const site = await createCommandSite({ config: { alerts: { to: "ops@example.org", smtp: box.smtp } } });
    for (const [id, status] of Object.entries({ "1-A": "00", "1-B": "01", "1-C": "02" }))
      site.siebel.add(sampleTask(id), status);
    fs.removeSync(site.spool);
    expect((await check(site, 0)).takeover).to.eql({ found: 2, added: 2, problems: [] });
    expect(fs.existsSync(site.spool)).to.equal(false);

    fs.ensureDirSync(site.spool);
    await site.submit(sampleTask("1-A"));
    const before = fingerprint(site.folder);
    const report = await check(site, 0);
    expect(report.checks.map(({ result }) => result)).to.eql(Array(6).fill("ok"));
    expect(finding(report, "siebel").text).to.include("would take over 1");
    expect(fingerprint(site.folder)).to.eql(before);
    expect([site.siebel.calls.UpdateTaskById, box.mails.length]).to.eql([0, 0]);
  });

  it("names every part that fails, at the cost of one failed login", async () => {
    const box = await startMailServer();
    box.refusing = true;
    const site = await createCommandSite({
      siebel: { username: "EAIUSER", password: "right" },
      config: {
        siebel: { username: "EAIUSER", password: "mistyped" },
        spool: { reserveMegabytes: 1e12, reserveInodes: 1e15 },
        alerts: { to: "ops@example.org", smtp: box.smtp },
        kafka: { brokers: [`127.0.0.1:${box.smtp.port}`] },
      },
    });
    fs.removeSync(join(site.folder, "look-up.js"));
    const report = await check(site, 3);
    const failed = report.checks.filter(({ result }) => result === "failed").map(({ name }) => name);
    expect(failed).to.eql(["groups", "spool", "siebel", "mail", "kafka"]);
    expect(finding(report, "siebel").text).to.include("10 failed logins").and.not.include("mistyped");
    expect(site.siebel.failedLogins).to.equal(1);
    expect(finding(report, "spool").text).to.include("MB free");
    expect(finding(report, "spool").text.includes("inodes free")).to.equal(fs.statfsSync(site.folder).files > 0);

    fs.writeFileSync(site.configFile, "siebl: {}\n");
    expect(finding(await check(site, 3), "config").text).to.include("did you mean siebel");
  });

  it("costs 3 failed logins at most together with a start, though there is no spool yet", async () => {
    const site = await createCommandSite({
      siebel: { username: "EAIUSER", password: "right" },
      config: { siebel: { username: "EAIUSER", password: "mistyped" } },
    });
    fs.removeSync(site.spool);
    for (let run = 0; run < 2; run += 1) await check(site, 3);
    for (let run = 0; run < 2; run += 1) await site.run("sync", "--dry-run", "--config", site.configFile);
    const daemon = await site.start();
    await until(() => daemon.stdout.includes("Calls are stopped"));
    expect(site.siebel.failedLogins).to.equal(3);

    site.siebel.setPassword("mistyped");
    await site.run("resume", "--destination", "siebel");
    await daemon.post(sampleTask("1-A"));
    await site.untilStatus("1-A", "01");
    await check(site, 0);
    await daemon.stop();
    await site.json(0, "sync", "--config", site.configFile);
    expect([site.siebel.logOffs > 0, site.siebel.openSessions]).to.eql([true, 0]);
  });

  it("tries Cisco's login without making a task", async () => {
    const ccp = await startCcpSimulator();
    afterTest(() => ccp.close());
    const { feedUrl, username, password } = ccp;
    const site = await createCommandSite();
    site.configure({ router: { type: "cisco", feedUrl, username, password } });
    expect(finding(await check(site, 0), "router").text).to.include(`accepts the login of ${username}`);
    site.configure({ router: { type: "cisco", feedUrl, username, password: "mistyped" } });
    expect(finding(await check(site, 3), "router").text).to.include("refused");
    expect(ccp.requests.filter(({ path }) => path.includes("/feed/"))).to.eql([]);
  });
});
