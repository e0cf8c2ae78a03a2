// A PostgreSQL of one's own, on loopback and in a scratch folder. `cleanUp` ends it.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import fs from "fs-extra";
import postgres from "postgres";
import { afterTest, scratchFolder } from "./cleanup.js";
import { freePort } from "./ports.js";
import { until } from "./until.js";

const DEBIAN = "/usr/lib/postgresql";
/** With all that a URL must escape. */
export const PASSWORD = "s3cret/p@ss#word";

function program(name) {
  const debian = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
  const folder = [...process.env.PATH.split(delimiter), ...debian.toReversed()].find((each) =>
    fs.existsSync(join(each, name)),
  );
  if (!folder) throw new Error("This needs PostgreSQL 15 or later: install it, or put its programs on PATH.");
  return join(folder, name);
}

/** PostgreSQL refuses to run as root. */
function ownFolder() {
  const folder = scratchFolder();
  const idOf = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : {};
  if (user.uid) fs.chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  return { folder, options, run: (name, ...args) => promisify(execFile)(program(name), args, options) };
}

async function serve({ folder, options }, settings) {
  const port = await freePort();
  const given = { port, listen_addresses: "127.0.0.1", unix_socket_directories: folder, ...settings };
  const args = ["-D", folder, ...Object.entries(given).map(([name, value]) => `--${name}=${value}`)];
  const connect = (database) => postgres({ host: folder, port, user: "owner", database, max: 1, onnotice() {} });
  let [child, exited, output] = [];
  const server = {
    port,
    /** As the superuser. */
    async query(text, database = "evtspool") {
      const sql = connect(database);
      return sql.unsafe(text).finally(() => sql.end());
    },
    async start() {
      child = spawn(program("postgres"), args, { ...options, stdio: ["ignore", "ignore", "pipe"], detached: true });
      [exited, output] = [once(child, "exit"), ""];
      child.stderr.on("data", (data) => (output = (output + data).slice(-10_000)));
      await until(() => /ready to accept/.test(output) || child.exitCode !== null, "PostgreSQL to start");
      if (child.exitCode !== null) throw new Error(output);
    },
    /** With no checkpoint and no goodbye, as in a crash. */
    kill: async () => (child.kill("SIGQUIT"), exited),
  };
  afterTest(() => server.kill());
  await server.start();
  return server;
}

export const urlOf = (...ports) =>
  `postgres://evtspool:${encodeURIComponent(PASSWORD)}@${ports.map((port) => `127.0.0.1:${port}`).join()}/evtspool`;

/** With the database "evtspool", owned by a user who is no superuser. `files` are put into its folder. */
export async function startPostgres(settings = {}, files = {}) {
  const place = ownFolder();
  await place.run(
    "initdb",
    "-D",
    ".",
    "-U",
    "owner",
    "-E",
    "UTF8",
    "--locale=C",
    "--no-sync",
    "--auth-local=trust",
    "--auth-host=scram-sha-256",
  );
  for (const [name, text] of Object.entries(files)) {
    fs.writeFileSync(join(place.folder, name), text, { mode: 0o600 });
    if (place.options.uid) fs.chownSync(join(place.folder, name), place.options.uid, place.options.gid);
  }
  const server = await serve(place, settings);
  await server.query(`create user evtspool password '${PASSWORD}'`, "postgres");
  await server.query("create database evtspool owner evtspool", "postgres");

  async function addSynchronousStandby() {
    const copy = ownFolder();
    await copy.run(
      "pg_basebackup",
      "-D",
      ".",
      "-h",
      place.folder,
      "-p",
      server.port,
      "-U",
      "owner",
      "-R",
      "-c",
      "fast",
      "--no-sync",
    );
    const standby = await serve(copy, settings);
    await server.query("alter system set synchronous_standby_names = '*'");
    await server.query("select pg_reload_conf()");
    await until(async () => (await server.query("select from pg_stat_replication where sync_state = 'sync'")).length);
    return Object.assign(standby, { promote: () => standby.query("select pg_promote()") });
  }
  return Object.assign(server, { url: urlOf(server.port), addSynchronousStandby });
}
