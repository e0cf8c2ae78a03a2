// npm run soak [-- --tasks N --kills N --seed N]: the real process under kill -9, outages and an unruly Siebel.
// With --cluster, three nodes and that many changes of leader.
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import fs from "fs-extra";
import { cleanUp } from "../support/cleanup.js";
import { createLedgerSite, inState } from "../support/ledger-site.js";
import { seeded } from "../support/random.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { startSoakCluster } from "./leaders.js";
import { UnrulySiebel } from "./unruly-siebel.js";

const options = {
  tasks: { type: "string" },
  kills: { type: "string" },
  seed: { type: "string", default: "1" },
  cluster: { type: "boolean" },
};
const { values } = parseArgs({ options });
const TASKS = Number(values.tasks ?? (values.cluster ? 25_000 : 100_000));
const KILLS = Number(values.kills ?? (values.cluster ? 50 : 200));
const SENDERS = 16;
/** The last part of the tasks meets no kill, so that a leak has time to show. */
const CALM_SHARE = 0.25;
const MOST_LEFT_OVER = 500;
const REMOVED_SHARE = 0.02;
const random = seeded(Number(values.seed));

const config = { siebel: UnrulySiebel.settings };
const site = await (values.cluster ? startSoakCluster(config, random) : createLedgerSite({ config }));
const sendTo = () => site.anyDaemon?.() ?? daemon;
const unruly = new UnrulySiebel(site.siebel, random, (task) => untilAcknowledged(() => sendTo().post(task)));
const acknowledged = [];
const removed = new Set();
const quarantined = new Set();
const memory = [];
let [daemon, next, allowed] = [undefined, 0, 0];

async function untilAcknowledged(request) {
  while (!(await request().catch(() => false))) await setTimeout(25);
}

async function send() {
  while (next < TASKS) {
    if (next >= allowed) {
      await setTimeout(5);
      continue;
    }
    const id = `1-S${next++}`;
    if (random() < REMOVED_SHARE) removed.add(id);
    else unruly.follow(id);
    await untilAcknowledged(() => sendTo().post(sampleTask(id)));
    acknowledged.push(id);
    if (removed.has(id)) await untilAcknowledged(() => sendTo().remove(id));
  }
}

/** As an administrator would. A task gets there by being in flight at two kills in a row. */
function requeueCrashes() {
  for (const name of site.files().filter((each) => each.endsWith(".crash"))) {
    quarantined.add(name);
    // A removal may have moved it on meanwhile.
    fs.rename(join(site.spool, name), inState(join(site.spool, name), "evt"), () => {});
  }
}

async function noteMemory(phase) {
  const metrics = await fetch(`${daemon.adminUrl}/metrics`).then((reply) => reply.text());
  const megabytes = Math.round(Number(/^\w*process_resident_memory_bytes (\d+)/m.exec(metrics)[1]) / 2 ** 20);
  memory.push({ phase, acknowledged: acknowledged.length, files: site.files().length, megabytes });
}

async function makeTrouble() {
  const outages = { siebel: 0, router: 0 };
  for (let kill = 1; kill <= KILLS; kill++) {
    const [siebelDown, routerDown] = [random() < 0.1, random() < 0.1];
    // One process in ten is killed while it starts.
    if (random() < 0.1) {
      const starting = site.spawn();
      await setTimeout(random() * 800);
      await starting.kill();
      continue;
    }
    daemon = await site.start();
    // Otherwise a backlog grows, and most tasks are routed only after the last kill.
    await until(() => site.files().length <= MOST_LEFT_OVER, "the backlog to shrink", 600_000);
    const before = acknowledged.length;
    allowed = Math.round((kill / KILLS) * TASKS * (1 - CALM_SHARE));
    const reach = (share) => until(() => acknowledged.length >= before + (allowed - before) * share, "acks");
    await reach(random() / 2);
    if (siebelDown) await site.siebel.stop().then(() => outages.siebel++);
    if (routerDown) outages.router++;
    site.setRouterDown(routerDown);
    await reach(0.5 + random() / 2);
    if (random() < 0.5) await setTimeout(random() * 1500);
    if (kill % Math.ceil(KILLS / 10) === 0) await noteMemory(`before kill ${kill}`);
    await daemon.kill();
    await site.siebel.start();
    site.setRouterDown(false);
    requeueCrashes();
  }
  return outages;
}

async function changeLeaders() {
  for (let change = 1; change <= KILLS; change++) {
    await until(() => site.files().length <= MOST_LEFT_OVER, "the backlog to shrink", 600_000);
    const before = acknowledged.length;
    const end = Math.round((change / KILLS) * TASKS * (1 - CALM_SHARE));
    // A trickle, so that the load lasts through the change.
    const trickle = setInterval(() => (allowed = Math.min(end, allowed + 4)), 50);
    await until(() => acknowledged.length >= before + (end - before) / 10, "acks");
    await site.changeLeader();
    clearInterval(trickle);
    allowed = end;
    await until(() => acknowledged.length >= end, "acks", 600_000);
    daemon = site.leading();
    if (change % Math.ceil(KILLS / 10) === 0) await noteMemory(`after change ${change}`);
    requeueCrashes();
  }
  return site.mishaps;
}

/** The simulated Siebel runs in this process, so a large spool is listed only now and then. */
async function drained() {
  const isEmpty = async () => (await setTimeout(500), requeueCrashes(), site.files().length === 0);
  await site.untilInboxEmpty?.();
  await until(isEmpty, "an empty spool", 600_000);
  await site.untilEmpty();
}

async function calm() {
  if (!values.cluster) daemon = await site.start();
  for (let part = 4; part >= 0; part--) {
    allowed = Math.round(TASKS * (1 - (CALM_SHARE * part) / 5));
    await until(() => acknowledged.length >= allowed, "acks", 600_000);
    await drained();
    await noteMemory("no more kills");
  }
}

/** The reconciliation brings back a task that the spool has lost at 01, which would hide the loss. */
function broughtBack() {
  const folder = join(site.spool, ".evtspool/history");
  const days = fs.readdirSync(folder).filter((name) => name.endsWith(".jsonl"));
  const lines = days.flatMap((name) => fs.readFileSync(join(folder, name), "utf8").split("\n"));
  const records = lines
    .filter((line) => line.includes('"source":"snapshot"') && line.endsWith("}"))
    .map((line) => JSON.parse(line));
  const wasLost = ({ header, facts }) =>
    header.task.MCA_RouteStatus === "01" && facts.some(({ fact }) => fact === "ticket");
  return records.filter(wasLost).map(({ key }) => key);
}

try {
  const began = performance.now();
  const senders = Promise.all(Array.from({ length: SENDERS }, send));
  const outages = await (values.cluster ? changeLeaders() : makeTrouble());
  await calm();
  await senders;
  await unruly.calmDown();
  await drained();
  await unruly.reconciled();
  await drained();

  const submits = new Map();
  for (const id of site.submitted()) submits.set(id, (submits.get(id) ?? 0) + 1);
  const canceled = new Set(site.calls("cancel").map(({ task }) => task));
  const rightStatus = (id) => (submits.has(id) && !canceled.has(id) ? "02" : "03");
  const rounds = (id) => (unruly.reopened.has(id) ? 2 : 1);
  const failures = {
    lost: [...acknowledged.filter((id) => (submits.get(id) ?? 0) < rounds(id) && !removed.has(id)), ...broughtBack()],
    doubled: acknowledged.filter((id) => submits.get(id) > rounds(id)),
    // This router says "canceled" even when its report of an agent is on its way, so either status may then stand.
    "wrong status": acknowledged.filter(
      (id) => ![rightStatus(id), canceled.has(id) && "02"].includes(site.siebel.statusOf(id)),
    ),
  };
  console.table(memory);
  console.log({ tasks: acknowledged.length, removed: removed.size, kills: KILLS, outages });
  console.log({ reopened: unruly.reopened.size, ...unruly.counts });
  console.log(`seconds: ${Math.round((performance.now() - began) / 1000)}`);
  for (const [name, list] of Object.entries(failures))
    console.log(`${name}: ${list.length}`, list.slice(0, 10).join(" "));
  console.log(`quarantined: ${quarantined.size}`);
  process.exitCode = Object.values(failures).flat().length > 0 ? 1 : 0;
} finally {
  await cleanUp();
}
