// Apache Kafka's own programs and Apache Avro, from the jars that pom.xml lists.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fs from "fs-extra";

const POM = fileURLToPath(new URL("pom.xml", import.meta.url));
const LIST_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
const SMALL_AND_QUICK = ["-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];
const OLDEST_JAVA = 17;

export const folder = fs.mkdtempSync(join(tmpdir(), "evtspool-kafka-"));
const running = new Set();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

function demand(program, args, what) {
  const { error, status, stdout, stderr } = spawnSync(program, args, { encoding: "utf8" });
  if (error?.code === "ENOENT") throw new Error(`These tests need ${what}, and there is no ${program} on the PATH.`);
  if (status !== 0) throw new Error(`${program} failed:\n${error?.message ?? stdout + stderr}`);
  return stdout + stderr;
}

function fetchJars() {
  const wanted = `Java ${OLDEST_JAVA} or later`;
  const version = Number(/version "(\d+)/.exec(demand("java", ["-version"], wanted))?.[1]);
  if (version < OLDEST_JAVA) throw new Error(`These tests need ${wanted}, and the java on the PATH is older.`);
  const list = join(folder, "classpath");
  demand("mvn", ["-B", "-q", "-f", POM, LIST_JARS, `-Dmdep.outputFile=${list}`], "Maven to fetch Apache Kafka");
  return fs.readFileSync(list, "utf8").trim();
}

let classpath;

export function spawnJava(args, input = "") {
  const child = spawn("java", [...SMALL_AND_QUICK, "-cp", (classpath ??= fetchJars()), ...args]);
  const run = { child, stdout: "", stderr: "", ended: false };
  running.add(child);
  child.stdin.on("error", () => {}).end(input);
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (run[name] += text));
  run.exited = once(child, "close").then(([code]) => {
    running.delete(child);
    return Object.assign(run, { code, ended: true });
  });
  return run;
}

/** Runs a tool to its end, and gives its output. */
export async function runJava(args, input) {
  const { code, stdout, stderr } = await spawnJava(args, input).exited;
  if (code !== 0) throw new Error(`${args[0]} failed:\n${stdout}${stderr}`);
  return stdout;
}
