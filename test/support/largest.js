// The largest lists that evtspool allows, for the real daemon in a small heap. Each load throws unless all is taken.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import fs from "fs-extra";
import { MOST_TASKS } from "../../src/intake/request.ts";
import { writeEnvelope } from "../../src/soap/envelope.ts";
import { writeTaskRecords } from "../../src/soap/task-records.ts";
import { TASK_FIELDS } from "../../src/task/task.ts";
import { send } from "../intake/support.js";
import { afterTest } from "./cleanup.js";
import { createSite } from "./daemon.js";
import { MTOM_TYPE, packMtom } from "./mtom.js";
import { until } from "./until.js";

const MIB = 2 ** 20;
const PATIENCE = 600_000;
const ALL_ACCEPTED = `<Accepted>${MOST_TASKS}<`;
const GZIP = { "content-encoding": "gzip" };

const FULL = {
  ...Object.fromEntries(TASK_FIELDS.map((field) => [field, `${field} value`])),
  ChannelType: "Email - Inbound",
  MCA_RouteStatus: "00",
  MCA_RouteTimeStamp: "01/02/2020 10:00:00",
};

/** `count` full records that `write` makes just under `bytes` long. The euro sign doubles a string's size in V8. */
function listOf(prefix, count, bytes, write) {
  const task = (n, padding) => ({
    ...FULL,
    MediaURL: `${prefix}-${String(n).padStart(12, "0")}`,
    Subject: `€${"x".repeat(padding)}`,
  });
  const sizeOf = (tasks) => Buffer.byteLength(write(tasks));
  const each = sizeOf([task(0, 0), task(0, 0)]) - sizeOf([task(0, 0)]);
  const padding = Math.floor((bytes - sizeOf([])) / count) - each;
  return Buffer.from(write(Array.from({ length: count }, (_, n) => task(n, padding))));
}

const asSoap = (tasks) => writeEnvelope(writeTaskRecords("NewTask", tasks));
const output = (operation, content = "") => writeEnvelope(`<${operation}_Output>${content}</${operation}_Output>`);
const asSnapshot = (tasks) =>
  output("QueryTaskByStatus", tasks.map((task) => writeTaskRecords("NewTask", [task])).join(""));
const request = (prefix, write) => listOf(prefix, MOST_TASKS, 32 * MIB, write);

/** Unlike the simulator, it has no limit on rows and spends no time on a list. It takes every update. */
async function startSiebel() {
  const siebel = { nextList: undefined };
  const server = createServer(async (call, response) => {
    const [, operation, input] = /(\w+)_Input(.*)/s.exec(await text(call));
    const id = operation === "QueryTaskById" && /<MediaURL>([^<]*)/.exec(input)[1];
    if (id) return response.end(output(operation, writeTaskRecords("NewTask", [{ ...FULL, MediaURL: id }])));
    if (operation !== "QueryTaskByStatus" || !input.includes(">00<")) return response.end(output(operation));
    response.end(siebel.nextList ?? output(operation));
    siebel.nextList = undefined;
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  return Object.assign(siebel, { url: `http://127.0.0.1:${server.address().port}/` });
}

export async function startInSmallHeap() {
  const siebel = await startSiebel();
  const site = await createSite({ config: { siebel: { url: siebel.url, syncEvery: "1h" } } });
  const daemon = await site.start([], { env: { NODE_OPTIONS: "--max-old-space-size=256" } });
  return { site, siebel, daemon };
}

async function untilLogged(daemon, message, count) {
  let [looked, found] = [0, 0];
  const enough = () => {
    for (; looked < daemon.log.length; looked++) found += Number(daemon.log[looked].message === message);
    if (daemon.ended) throw new Error(`the daemon ended:\n${daemon.stderr}`);
    return found >= count;
  };
  await until(enough, () => `${count} times "${message}", not ${found}`, PATIENCE);
}

/** Without `twice`, the bodies are not sent again as repeats. */
function posting(bodies, path, accepted, headers) {
  return async ({ daemon, twice = true }) => {
    const post = async (body) => (await send(daemon.intakeUrl + path, { method: "POST", body, headers })).text;
    for (const round of ["Task accepted.", ...(twice ? ["The task is already under way."] : [])]) {
      for (const reply of await Promise.all(bodies.map(post))) expect(reply).to.include(accepted);
      await untilLogged(daemon, round, bodies.length * MOST_TASKS);
    }
  };
}

function snapshot(count) {
  const list = listOf("S", count, 128 * MIB, asSnapshot);
  return async ({ site, siebel, daemon }) => {
    await until(() => daemon.stdout.includes("Siebel has 0 tasks"));
    siebel.nextList = list;
    // Not fetch, which gives up after five minutes.
    const reply = await send(`${daemon.adminUrl}/api/sync`, { method: "POST", body: "{}", headers: daemon.headers });
    expect(JSON.parse(reply.text)).to.include({ found: count, added: count });
    await until(
      async () => (await setTimeout(1000), daemon.ended || site.files().every((name) => name.endsWith(".waiting"))),
      "every task to wait for an agent",
      PATIENCE,
    );
  };
}

const three = (write) => ["A", "B", "C"].map((prefix) => request(prefix, write));

/** Each builds its input, and gives the function that sends it to what `startInSmallHeap` gave. */
export const LARGEST = {
  "three SOAP requests at once": () => posting(three(asSoap), "/RoutingAdapter", ALL_ACCEPTED),
  "three JSON requests at once": () => posting(three(JSON.stringify), "/tasks", `:${MOST_TASKS},`),
  "three gzip requests at once": () =>
    posting(
      three(asSoap).map((body) => gzipSync(body)),
      "/RoutingAdapter",
      ALL_ACCEPTED,
      GZIP,
    ),
  "three MTOM requests in gzip at once": () => {
    const bodies = three((tasks) => packMtom(asSoap(tasks))).map((body) => gzipSync(body));
    return posting(bodies, "/RoutingAdapter", ALL_ACCEPTED, { ...GZIP, "content-type": MTOM_TYPE });
  },
  "three dropped files at once": () => {
    const files = [request("A", asSoap), request("B", JSON.stringify), request("C", asSoap)];
    return async ({ site, daemon }) => {
      for (const [n, bytes] of files.entries()) await fs.outputFile(join(site.spool, `default/${n}.evt`), bytes);
      await untilLogged(daemon, "Task accepted.", files.length * MOST_TASKS);
    };
  },
  "a snapshot of 10,000 long records": () => snapshot(10_000),
  "a snapshot of 80,000 records": () => snapshot(80_000),
};
