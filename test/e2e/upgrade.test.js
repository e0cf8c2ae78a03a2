// What a site has copied from the manual of 0.1.0. format-1.test.js opens its spool.
import { once } from "node:events";
import { createServer } from "node:http";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import fs from "fs-extra";
import { parse } from "yaml";
import { loadConfig } from "../../src/settings.ts";
import { startCcpSimulator } from "../../src/simulator/ccp.ts";
import { withCommands } from "../cli/support.js";
import { statusFields, structure1 } from "../kafka/samples.js";
import { testCertificates } from "../support/certificates.js";
import { afterTest, scratchFolder } from "../support/cleanup.js";
import { createSite, projectRoot, spawnEvtspool } from "../support/daemon.js";
import { linesOf } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const RELEASED = join(projectRoot, "test/fixtures/docs-0.1.0");
const SUPPORT = join(projectRoot, "test/support/modules");
const read = (name) => fs.readFileSync(join(RELEASED, name), "utf8");
const configOf = (name) => parse(read(`configs/${name}.yaml`));
const MODULES = Object.fromEntries(
  fs.readdirSync(join(RELEASED, "modules")).map((name) => [name, read(`modules/${name}`)]),
);
const MY_ROUTER = { type: "module", module: "./my-router.mjs" };
/** With --require, the router's timers never fire, so its tasks stay with it. */
const FROZEN_ROUTER = `const real = setTimeout;
globalThis.setTimeout = (run, ms, ...rest) => real(run, new Error().stack.includes("my-router") ? 1e9 : ms, ...rest);`;

const valueOf = (name) => (name.endsWith("URL") ? "https://hooks.example.org/evtspool" : `value of ${name}`);
const variablesIn = (text) =>
  Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, valueOf(name)]));
const basic = (name, password) => `Basic ${btoa(`${name}:${password}`)}`;

async function pemFiles() {
  const { ca, server } = await testCertificates();
  const pair = (name) => ({ [`${name}.pem`]: server.cert, [`${name}.key`]: server.key });
  return { "ca.pem": ca, ...pair("admin"), ...pair("server") };
}

/** `value` without the keys that `model` lacks, at any depth. */
function limitedTo(model, value) {
  if (Array.isArray(model) && Array.isArray(value)) return value.map((each, index) => limitedTo(model[index], each));
  if ([model, value].some((each) => typeof each !== "object" || each === null)) return value;
  return Object.fromEntries(Object.keys(model).map((key) => [key, limitedTo(model[key], value[key])]));
}

/** Calls the admin port, and gives the status with the JSON of the reply. */
async function ask({ adminUrl }, authorization, method, path, body) {
  const headers = authorization && { authorization };
  const reply = await fetch(adminUrl + path, { method, headers, body: body && JSON.stringify(body) });
  return { status: reply.status, body: await reply.json() };
}

/** Makes an agent ready, and accepts the first offer. Gives its MediaURL. */
async function acceptAs(daemon, agent, password) {
  const desk = (method, path, body) => ask(daemon, basic(agent, password), method, `/api/agents/${agent}${path}`, body);
  expect(await desk("PUT", "/ready", { ready: true })).to.include({ status: 200 });
  const { ticketId, task } = await until(async () => (await desk("GET", "")).body.tasks[0], `an offer to ${agent}`);
  expect(await desk("POST", `/tasks/${encodeURIComponent(ticketId)}/accept`, {})).to.include({ status: 200 });
  return task.MediaURL;
}

describe("the examples of 0.1.0", () => {
  describe("load with the meaning that they had:", () => {
    for (const name of fs.readdirSync(join(RELEASED, "configs"))) {
      it(name, async () => {
        const [folder, text, pems] = [scratchFolder(), read(`configs/${name}`), await pemFiles()];
        for (const [file, content] of Object.entries({ ...MODULES, ...pems, [name]: text }))
          fs.writeFileSync(join(folder, file), content);
        const before = process.env;
        process.env = { ...before, ...variablesIn(text) };
        const config = await loadConfig(join(folder, name), expect.fail).finally(() => (process.env = before));

        const places = { ...pems, "time zone": Intl.DateTimeFormat().resolvedOptions().timeZone };
        const { defaults, configs } = JSON.parse(read("meanings.json"), (_key, value) =>
          typeof value === "string" ? (places[value.slice(1, -1)] ?? value.replace("<folder>/", folder + sep)) : value,
        );
        expect(configs).to.have.property(name);
        const meant = { ...defaults, ...configs[name] };
        expect(limitedTo(meant, config)).to.eql(meant);
      });
    }
  });

  it("route through the router module, which follows its task again after a restart", async () => {
    const router = { ...MY_ROUTER, options: { agent: "agent-7" } };
    const site = withCommands(
      await createSite({ config: { router }, files: { ...MODULES, "frozen.cjs": FROZEN_ROUTER } }),
    );
    const first = await site.start([], { env: { NODE_OPTIONS: `--require "${join(site.folder, "frozen.cjs")}"` } });
    await first.post([sampleTask("1-KEPT"), sampleTask("1-GONE")]);
    await Promise.all([site.fileIn("1-KEPT", "waiting"), site.fileIn("1-GONE", "waiting")]);
    await first.remove("1-GONE");
    await site.untilStatus("1-GONE", "03");
    await first.kill();
    expect(site.siebel.statusOf("1-KEPT")).to.equal("01");

    const second = await site.start();
    await second.post(sampleTask("1-NEW"));
    await site.untilEmpty();
    for (const id of ["1-KEPT", "1-NEW"]) {
      expect(site.siebel.statusesOf(id), id).to.eql(["01", "02"]);
      const { events } = await second.api("GET", `/api/event?id=${id}`);
      expect(events[0]).to.include({ result: "routed", agentId: "agent-7" });
    }
  });

  it("wait out the CRM's outage in the step, whose account manager then gets the task", async () => {
    let isDown = true;
    const crm = createServer(({ url, socket }, response) => {
      if (isDown) return void socket.destroy();
      if (url === "/customers/known%40example.org") return void response.end('{"accountManager":"agent-2"}');
      response.writeHead(404).end();
    });
    await once(crm.listen(0, "127.0.0.1"), "listening");
    afterTest(() => crm.close());
    const groups = [{ name: "default", steps: ["./look-up-customer.mjs"] }];
    const site = await createSite({ config: { ...configOf("builtin-router-full"), groups }, files: MODULES });
    const env = {
      ...variablesIn(read("configs/builtin-router-full.yaml")),
      LOCAL_CRM: `http://127.0.0.1:${crm.address().port}`,
      NODE_OPTIONS: `--require "${join(SUPPORT, "local-crm.cjs")}"`,
    };
    const daemon = await site.start([], { env });
    await daemon.post(sampleTask("1-KNOWN", { Sender: "known@example.org" }));
    await site.fileIn("1-KNOWN", "paused");
    isDown = false;
    await daemon.post(sampleTask("1-OTHER", { MCA_RerouteScript: "BillingGerman" }));
    await Promise.all([site.fileIn("1-KNOWN", "waiting"), site.fileIn("1-OTHER", "waiting")]);

    // The older task is kept for agent-2, though agent-1 is ready first.
    expect(await acceptAs(daemon, "agent-1", env.AGENT_1_PASSWORD)).to.equal("1-OTHER");
    expect(await acceptAs(daemon, "agent-2", env.AGENT_2_PASSWORD)).to.equal("1-KNOWN");
    for (const id of ["1-KNOWN", "1-OTHER"]) await site.untilStatus(id, "02");
    const { events } = await daemon.api("GET", "/api/event?id=1-KNOWN");
    expect(events[0].fields).to.include({ MCA_PreferredAgentID: "agent-2" });
  });

  it("map Kafka's messages to tasks, run the handler, and publish the statuses", async () => {
    const mail = {
      Id: "1-MAIL",
      "Email Sender Address": "a@example.org",
      Description: "Hello",
      Account: [{ Name: "Acme" }],
    };
    const later = { Id: "1-GONE", MCA_RouteTimeStamp: "2099-01-01T00:00:00Z" };
    const messages = {
      EmailEvent: [mail, later, { ...later, Status: "Cancelled" }].map((Action) => ({ Action })),
      ContactEvent: [structure1],
    };
    const site = await createSite({
      files: { ...MODULES, ...(await pemFiles()), "kafka.json": JSON.stringify(messages) },
    });
    // Should the fake fail to load, the real client still stays on this machine.
    const kafka = { ...configOf("kafka").kafka, brokers: [new URL(site.siebel.url).host] };
    site.configure({ kafka, router: MY_ROUTER });
    const env = { KAFKA_PASSWORD: "any", FAKE_KAFKA: join(site.folder, "kafka.json") };
    const program = [
      `--import=${pathToFileURL(join(SUPPORT, "fake-kafka.js")).href}`,
      join(projectRoot, "dist/cli/main.js"),
    ];
    fs.writeFileSync(`${env.FAKE_KAFKA}.sent`, "");
    const daemon = await site.start([], { env, program });
    await site.untilStatus("1-MAIL", "02");
    await site.untilStatus("1-GONE", "03");
    await site.untilEmpty();

    const { events } = await daemon.api("GET", "/api/event?id=1-MAIL");
    const task = { ChannelType: "Email - Inbound", Sender: "a@example.org", Subject: "Hello", Value1: "Acme" };
    expect(events.find(({ kind }) => kind === "task").fields).to.include(task);
    const published = (topic) => linesOf(`${env.FAKE_KAFKA}.sent`).filter((message) => message.topic === topic);
    const statuses = published("TaskStatus").map(
      ({ key, value }) => `${key} ${statusFields(JSON.parse(value)).MCA_RoutingStatus}`,
    );
    expect(statuses.filter((each) => each.startsWith("1-MAIL"))).to.eql(["1-MAIL 01", "1-MAIL 02"]);
    expect(statuses).to.include("1-GONE 03");
    expect(published("ContactSeen").map(({ key, value }) => [key, JSON.parse(value).Contact.Fields])).to.eql([
      ["88-37WGM9", { Id: "88-37WGM9" }],
    ]);
  });

  it("give Cisco the group's selector and the task's variables", async () => {
    const ccp = await startCcpSimulator({});
    afterTest(() => ccp.close());
    const { router, groups } = configOf("cisco");
    const site = await createSite({ config: { router: { ...router, feedUrl: ccp.feedUrl }, groups } });
    const daemon = await site.start([], { env: { CCP_PASSWORD: ccp.password } });
    await daemon.post(sampleTask("1-A", { MCA_PreferredAgentID: "agent-2", Subject: "Hello" }));
    expect(await site.fileIn("1-A", "waiting")).to.include(join(site.spool, "support", sep));
    const [{ scriptSelector, variables }] = ccp.titled("1-A");
    expect(scriptSelector).to.equal("SupportEmail");
    expect(variables).to.include({ cv_1: "agent-2", "user_user.subject": "Hello", cv_10: "1-A" });
  });

  it("test a router through evtspool/router-contract", async () => {
    const folder = scratchFolder();
    const desk = JSON.stringify(pathToFileURL(join(SUPPORT, "fake-desk.js")).href);
    fs.writeJsonSync(join(folder, "package.json"), { type: "module" });
    fs.writeFileSync(join(folder, "test.js"), MODULES["router-contract.js"]);
    fs.writeFileSync(join(folder, "my-router.js"), `export { default } from ${desk};`);
    fs.writeFileSync(join(folder, "fake-desk.js"), `export { startDesk } from ${desk};`);
    fs.ensureSymlinkSync(projectRoot, join(folder, "node_modules/evtspool"), "junction");
    const { code, stdout } = await spawnEvtspool([], { program: ["--test-reporter=tap", join(folder, "test.js")] })
      .exited;
    expect(code, stdout).to.equal(0);
    expect(Number(/^# pass (\d+)/m.exec(stdout)[1])).to.be.above(3);
  });

  describe("work after the changelog's step, if they have", () => {
    it("no passwords; Prometheus needs no step", async () => {
      const site = withCommands(await createSite({ config: configOf("builtin-router-small") }));
      const daemon = await site.start();
      await daemon.post(sampleTask("1-A"));
      const search = (authorization) =>
        ask(daemon, authorization, "GET", "/api/events?sender=example.org&history=true");
      for (const { status, body } of [await search(), await ask(daemon, undefined, "GET", "/api/agents/agent-1")]) {
        expect(status).to.equal(401);
        expect(body.error).to.match(/sign in, or give .*token/);
      }

      const [token, user] = await Promise.all([
        site.run("token add", "script", "--role", "supervisor"),
        site.run("user add", "agent-1", "--role", "agent", { input: "a long password\n" }),
      ]);
      expect([token.code, user.code], token.stderr + user.stderr).to.eql([0, 0]);
      expect((await search(`Bearer ${token.stdout.trim()}`)).body.events[0]).to.include({ key: "1-A" });
      expect(await acceptAs(daemon, "agent-1", "a long password")).to.equal("1-A");
      await site.untilStatus("1-A", "02");

      expect(parse(read("prometheus/prometheus.yaml")).scrape_configs[0]).to.have.all.keys(
        "job_name",
        "static_configs",
      );
      const served = (await (await fetch(`${daemon.adminUrl}/metrics`)).text()).match(/(?<=# TYPE )evtspool_\w+/g);
      expect(served).to.include.members(read("prometheus/prometheus-rules.yaml").match(/\bevtspool_[a-z_]+/g));
    });

    it("one page's queues with another's group, whose selector names none of them", async () => {
      const [{ router }, { groups }] = [configOf("builtin-router-full"), configOf("configuration")];
      const env = variablesIn(read("configs/builtin-router-full.yaml"));
      const site = withCommands(await createSite({ config: { router, groups } }));
      const { checks } = await site.json(3, "check", "--config", site.configFile, { env });
      expect(checks[0].text).to.match(/line \d+: groups\[0\]\.scriptSelector: it names no queue/);

      site.configure({ router, groups: [{ ...groups[0], scriptSelector: "default" }] });
      const daemon = await site.start([], { env });
      await daemon.post(sampleTask("1-A"));
      expect(await site.fileIn("1-A", "waiting")).to.include(join(site.spool, "support", sep));
      expect(await acceptAs(daemon, "agent-2", env.AGENT_2_PASSWORD)).to.equal("1-A");
      await site.untilStatus("1-A", "02");
    });
  });
});
