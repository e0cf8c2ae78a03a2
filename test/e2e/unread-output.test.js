import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import fs from "fs-extra";
import { afterTest } from "../support/cleanup.js";
import { createSite, defaultProgram, whenRunning } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

describe("when nobody reads standard output", () => {
  it("the daemon works on, ends at SIGTERM, and the standby takes over", async function () {
    if (process.platform === "win32") this.skip();
    const site = await createSite();
    const [pipe, logFile] = ["pipe", "log"].map((name) => join(site.folder, name));
    site.configure({ log: { file: logFile } });
    execFileSync("mkfifo", [pipe]);
    const output = fs.openSync(pipe, "r+");
    afterTest(() => fs.closeSync(output));
    function onPipe(args) {
      const child = spawn(process.execPath, args, { stdio: ["ignore", output, output] });
      const exited = once(child, "exit");
      afterTest(() => (child.kill("SIGKILL"), exited));
      return { child, exited };
    }
    const owner = onPipe([...defaultProgram(), "start", site.spool, "--config", site.configFile]);
    const logged = () => (fs.existsSync(logFile) ? fs.readFileSync(logFile, "utf8") : "");
    const intake = await until(() => /"intake":"([^"]+)"/.exec(logged())?.[1]);
    const standby = site.spawn(["--standby"]);
    await until(() => standby.stdout.includes("Standing by"));
    // Starting another process on the pipe puts it into blocking mode for all.
    await onPipe(["--version"]).exited;

    // Their lines are more than a pipe holds.
    const tasks = Array.from({ length: 400 }, (_, n) => sampleTask(`1-${n}-${"x".repeat(80)}`));
    await fetch(`${intake}/tasks`, { method: "POST", body: JSON.stringify(tasks) });
    await until(() => logged().length > 2 ** 16 + 10_000, "the pipe to fill");
    await fetch(`${intake}/healthz`);
    owner.child.kill("SIGTERM");
    await owner.exited;
    await whenRunning(standby);
  });
});
