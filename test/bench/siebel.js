// A Siebel that costs next to nothing, since it shares the cores with what is measured.
import { once } from "node:events";
import { createServer } from "node:http";
import { SERVICE_NAMESPACE, SESSION_NAMESPACE } from "../../src/siebel/requests.ts";
import { writeSiebelFault } from "../../src/simulator/siebel-faults.ts";
import { writeEnvelope } from "../../src/soap/envelope.ts";
import { writeTaskRecords } from "../../src/soap/task-records.ts";
import { afterTest } from "../support/cleanup.js";
import { sampleTask } from "../support/tasks.js";

const TOKEN = `<SessionToken xmlns="${SESSION_NAMESPACE}">token</SessionToken>`;

/**
 * With `backlog`, it has every task at that status, and like a real one refuses to list so many. With `callMs`, each
 * call takes that long, whatever its rows.
 */
export async function startSiebel({ backlog, callMs } = {}) {
  const siebel = { done: 0, rows: 0, onUpdate: () => {} };

  function answer(body, response) {
    const output = (operation, content = "") =>
      writeEnvelope(
        `<ns:${operation}_Output xmlns:ns="${SERVICE_NAMESPACE}">${content}</ns:${operation}_Output>`,
        body.includes(">Stateless<") ? TOKEN : "",
      );
    if (body.includes("UpdateTaskById_Input")) {
      for (const [, id, status] of body.matchAll(/<MediaURL>([^<]*)<\/MediaURL><MCA_RoutingStatus>(\d+)/g)) {
        siebel.rows++;
        if (status === "02") siebel.done++;
        siebel.onUpdate(id, status);
      }
      return output("UpdateTaskById");
    }
    const id = /<MediaURL>([^<]*)/.exec(body)?.[1];
    if (id) return output("QueryTaskById", writeTaskRecords("NewTask", [sampleTask(id, { MCA_RouteStatus: backlog })]));
    if (!backlog) return output("QueryTaskByStatus");
    response.statusCode = 500;
    return writeSiebelFault("There were more rows than could be returned. (SBL-DAT-00500)");
  }

  const server = createServer((request, response) => {
    let body = "";
    request.setEncoding("utf8").on("data", (text) => (body += text));
    const reply = () => response.setHeader("content-type", "text/xml").end(answer(body, response));
    request.on("end", () => (callMs ? setTimeout(reply, callMs) : reply()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => void server.close().closeAllConnections();
  afterTest(stop);
  return Object.assign(siebel, { url: `http://127.0.0.1:${server.address().port}/`, stop });
}
