import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import fs from "fs-extra";
import { stringify } from "yaml";
import { readAnnouncement } from "../../src/api/announcement.ts";
import { askForLink } from "../../src/cli/shared/remote.ts";
import { startSiebelSimulator } from "../../src/simulator/siebel.ts";
import { afterTest, scratchFolder } from "./cleanup.js";
import { until } from "./until.js";

export const projectRoot = fileURLToPath(new URL("../..", import.meta.url));

/** The built product, bundled if bundle.js has run, or with EVTSPOOL_FROM_SOURCE=1 the sources, which needs no build. */
export const defaultProgram = () =>
  process.env.EVTSPOOL_FROM_SOURCE
    ? [`--import=${import.meta.resolve("tsx")}`, join(projectRoot, "src/cli/main.ts")]
    : [process.env.EVTSPOOL_BUNDLE ?? join(projectRoot, "bin/evtspool.js")];

const children = new Set();
// A test that has timed out may start a process after its clean-up.
process.on("exit", () => children.forEach((child) => child.kill("SIGKILL")));

/** Starts `evtspool` with these arguments; it is killed when the test ends. `log` holds its JSON lines. */
export function spawnEvtspool(args, { env, cwd, input = "", program = defaultProgram() } = {}) {
  // Extra authorities make Node read all its certificates at the start, and no test calls another host.
  const inherited = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  const child = spawn(process.execPath, [...program, ...args], { cwd, env: { ...inherited, ...env } });
  children.add(child.on("exit", () => children.delete(child)));
  const run = { child, stdout: "", stderr: "", log: [], ended: false };
  child.stdin.on("error", () => {}).end(input);
  child.stderr.on("data", (data) => (run.stderr += data));
  createInterface(child.stdout).on("line", (line) => {
    run.stdout += `${line}\n`;
    if (line.startsWith('{"time"') && line.endsWith("}")) run.log.push(JSON.parse(line));
  });
  run.exited = once(child, "close").then(([code, signal]) => Object.assign(run, { code, signal, ended: true }));
  run.kill = (signal = "SIGKILL") => (child.kill(signal), run.exited);
  run.stop = () => run.kill("SIGTERM");
  afterTest(() => run.kill());
  return run;
}

/** Runs a command to its end: `{ code, stdout, stderr }`. */
export const evtspool = (args, options) => spawnEvtspool(args, options).exited;

/** Waits until a spawned daemon is running, and adds its addresses and the calls that tests make most. */
export async function whenRunning(run) {
  const running = () => run.log.find(({ message }) => message === "evtspool is running.");
  await until(() => running() || run.ended, "the daemon to start");
  if (!running()) throw new Error(`the daemon did not start:\n${run.stdout}${run.stderr}`);
  const { intake, admin, spool } = running();
  const headers = { authorization: `Bearer ${(await readAnnouncement(spool).catch(() => ({}))).token}` };
  const send = (url, method, body, rest) => fetch(url, { method, body: body && JSON.stringify(body), ...rest });
  const acknowledged = async (reply) => {
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${reply.status}: ${text}`);
    return JSON.parse(text);
  };
  return Object.assign(run, {
    intakeUrl: intake,
    adminUrl: admin,
    /** These make a request the administrator's. */
    headers,
    signInLink: async () => (await askForLink(spool)).url,
    /** One task or an array. These three throw unless the answer is a 2xx. */
    post: (tasks) => send(`${intake}/tasks`, "POST", tasks).then(acknowledged),
    remove: (id) => send(`${intake}/tasks/${encodeURIComponent(id)}`, "DELETE").then(acknowledged),
    api: (method, path, body) => send(`${admin}${path}`, method, body, { headers }).then(acknowledged),
    soap: (body) =>
      fetch(`${intake}/RoutingAdapter`, { method: "POST", headers: { "content-type": "text/xml" }, body }),
  });
}

/** Every file in a spool's groups, as `group/name`. */
export function spoolFiles(spool) {
  const groups = fs.existsSync(spool) ? fs.readdirSync(spool, { withFileTypes: true }) : [];
  return groups
    .filter((group) => group.isDirectory() && !group.name.startsWith("."))
    .flatMap((group) => fs.readdirSync(join(spool, group.name)).map((name) => `${group.name}/${name}`))
    .sort();
}

/**
 * A scratch folder with a spool, a config and a simulated Siebel. `config` is merged over free ports and quick retries;
 * `files` are written beside it.
 */
export async function createSite({ config = {}, files = {}, siebel: siebelOptions } = {}) {
  const folder = scratchFolder();
  const siebel = await startSiebelSimulator(siebelOptions);
  afterTest(() => siebel.close());
  const site = {
    folder,
    siebel,
    spool: join(folder, "spool"),
    configFile: join(folder, "evtspool.yaml"),
    configure(given) {
      const base = {
        intake: { port: 0 },
        admin: { port: 0 },
        siebel: { url: siebel.url },
        worker: { firstRetry: "200ms" },
      };
      const merged = Object.entries(base).map(([key, value]) => [key, { ...value, ...given[key] }]);
      fs.writeFileSync(site.configFile, stringify({ ...given, ...Object.fromEntries(merged) }), { mode: 0o600 });
    },
    /** Without waiting for it to run. */
    spawn: (args = [], options) => spawnEvtspool(["start", site.spool, "--config", site.configFile, ...args], options),
    start: (args, options) => whenRunning(site.spawn(args, options)),
    files: () => spoolFiles(site.spool),
    /** The path of a task's file in that state, once there is one. */
    async fileIn(id, state) {
      const find = () => site.files().find((name) => name.endsWith(`_${id}.${state}`));
      return join(site.spool, await until(find, () => `${id}.${state} among ${site.files().join(" ")}`));
    },
    /** A listing can miss a file that is being renamed, so two in a row must be empty. */
    untilEmpty: () =>
      until(
        () => site.files().length === 0 && site.files().length === 0,
        () => `an empty spool, not ${site.files().slice(0, 10).join(" ")}`,
      ),
    untilStatus: (id, status) =>
      until(
        () => siebel.statusOf(id) === status,
        () => `${id} at ${status}, not ${siebel.statusOf(id)}`,
      ),
  };
  fs.writeJsonSync(join(folder, "package.json"), { type: "module" });
  for (const [name, text] of Object.entries(files)) fs.outputFileSync(join(folder, name), text);
  site.configure(config);
  return site;
}
