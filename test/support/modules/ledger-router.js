// A router module whose "outside world" is a file, so that it outlives a killed daemon. Each line of the ledger is a
// call: { call, ticket, task, ... }. Options: `ledger` (its path); `manual` (route a task only once the file
// <ledger>.<MediaURL> exists, which may hold another outcome); `limits`. While <ledger>.down exists, it is down.
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";

export function readLedger(ledger) {
  // A killed process can leave half a line.
  const lines = existsSync(ledger) ? readFileSync(ledger, "utf8").split("\n") : [];
  return lines.filter((line) => line.endsWith("}")).map((line) => JSON.parse(line));
}

export default function ledgerRouter({ options: { ledger, manual, limits }, report }) {
  const submits = readLedger(ledger).filter(({ call }) => call === "submit");
  const submitted = new Set(submits.map(({ ticket }) => ticket));
  const following = new Map();
  const write = (call, { id, task, scriptSelector, recovered }) => {
    const line = {
      call,
      ticket: id,
      task: task.MediaURL,
      value: task.Value1,
      scriptSelector,
      recovered,
      pid: process.pid,
    };
    appendFileSync(ledger, `\n${JSON.stringify(line)}`);
  };
  const checkUp = () => {
    if (existsSync(`${ledger}.down`)) throw Object.assign(new Error("the router is down"), { code: "UNAVAILABLE" });
  };
  const routed = { type: "routed", agentId: "agent-1" };
  const follow = (ticket) => (manual ? following.set(ticket.id, ticket) : void report(ticket.id, routed));
  const poll = setInterval(() => {
    for (const { id, task } of following.values()) {
      const order = `${ledger}.${task.MediaURL}`;
      if (!existsSync(order)) continue;
      const text = readFileSync(order, "utf8");
      rmSync(order);
      const outcome = text ? JSON.parse(text) : routed;
      if (!outcome.open) following.delete(id);
      void report(id, outcome);
    }
  }, 20);

  return {
    limits,
    async submit(ticket) {
      checkUp();
      write("submit", ticket);
      submitted.add(ticket.id);
      follow(ticket);
      return `ref-${ticket.id}`;
    },
    async cancel(ticket) {
      checkUp();
      write("cancel", ticket);
      following.delete(ticket.id);
      return "canceled";
    },
    resume: async (ticket) => void follow(ticket),
    async find(ticket) {
      checkUp();
      return submitted.has(ticket.id) ? `ref-${ticket.id}` : undefined;
    },
    close: async () => clearInterval(poll),
  };
}
