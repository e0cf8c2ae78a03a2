import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import fs from "fs-extra";
import { startIntake } from "../../src/intake/server.ts";
import { intakeSettings } from "../../src/intake/settings.ts";
import { writeEnvelope } from "../../src/soap/envelope.ts";
import { writeTaskRecords } from "../../src/soap/task-records.ts";
import { testCertificates } from "../support/certificates.js";
import { afterTest, scratchFolder } from "../support/cleanup.js";
import { testContext } from "../support/context.js";
import { sampleTask } from "../support/tasks.js";

const fixture = (name) => fs.readFileSync(new URL(`../fixtures/requests/${name}`, import.meta.url), "utf8");
export const NEW_TASK = fixture("new-task.xml");
export const REMOVE_TASK = fixture("remove-task.xml");
/** The task in NEW_TASK. */
export const TASK = sampleTask("1-58DME", { TypeSpecific1: "A customer", TypeSpecific2: "Support" });

export const newTaskXml = (tasks, header) => writeEnvelope(writeTaskRecords("NewTask", tasks), header);

/** An intake on a free port, in front of an inbox that keeps what it is given. */
export async function openIntake(settings = {}) {
  const [tasks, removals, sources] = [[], [], []];
  const inbox = {
    async accept(task, { source }) {
      sources.push(source);
      if (tasks.some(({ MediaURL }) => MediaURL === task.MediaURL)) return "repeat";
      tasks.push(task);
      return "stored";
    },
    remove: async (id) => void removals.push(id),
  };
  const context = testContext();
  const listener = await startIntake(
    intakeSettings.parse({ port: 0, ...settings }),
    { inbox, timeStyle: { timeZone: "UTC", dayFirst: false } },
    context,
  );
  afterTest(() => listener.close());
  const post = (path) => (body, headers) => send(listener.url + path, { method: "POST", body, headers });
  const { logged } = context;
  return {
    url: listener.url,
    inbox,
    tasks,
    removals,
    sources,
    logged,
    soap: post("/RoutingAdapter"),
    json: post("/tasks"),
  };
}

export async function replyTo(request) {
  const [response] = await once(request, "response");
  request.on("error", () => {});
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

/** Unlike fetch, it sends any header and adds no Content-Type. */
export function send(url, { body, ...options } = {}) {
  return replyTo((url.startsWith("https") ? https : http).request(url, { agent: false, ...options }).end(body));
}

/** Paths for a `tls` setting. */
export async function tlsFiles() {
  const { ca, server } = await testCertificates();
  const folder = scratchFolder();
  const files = Object.entries({ ca, ...server }).map(([name, pem]) => {
    fs.writeFileSync(join(folder, name), pem);
    return [name, join(folder, name)];
  });
  return Object.fromEntries(files);
}
