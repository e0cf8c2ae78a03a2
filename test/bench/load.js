// SOAP NewTask requests over bare sockets, which leave most of the cores to what is measured.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { setTimeout } from "node:timers/promises";
import { afterTest } from "../support/cleanup.js";

export const CONNECTIONS = 64;
const [BEFORE, AFTER] = readFileSync(new URL("../fixtures/requests/new-task.xml", import.meta.url), "utf8").split(
  "1-58DME",
);
let sent = 0;

/** Gives a function that posts one new task and resolves at its acknowledgement. */
async function openConnection(url) {
  const socket = connect({ port: new URL(url).port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
  afterTest(() => socket.destroy());
  await once(socket, "connect");
  let [reply, waiting] = ["", undefined];
  socket.on("error", (error) => waiting?.reject(error));
  socket.on("data", (text) => {
    reply += text;
    if (!reply.includes("Envelope>")) return;
    if (reply.startsWith("HTTP/1.1 200")) waiting.resolve();
    else waiting.reject(new Error(`a task was refused: ${reply}`));
    [reply, waiting] = ["", undefined];
  });
  return () =>
    new Promise((resolve, reject) => {
      waiting = { resolve, reject };
      const body = `${BEFORE}1-${(++sent).toString(36).toUpperCase()}${AFTER}`;
      const headers = `Host: 127.0.0.1\r\nContent-Type: text/xml; charset=utf-8\r\nContent-Length: ${body.length}`;
      socket.write(`POST /RoutingAdapter HTTP/1.1\r\n${headers}\r\n\r\n${body}`);
    });
}

export async function openLoad(url) {
  const connections = await Promise.all(Array.from({ length: CONNECTIONS }, () => openConnection(url)));
  return {
    /** Each connection posts again as soon as it is answered. */
    async flatOut(count) {
      let left = count;
      await Promise.all(
        connections.map(async (post) => {
          while (left-- > 0) await post();
        }),
      );
    },

    /** Gives each acknowledgement's time in ms, counted from when its request was due, so that a stall hides nothing. */
    async paced(count, perSecond) {
      const began = performance.now();
      const times = [];
      let next = 0;
      await Promise.all(
        connections.map(async (post) => {
          while (next < count) {
            const due = began + (next++ * 1000) / perSecond;
            if (due > performance.now()) await setTimeout(due - performance.now());
            const from = Math.min(due, performance.now());
            await post();
            times.push(performance.now() - from);
          }
        }),
      );
      return times;
    },
  };
}
