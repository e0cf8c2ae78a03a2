// npm run demo:cluster: PostgreSQL and three simulated nodes on loopback. It leaves nothing behind.
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fs from "fs-extra";
import { cleanUp, scratchFolder } from "../support/cleanup.js";
import { spawnEvtspool, whenRunning } from "../support/daemon.js";
import { freePort } from "../support/ports.js";
import { startPostgres } from "../support/postgres.js";
import { sampleTask } from "../support/tasks.js";

const RESTART_AFTER = 20_000;
const TASK_EVERY = 2000;
const OF_THE_CLUSTER = /leads|taken over|missing|database|Finished/;

const nodes = [];
let ending;
const say = (name, text) => console.log(`${new Date().toLocaleTimeString()}  ${name.padEnd(6)}  ${text}`);

/** A node that ends comes back as a new host would: with an empty folder. */
async function keepRunning(node) {
  const run = await whenRunning(spawnEvtspool(["start", node.spool, "--config", node.configFile, "--simulate"]));
  node.run = run;
  void run.exited.then(async () => {
    if (ending) return;
    say(node.name, `has ended. In ${RESTART_AFTER / 1000} s it starts again, with an empty folder.`);
    await setTimeout(RESTART_AFTER);
    await fs.remove(node.spool);
    await keepRunning(node);
  });
}

function showNews() {
  for (const node of nodes) {
    for (const { message, task } of node.run.log.splice(0).filter((line) => OF_THE_CLUSTER.test(line.message))) {
      const hint = message.startsWith("This node leads") ? `  Try: kill -9 ${node.run.child.pid}` : "";
      say(node.name, (task ? `${task}: ${message}` : message) + hint);
    }
  }
}

async function sendTasks() {
  for (let number = 1; ; number++, await setTimeout(TASK_EVERY)) {
    const running = nodes.filter(({ run }) => !run.ended);
    const [node, id] = [running[number % running.length], `1-DEMO${number}`];
    await node?.run.post(sampleTask(id)).then(
      () => say(node.name, `${id}: acknowledged.`),
      (error) => say(node.name, `${id}: refused (${error.message.trim()})`),
    );
  }
}

const end = (code) => cleanUp().then(() => process.exit(code));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => (ending ??= end(0)));
try {
  const { url } = await startPostgres();
  const folder = scratchFolder();
  for (const name of ["node-1", "node-2", "node-3"]) {
    const node = { name, spool: join(folder, name), configFile: join(folder, `${name}.yaml`) };
    const config = { intake: { port: await freePort() }, admin: { port: await freePort() }, cluster: { url, name } };
    fs.writeJsonSync(node.configFile, config);
    await keepRunning(node);
    nodes.push(node);
  }
  console.log("Three nodes are running, with a simulated Siebel and agents. Ctrl-C ends it all.\n");
  for (const { name, run } of nodes) console.log(`  The console, through ${name}:  ${run.adminUrl}/`);
  console.log(`  The status:                   node bin/evtspool.js status ${nodes[1].spool}`);
  console.log(`  The files:                    ls ${folder}/*/default\n`);
  setInterval(showNews, 100);
  await sendTasks();
} catch (error) {
  console.error(error.message);
  await (ending ??= end(1));
}
