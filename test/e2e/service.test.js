import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { createSite, projectRoot, whenRunning } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const said = (daemon, text) => daemon.log.filter(({ message }) => message.includes(text));
const untilSaid = (daemon, text) =>
  until(
    () => said(daemon, text)[0],
    () => `"${text}" in ${daemon.stdout}${daemon.stderr}`,
  );
const withStep = (code, config) =>
  createSite({
    files: { "step.js": `import fs from "node:fs";\nexport default ${code};` },
    config: { groups: [{ name: "default", steps: ["./step.js"] }], ...config },
  });

describe("the service", () => {
  it("serves metrics that cover the sample rules, is ready, and says once that no mail is configured", async () => {
    const site = await createSite();
    const daemon = await site.start();
    await daemon.post([sampleTask("1-A"), sampleTask("1-B")]);
    const scrape = async () => (await fetch(`${daemon.adminUrl}/metrics`)).text();
    await until(async () => (await scrape()).includes('evtspool_events{group="default",state="waiting"} 2'));
    const text = await scrape();
    expect(text).to.include('evtspool_stored_total{group="default"} 2');
    expect(text).to.include('evtspool_destination_up{destination="siebel"} 1');
    expect(text).to.match(/evtspool_step_duration_seconds_count\{.*\} 2/);
    expect(text).to.match(/evtspool_oldest_age_seconds\{group="default",state="waiting"\} \d+\.\d/);
    const namesIn = (file) => fs.readFileSync(join(projectRoot, file), "utf8").match(/\bevtspool_[a-z_]+/g);
    const served = text.match(/(?<=# TYPE )evtspool_\w+/g);
    expect(served).to.include.members(namesIn("docs/examples/prometheus-rules.yaml"));
    expect(namesIn("docs/service.md")).to.include.members(served);
    expect(await daemon.api("GET", "/readyz")).to.eql({ ready: true, problems: [] });
    expect(said(daemon, "No mail is configured")).to.have.length(1);
  });

  it("reloads groups and credentials on SIGHUP, and keeps all of the old config if the new one is bad", async () => {
    const site = await createSite({ siebel: { username: "EAI", password: "right-one" } });
    const siebel = (password) => ({ username: "EAI", password });
    site.configure({ siebel: siebel("wrong-one") });
    const daemon = await site.start();
    const groups = [{ name: "sales", match: { Destination: "*" } }];
    const intake = { username: "siebel", password: "new-one" };

    site.configure({ intake, groups: [{ ...groups[0], steps: ["./missing.js"] }] });
    daemon.child.kill("SIGHUP");
    expect((await untilSaid(daemon, "not reloaded")).message).to.include("missing.js");
    await daemon.post(sampleTask("1-A"));

    site.configure({ intake, groups, siebel: siebel("right-one"), worker: { concurrency: 3 } });
    daemon.child.kill("SIGHUP");
    await untilSaid(daemon, "The config is reloaded");
    expect(said(daemon, "after a restart")[0].message).to.match(/: worker\.concurrency\.$/);
    await site.untilStatus("1-A", "01");
    const post = (headers) =>
      fetch(`${daemon.intakeUrl}/tasks`, { method: "POST", headers, body: JSON.stringify(sampleTask("1-B")) });
    expect((await post({})).status).to.equal(401);
    expect((await post({ authorization: `Basic ${btoa("siebel:new-one")}` })).status).to.equal(202);
    expect(await site.fileIn("1-A", "waiting")).to.include("default");
    expect(await site.fileIn("1-B", "waiting")).to.include("sales");
  });

  it("keeps its config when a reload meets broken YAML or a bad log.file, and opens the log anew at a good one", async () => {
    const config = { log: { file: "evtspool.log" } };
    const site = await createSite({ config });
    const daemon = await site.start();
    const logFile = join(site.folder, "evtspool.log");
    fs.writeFileSync(site.configFile, "groups: [oops\n");
    daemon.child.kill("SIGHUP");
    expect((await untilSaid(daemon, "not reloaded")).message).to.include("evtspool.yaml");
    await daemon.post(sampleTask("1-A"));
    await site.untilStatus("1-A", "01");

    site.configure({ log: { file: ".", level: "error" }, intake: { username: "siebel", password: "new-one" } });
    daemon.child.kill("SIGHUP");
    await untilSaid(daemon, "Cannot open log.file");
    await daemon.post(sampleTask("1-B"));
    await until(() => daemon.log.some(({ task }) => task === "1-B"));

    fs.renameSync(logFile, `${logFile}.old`);
    site.configure(config);
    daemon.child.kill("SIGHUP");
    await untilSaid(daemon, "The config is reloaded");
    await daemon.stop();
    const [before, after] = [`${logFile}.old`, logFile].map((file) => fs.readFileSync(file, "utf8"));
    expect(before + after).to.equal(daemon.stdout);
    expect(after).to.include("The config is reloaded");
  });

  it("refuses a second start, and lets a standby take over with the config as it is then", async () => {
    const site = await createSite();
    const owner = await site.start();
    const [second, standby, dismissed] = [site.spawn(), site.spawn(["--standby"]), site.spawn(["--standby"])];
    await Promise.all([untilSaid(standby, "Standing by"), untilSaid(dismissed, "Standing by"), second.exited]);
    expect(second).to.include({ code: 1 }).and.property("stderr").includes("--standby");
    expect((await dismissed.stop()).code).to.equal(0);
    site.configure({ groups: [{ name: "sales", match: { Destination: "*" } }] });
    await owner.kill();
    await (await whenRunning(standby)).post(sampleTask("1-A"));
    expect(await site.fileIn("1-A", "waiting")).to.include("sales");
  });

  it("lets a standby with Kafka take over after an upgrade has replaced its files", async () => {
    const site = await createSite();
    const owner = await site.start();
    const installed = join(site.folder, "installed");
    for (const part of ["package.json", "bin", "dist"]) fs.copySync(join(projectRoot, part), join(installed, part));
    fs.symlinkSync(join(projectRoot, "node_modules"), join(installed, "node_modules"));
    // No broker answers there.
    site.configure({ kafka: { brokers: [new URL(site.siebel.url).host], statusTopic: "TaskStatus" } });
    const standby = site.spawn(["--standby"], { program: [join(installed, "bin/evtspool.js")] });
    await untilSaid(standby, "Standing by");
    fs.removeSync(join(installed, "dist/command"));
    await owner.kill();
    await (await whenRunning(standby)).post(sampleTask("1-A"));
    await site.untilStatus("1-A", "01");
  });

  it("closes intake first at a stop, and keeps the admin port until the drain ends", async () => {
    const gated = `async () => {
      fs.writeFileSync(new URL("begun", import.meta.url), "");
      while (!fs.existsSync(new URL("go", import.meta.url))) await new Promise((resolve) => setTimeout(resolve, 20));
    }`;
    const site = await withStep(gated, { worker: { shutdownGrace: "1m" } });
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await until(() => fs.existsSync(join(site.folder, "begun")));
    const stopped = daemon.stop();
    await until(() => fetch(`${daemon.intakeUrl}/healthz`).then(() => false, Boolean));
    expect((await (await fetch(`${daemon.adminUrl}/readyz`)).json()).problems).to.eql(["evtspool is stopping"]);
    fs.writeFileSync(join(site.folder, "go"), "");
    expect((await stopped).code).to.equal(0);
    await site.fileIn("1-A", "waiting");
  });

  for (const [what, code] of [
    ["uncaught exception", "setImmediate(() => { throw new Error('boom'); })"],
    ["unhandled rejection", "void Promise.reject(new Error('boom'))"],
  ]) {
    it(`writes its last line on an ${what}, and leaves the event running`, async () => {
      const site = await createSite({
        files: { "router.js": `export default () => ({ submit: () => new Promise(() => ${code}), cancel() {} });` },
        config: { router: { type: "module", module: "./router.js" }, log: { file: "logs/evtspool.log" } },
      });
      site.siebel.add(sampleTask("1-A"));
      const run = await site.spawn().exited;
      expect(run.code).to.equal(1);
      expect(run.log.at(-1).message).to.equal(`evtspool ends on an ${what}: Error`);
      // A module's message may quote a customer.
      expect(run.log.at(-1).stack).to.include("router.js:1").and.not.include("boom");
      expect(fs.readFileSync(join(site.folder, "logs/evtspool.log"), "utf8")).to.equal(run.stdout);
      await site.fileIn("1-A", "xevt");
    });
  }

  it("writes its last line on a second SIGTERM", async () => {
    const hanging = `() => new Promise(() => fs.writeFileSync(new URL("begun", import.meta.url), ""))`;
    const site = await withStep(hanging, { log: { file: "evtspool.log" }, worker: { shutdownGrace: "1m" } });
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await until(() => fs.existsSync(join(site.folder, "begun")));
    await until(() => (daemon.child.kill("SIGTERM"), daemon.ended));
    expect(daemon.log.at(-1).message).to.include("a second SIGTERM");
    expect(fs.readFileSync(join(site.folder, "evtspool.log"), "utf8")).to.equal(daemon.stdout);
  });

  it("goes on when nothing reads its output any more", async () => {
    const site = await createSite();
    const daemon = await site.start();
    daemon.child.stdout.destroy();
    for (const id of ["1-A", "1-B"]) {
      await daemon.post(sampleTask(id));
      await site.fileIn(id, "waiting");
    }
    expect((await daemon.stop()).code).to.equal(0);
  });
});
