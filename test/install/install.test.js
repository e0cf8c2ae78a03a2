// These fetch the dependencies from the npm registry, or from npm's cache.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect } from "chai";
import fs from "fs-extra";
import { afterTest, scratchFolder } from "../support/cleanup.js";
import { createSite, projectRoot } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

// npm passes its own settings to scripts, the checkout's path among them.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_(local_)?prefix|package|lifecycle)/.test(name)),
);
const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd, env })).stdout.trim();
const install = (cwd, ...args) => run(cwd, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...args);

/** The sources as a clone has them: no dependencies, and nothing built. */
function freshSources() {
  const folder = scratchFolder();
  for (const name of ["bin", "docs", "src", ".gitignore", "package.json", "package-lock.json", "tsconfig.json"]) {
    fs.copySync(join(projectRoot, name), join(folder, name));
  }
  return folder;
}

async function runsItsMainJob(installed) {
  const site = await createSite({ config: { router: { agents: [{ id: "agent-1" }] } } });
  const daemon = await site.start([], { program: [installed], cwd: site.folder });
  await daemon.api("PUT", "/api/agents/agent-1/ready", { ready: true });
  await daemon.post(sampleTask("1-A"));
  const offer = await until(async () => (await daemon.api("GET", "/api/agents/agent-1")).tasks[0]);
  await daemon.api("POST", `/api/agents/agent-1/tasks/${offer.ticketId}/accept`);
  await site.untilStatus("1-A", "02");
  expect(site.siebel.statusesOf("1-A")).to.deep.equal(["01", "02"]);
  expect(await (await fetch(daemon.adminUrl)).text()).to.include("<script");
}

describe("installed outside the checkout", function () {
  this.timeout(600_000);

  it("runs the README's first commands in a fresh clone", async () => {
    const sources = freshSources();
    const readme = fs.readFileSync(join(projectRoot, "README.md"), "utf8");
    const [start, next] = [...readme.matchAll(/```sh\n(.*?)\n```/gs)].map(([, lines]) => lines);
    const npm = spawn(`${start} -- --port 0 --admin-port 0`, { cwd: sources, env, shell: true, detached: true });
    const closed = once(npm, "close");
    afterTest(() => (process.kill(-Number(npm.pid), "SIGKILL"), closed));
    let output = "";
    for (const stream of [npm.stdout, npm.stderr]) stream.on("data", (text) => (output += text));
    const intake = await until(
      () => /"intake":"([^"]+)"/.exec(output)?.[1],
      () => output,
      500_000,
    );

    const [curl, ...commands] = next.split("\n");
    const [, path, body] = /^curl http:[^ ]*:8080(\S+) -d '(.*)'$/.exec(curl);
    expect((await fetch(intake + path, { method: "POST", body })).status).to.equal(202);
    for (const command of commands)
      expect(await run(sources, "sh", "-c", command), command).to.match(/1-58DME|default/);
    await until(
      () => /"Finished: routed\.","task":"1-58DME"/.test(output),
      () => output,
    );
  });

  it("runs from the tarball of npm pack", async () => {
    const [sources, prefix] = [freshSources(), scratchFolder()];
    const tarball = (await run(sources, "npm", "pack")).split("\n").at(-1);
    await install(prefix, "--global", "--prefix", prefix, join(sources, tarball));
    await runsItsMainJob(join(prefix, "bin/evtspool"));
  });

  it("runs from a git URL", async () => {
    const [sources, project] = [freshSources(), scratchFolder()];
    await run(sources, "git", "init");
    await run(sources, "git", "add", ".");
    await run(sources, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "All");
    fs.writeJsonSync(join(project, "package.json"), { private: true });
    await install(project, `git+${pathToFileURL(sources).href}`);
    await runsItsMainJob(join(project, "node_modules/.bin/evtspool"));
  });
});
