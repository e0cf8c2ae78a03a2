// The path that sites take: the built-in router, with tasks that rest in .waiting and agents who answer over HTTP.
import { once } from "node:events";
import http from "node:http";
import { createParser } from "eventsource-parser";
import { readAnnouncement } from "../../src/api/announcement.ts";
import { afterTest } from "../support/cleanup.js";
import { until } from "../support/until.js";
import { startEvtspool } from "./systems.js";

const AGENTS = 64;

/** Follows a desk's events, and accepts and finishes each offer at once. */
async function work(id, { adminUrl, token }, onOffer) {
  const agent = new http.Agent({ keepAlive: true });
  let isOver = false;
  afterTest(() => ((isOver = true), agent.destroy()));
  async function call(method, path, body) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const request = http.request(`${adminUrl}/api/agents/${id}/${path}`, { method, headers, agent });
    const [response] = await once(request.end(body && JSON.stringify(body)), "response");
    if (response.statusCode !== 200) throw new Error(`${method} ${path} was answered with ${response.statusCode}`);
    return response.on("error", () => {});
  }
  async function answer({ ticketId, task }) {
    onOffer?.(task.MediaURL);
    for (const action of ["accept", "done"]) (await call("POST", `tasks/${ticketId}/${action}`, {})).resume();
  }
  const seen = new Set();
  const onEvent = ({ data }) => {
    for (const offer of JSON.parse(data).tasks.filter(({ ticketId }) => !seen.has(ticketId))) {
      seen.add(offer.ticketId);
      void answer(offer).catch((error) => isOver || Promise.reject(error));
    }
  };
  const parser = createParser({ onEvent });
  (await call("GET", "events")).setEncoding("utf8").on("data", (text) => parser.feed(text));
  (await call("PUT", "ready", { ready: true })).resume();
}

/** Each of the `quiet` groups has a queue and an agent of its own, and gets the mail to its name at example.com. */
export async function startWithTeam(siebel, { quiet = [], onOffer } = {}) {
  const agents = [
    ...Array.from({ length: AGENTS }, (_, n) => ({ id: `agent-${n}`, skills: ["default"] })),
    ...quiet.map((name) => ({ id: name, skills: [name], capacity: 10 })),
  ];
  const queues = Object.fromEntries(["default", ...quiet].map((name) => [name, { skills: [name] }]));
  const groups = quiet.map((name) => ({ name, match: { Destination: `${name}@*` } }));
  const config = {
    siebel: { url: siebel.url, username: "evtspool", password: "secret" },
    groups,
    router: { type: "builtin", agents, queues },
  };
  const daemon = await startEvtspool(siebel, { config });
  const admin = await until(() => readAnnouncement(daemon.spool).catch(() => {}), daemon.output);
  await Promise.all(agents.map(({ id }) => work(id, admin, onOffer)));
  return daemon;
}

export async function post(url, tasks) {
  const reply = await fetch(`${url}/tasks`, { method: "POST", body: JSON.stringify(tasks) });
  const text = await reply.text();
  if (!reply.ok) throw new Error(`tasks were refused: ${text}`);
}
